"""The outside tools that the owner lists, over MCP."""

import asyncio
import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...log import logger
from ...messages import Text
from ...scene.ports import Tool
from ...scene.story.state import as_json
from ...scene.turn.tools import DESCRIBE
from ...settings import Settings, ToolServerSettings
from .masking import keys_of, masked
from .parameters import misnamed, without_nulls

if TYPE_CHECKING:
    from .connection import McpConnection


class McpTools:
    """The tool port, over MCP. No server runs until the model asks for one of its tools.

    Only a running server can say what its tools take. Until then the model gets their names. The
    tool `DESCRIBE` gives the rest, and also what was too long for the prompt.
    """

    def __init__(self, settings: Callable[[], Settings]) -> None:
        self._settings = settings
        # Both by a server's settings, so that changed settings start afresh.
        self._connections: dict[str, McpConnection] = {}
        self._offered: dict[str, dict[str, Tool]] = {}

    async def available(self) -> Sequence[Tool]:
        await self._stop_unlisted()
        tools = []
        for name, (server, tool) in self._listed().items():
            offered = self._offered.get(_key(server))
            if offered is None:
                tools.append(Tool(name))
            elif tool in offered:
                about = [offered[tool].description, offered[tool].parameters]
                tools.append(Tool(name, *masked(about, keys_of(server))))
        if tools:
            schema = {"properties": {"tool": {"type": "string"}}, "required": ["tool"]}
            tools.append(Tool(DESCRIBE, self._say("tools.describe"), schema))
        return tools

    async def call(self, name: str, parameters: Mapping[str, Any]) -> str:
        wanted = str(parameters.get("tool")) if name == DESCRIBE else name
        if not (listed := self._listed().get(wanted)):
            return self._say("tools.unknown")
        server, tool = listed
        seconds = self._settings().tools.call_seconds
        try:
            async with asyncio.timeout(seconds):
                result = await self._use(server, tool, None if name == DESCRIBE else parameters)
        except Exception as error:
            cause = _cause(error)
            logger.warning("The tool {} failed: {}", wanted, cause.render("en"))
            if isinstance(error, TimeoutError) and (hung := self._connections.get(_key(server))):
                hung.give_up(seconds)
            return self._say("tools.failed", cause=cause)
        return str(masked(result, keys_of(server)))

    async def check(self) -> list[tuple[bool, Text]]:
        return list(await asyncio.gather(*map(self._check, self._settings().tools.servers)))

    async def close(self) -> None:
        connections, self._connections = self._connections, {}
        await asyncio.gather(*(connection.close() for connection in connections.values()))

    async def _use(
        self, server: ToolServerSettings, tool: str, parameters: Mapping[str, Any] | None
    ) -> str:
        connection = await self._connect(server)
        if tool not in connection.tools:
            return self._say("tools.unknown")
        about = connection.tools[tool]
        usage = as_json({"description": about.description, "parameters": about.parameters})
        if parameters is None:
            return usage
        if guessed := misnamed(parameters, about.parameters):
            error = Text("tools.no_parameter", names=guessed)
            return self._say("tools.refused", error=error, usage=usage)
        parameters = dict(without_nulls(parameters, about.parameters, about.parameters))
        try:
            ok, text = await connection.call(tool, parameters)
        except BrokenPipeError:
            # It was never delivered. A call that did arrive may have acted, so is not repeated.
            await connection.close()
            ok, text = await (await self._connect(server)).call(tool, parameters)
        return text if ok else self._say("tools.refused", error=text, usage=usage)

    async def _connect(self, server: ToolServerSettings) -> "McpConnection":
        # On the loop, where `openai` would otherwise find it half imported by the thread.
        importlib.import_module("httpx")
        # The client takes most of a second to import, so never at load and never on the loop.
        connection_type = await asyncio.to_thread(_connection_type)
        key = _key(server)
        while (connection := self._connections.get(key)) and connection.is_ending:
            await connection.close()
            if self._connections.get(key) is connection:
                del self._connections[key]
        if connection is None:
            logger.info("Starting the MCP server {}", server.name)
            connection = self._connections[key] = connection_type(server)
        await connection.ready()
        self._offered[key] = connection.tools
        return connection

    async def _check(self, server: ToolServerSettings) -> tuple[bool, Text]:
        if not _is_complete(server):
            return False, Text("tools.check_incomplete", server=server.name)
        try:
            async with asyncio.timeout(self._settings().tools.call_seconds):
                offered = (await self._connect(server)).tools
        except Exception as error:
            return False, Text("tools.check_failed", server=server.name, cause=_cause(error))
        if missing := [tool for tool in server.tools if tool not in offered]:
            names = list(offered)[:20]
            return False, Text("tools.check_missing", server=server.name, tools=missing, has=names)
        return True, Text("tools.check_ok", server=server.name, tools=server.tools)

    async def _stop_unlisted(self) -> None:
        listed = set(map(_key, self._settings().tools.servers))
        gone = [self._connections.pop(key) for key in self._connections.keys() - listed]
        await asyncio.gather(*(connection.close() for connection in gone))

    def _listed(self) -> dict[str, tuple[ToolServerSettings, str]]:
        servers = filter(_is_complete, self._settings().tools.servers)
        return {f"mcp_{s.name}_{tool}": (s, tool) for s in servers for tool in s.tools}

    def _say(self, key: str, **values: object) -> str:
        return Text(key, **values).render(self._settings().plugin.language)


def _connection_type() -> "type[McpConnection]":
    from .connection import McpConnection

    return McpConnection


def _key(server: ToolServerSettings) -> str:
    return server.model_dump_json()


def _is_complete(server: ToolServerSettings) -> bool:
    return bool(server.name and server.tools and bool(server.command) != bool(server.url))


def _cause(error: BaseException) -> Text:
    """Never the error's own words: they may quote a URL or a header."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return Text("tools.cause_timeout")
    if isinstance(error, FileNotFoundError | PermissionError):
        return Text("tools.cause_command")
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return Text("tools.cause_url") if status == 404 else Text("tools.cause_http", status=status)
    return Text("tools.cause_gone", kind=type(error).__name__)
