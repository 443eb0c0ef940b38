"""Call the plugin as its pages do, and join their sources into the one file that MaiBot takes."""

import json
from base64 import b64encode

from . import ROOT

HEAD = "<!-- Joined from page/ by `./run test --rewrite`. Change the files there. -->\n"


async def read(bot, call, /, **args):
    return await bot.app.pages.call("read", call, json.dumps(args))


async def change(bot, call, /, **args):
    return await bot.app.pages.call("change", call, json.dumps(args))


async def upload(bot, name, content, **piece):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    piece = {"size": len(data), "offset": 0, **piece}
    return await change(bot, "upload", name=name, data=b64encode(data).decode(), **piece)


def pages_html():
    folder = ROOT / "hosts/webui/page"
    scripts = sorted(folder.glob("*.js"), key=lambda path: (path.stem != "core", path.stem))
    script = "\n".join(path.read_text("utf-8") for path in scripts)
    return f"{HEAD}{(folder / 'frame.html').read_text('utf-8')}<script>\n{script}</script>\n"
