"""`maibot-scene chat`: play on stdin and stdout, as in a private QQ chat."""

import argparse
import asyncio
import sys
import threading
import uuid
from pathlib import Path

from ..app import SceneApp
from ..hosts.console import CONSOLE_CHAT, ConsoleChat, NoModel
from ..hosts.endpoints.keys import KeyFolder, variable
from ..hosts.endpoints.routing import RoutedModels
from ..hosts.endpoints.variables import VARIABLES, ConsoleModels
from ..hosts.mcp.tools import McpTools
from ..messages import Text
from ..scene.ports import IncomingMessage, Sender
from ..settings import Environment, Settings
from .folders import checked_settings, console_config


def run(args: argparse.Namespace) -> None:
    KeyFolder(args.data).sweep(config := console_config(args.data))
    asyncio.run(_chat(checked_settings(config, args.language), args.data))


async def _chat(settings: Settings, data_dir: Path) -> None:
    language = settings.plugin.language
    endpoint = ConsoleModels() if any(map(variable, VARIABLES)) else None
    models = RoutedModels(endpoint or NoModel(), lambda: settings, data_dir)
    env, tools = Environment(lambda: settings), McpTools(lambda: settings)
    app = SceneApp(data_dir, env, ConsoleChat(language), models, tools)
    owner = Sender("console:owner", Text("console.player").render(language), is_operator=True)
    try:
        await app.open()
        if sys.stdin.isatty():
            print(Text("console.welcome").render(language), file=sys.stderr)
        while line := await _next_line():
            message = IncomingMessage(uuid.uuid4().hex, CONSOLE_CHAT, owner, line.strip())
            if message.text and not await app.router.receive(message):
                print(Text("console.not_ours").render(language), flush=True)
            await app.settle()
    finally:
        await app.close()
        await models.close()
        if endpoint:
            await endpoint.close()


async def _next_line() -> str:
    """Read in a daemon thread: the loop's own would keep Ctrl+C waiting for one more line."""
    loop = asyncio.get_running_loop()
    line: asyncio.Future[str] = loop.create_future()

    def read() -> None:
        loop.call_soon_threadsafe(line.set_result, sys.stdin.readline())

    threading.Thread(target=read, daemon=True).start()
    return await line
