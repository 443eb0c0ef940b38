"""Input just past each stated limit, and far past it, played under caps on memory and CPU time.

`python -m support.edges` forks a process for each case and prints what the bot answered.
"""

import asyncio
import json
import os
import resource
import zlib
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from maibot_scene.scene.actions.pins import MAX_PIN_CHARS
from maibot_scene.scene.story import state as limits
from maibot_scene.settings import LimitSettings
from maibot_scene.tavern import cards, chatlog, files, preset, script_runner
from maibot_scene.tavern.lore import activation, reading
from maibot_scene.tavern.macros import limits as macros

from .bot import DEFAULT_REPLY, Bot, Held, trailer
from .cardfiles import archive, as_json, card, chunk, png, world_info
from .presets import evening_breeze, prompt

MEMORY_CAP = 400 * 2**20  # Beyond what the process holds as it starts.
CPU_CAP_SECONDS = 20
LAUGHTER = "小猫笑了：" + "哈" * 60 + "！"


def importing(make):
    async def case(bot):
        bot.put_import("file.json", make())
        return await bot.say("/sc import file.json")

    return case


def saying(text):
    return lambda bot: bot.say(text)


def playing(content="讲故事。", scripts=(), reply=DEFAULT_REPLY):
    async def case(bot):
        raw = evening_breeze() | {"extensions": {"regex_scripts": list(scripts)}}
        raw["prompts"][0]["content"] = content
        bot.put_import("file.json", raw)
        for command in ("import file.json", "use file"):
            await bot.say(f"/sc {command}")
        bot.script(reply)
        return await bot.say("推开门")

    return case


def script(name, pattern, replacement=""):
    return {
        "scriptName": name,
        "findRegex": pattern,
        "replaceString": replacement,
        "placement": [2],
    }


def padded_card(size):
    return as_json(card()).ljust(size)


def text_bomb(megabytes):
    packer = zlib.compressobj(1)
    packed = b"".join(packer.compress(b"A" * 2**20) for _ in range(megabytes))
    return png(chunk(b"zTXt", b"ccv3\0\0" + packed + packer.compress(b"A") + packer.flush()))


def nested(depth):
    return b'{"a":' * depth + b"1" + b"}" * depth


def chat_log(messages, text="走"):
    lines = [{"user_name": "小林", "character_name": "阿栗", "chat_metadata": {}}]
    lines += [{"name": "小林", "is_user": n % 2 == 0, "mes": text} for n in range(messages)]
    return b"\n".join(map(as_json, lines))


async def lore_chain(bot):
    links = range(activation.MAX_PASSES + 1)
    book = world_info(*({"key": [f"<{n}>"], "content": f"link <{n + 1}>"} for n in links))
    bot.put_import("file.json", book)
    for text in ("/sc import file.json", "/sc lore on file", "<0>"):
        await bot.say(text)
    return f"{bot.prompt.count('link <')} links"


async def one_variable_more(bot):
    bot.script("好。" + trailer({f"v{n}": n for n in range(limits.MAX_VARIABLES)}))
    await bot.say("推开门")
    return await bot.say("/sc set 金币 7")


async def one_post_more(bot):
    bot.script(held := Held(DEFAULT_REPLY))
    for number in range(LimitSettings().waiting_posts):
        bot.now += timedelta(minutes=1)  # Or each would start the call again.
        await bot.send(f"第{number}步")
    answer = await bot.ask("再一步")
    held.release()
    return answer


async def no_room(bot):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    answer = await bot.say("推开门")
    resource.setrlimit(resource.RLIMIT_FSIZE, before)
    return answer


MEGABYTES = files.MAX_FILE_BYTES // 2**20
DEEPER = macros.MAX_DEPTH + 1
HANGING = [script(f"hang{n}", f"/(哈|哈哈)+。{n}?/g") for n in range(100)]

# What is tried, and what the answer must hold.
CASES = {
    "file": (importing(lambda: padded_card(files.MAX_FILE_BYTES + 1)), f"{MEGABYTES} MB"),
    "archive": (importing(lambda: archive(padded_card(files.MAX_FILE_BYTES + 1))), "解压后"),
    "PNG text": (importing(lambda: text_bomb(MEGABYTES)), "解压后"),
    "PNG text, far": (importing(lambda: text_bomb(500)), "解压后"),
    "nesting": (importing(lambda: nested(files.MAX_NESTING + 1)), f"{files.MAX_NESTING} 层"),
    "nesting, far": (importing(lambda: nested(10**6)), f"{files.MAX_NESTING} 层"),
    "preset entries": (
        importing(lambda: {"prompts": [prompt(f"{n}") for n in range(preset.MAX_ENTRIES + 1)]}),
        f"{preset.MAX_ENTRIES} 条",
    ),
    "lore entries": (
        importing(lambda: world_info(*[{"content": "灯"}] * (reading.MAX_ENTRIES + 1))),
        f"{reading.MAX_ENTRIES} 条",
    ),
    "greetings": (
        importing(lambda: card(alternate_greetings=["早"] * (cards.MAX_ALTERNATE_GREETINGS + 1))),
        f"{cards.MAX_ALTERNATE_GREETINGS} 个",
    ),
    "log": (importing(lambda: chat_log(chatlog.MAX_MESSAGES + 1)), f"{chatlog.MAX_MESSAGES} 条"),
    "macro depth": (playing("{{reverse::" * DEEPER + "门" + "}}" * DEEPER), "嵌套"),
    "macro depth, far": (playing("{{reverse::" * 50_000 + "门" + "}}" * 50_000), "嵌套"),
    "macros run": (playing("{{incvar::n}}" * (macros.MAX_STEPS + 1)), f"{macros.MAX_STEPS} 个"),
    "macro output": (playing(f"{{{{space::{macros.MAX_OUTPUT + 1}}}}}"), f"{macros.MAX_OUTPUT} 字"),
    "macro output, far": (
        playing("{{setvar::a::门}}" + "{{addvar::a::{{getvar::a}}}}" * 60),
        f"{macros.MAX_OUTPUT} 字",
    ),
    "macro variables": (
        playing("".join(f"{{{{setvar::v{n}::1}}}}" for n in range(macros.MAX_VARIABLES + 1))),
        f"{macros.MAX_VARIABLES} 个",
    ),
    "one script's time": (
        playing(scripts=[HANGING[0], script("cat", "/小猫/g", "橘猫")], reply=LAUGHTER),
        "橘猫笑了",
    ),
    "a turn's scripts' time": (
        playing(scripts=HANGING, reply=LAUGHTER),
        f"用完了 {script_runner.TURN_SECONDS:g}",
    ),
    "script output": (
        playing(scripts=[script(f"{n}", "/雨/g", "雨" * 2000) for n in range(4)]),
        "产生的内容太多",
    ),
    "lore recursion": (lore_chain, f"{activation.MAX_PASSES} links"),
    "message": (
        saying("长" * (LimitSettings().input_chars + 1)),
        f"{LimitSettings().input_chars} 字",
    ),
    "message, far": (saying("/sc note " + "【长 " * 10**6), f"{LimitSettings().input_chars} 字"),
    "pinned fact": (saying("/sc memory add " + "长" * (MAX_PIN_CHARS + 1)), f"{MAX_PIN_CHARS} 字"),
    "value": (
        saying("/sc set 物 " + "长" * (limits.MAX_VALUE_CHARS + 1)),
        f"{limits.MAX_VALUE_CHARS} 字",
    ),
    "variables": (one_variable_more, f"{limits.MAX_VARIABLES} 个"),
    "disk": (no_room, "磁盘空间"),
    "queue": (one_post_more, f"{LimitSettings().waiting_posts} 条"),
}


async def _play(case, folder):
    bot = Bot(folder)
    await bot.start()
    await bot.say("/sc on")
    answer = await case(bot)
    await bot.app.settle()
    bot.host.scripts.clear()
    await bot.say("/sc on", "20002")
    return answer, await bot.say("有人吗", "20002")


def _capped(name, folder):
    held = int(Path("/proc/self/status").read_text().partition("VmData:")[2].split()[0]) * 1024
    resource.setrlimit(resource.RLIMIT_DATA, (held + MEMORY_CAP,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_SECONDS,) * 2)
    print(json.dumps([name, asyncio.run(_play(CASES[name][0], folder))]), flush=True)


if __name__ == "__main__":
    for name in CASES:
        with TemporaryDirectory() as folder:
            if not (pid := os.fork()):
                try:
                    _capped(name, Path(folder))
                finally:
                    os._exit(0)
            os.waitpid(pid, 0)
