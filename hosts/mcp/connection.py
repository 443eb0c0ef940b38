"""One session with one MCP server, through the official client."""

import asyncio
import logging
import os
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import anyio
import httpx
from mcp import ClientSession, McpError, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from ...scene.ports import Tool
from ...scene.story.state import as_json
from ...settings import ToolServerSettings

START_SECONDS = 120  # `npx` and `uvx` download a server before they run it.
STOP_SECONDS = 0.6  # Then it is killed. The client would wait 4 s; MaiBot allows an unload 1.5 s.
MAX_TOOL_PAGES = 20
_SESSION_EXPIRED = 32600  # The client's code for HTTP 404: the server has been restarted.

# MaiBot keeps a DEBUG log file. The client would write each message to it, and at any level a
# server's address, which may hold a key. We report its failures ourselves.
logging.getLogger("mcp.client").setLevel(logging.CRITICAL)


class McpConnection:
    """One MCP server's session.

    The client's contexts must be left by the task that entered them, and a transport that fails
    cancels that task. So they live in a task of their own, never in a turn's."""

    def __init__(self, server: ToolServerSettings) -> None:
        self.tools: dict[str, Tool] = {}
        self._session: asyncio.Future[ClientSession] = asyncio.Future()
        self._error: Exception = ConnectionError()
        self._calls = 0
        self._stopping = asyncio.Event()
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + START_SECONDS)
        self._task = asyncio.create_task(self._run(server))

    @property
    def is_ending(self) -> bool:
        return self._stopping.is_set() or self._task.done()

    @property
    def is_idle(self) -> bool:
        return self._session.done() and not self._calls

    async def ready(self) -> None:
        await self._unless_ended(self._session)

    async def call(self, tool: str, parameters: Mapping[str, Any]) -> tuple[bool, str]:
        """Whether it worked, and the result or the server's complaint.

        Raises `BrokenPipeError` if the server had gone before the call could reach it.
        """
        call = asyncio.create_task(self._session.result().call_tool(tool, dict(parameters)))
        self._calls += 1
        try:
            await self._unless_ended(call)
            result = call.result()
        except (anyio.ClosedResourceError, anyio.BrokenResourceError):
            raise BrokenPipeError from None
        except McpError as error:
            if error.error.code == _SESSION_EXPIRED:
                raise BrokenPipeError from None
            if error.error.code == types.CONNECTION_CLOSED:
                raise ConnectionError from None
            return False, error.error.message
        finally:
            self._calls -= 1
            call.cancel()
        return not result.isError, _text(result)

    def stop(self) -> None:
        self._stopping.set()
        self._scope.deadline = min(self._scope.deadline, anyio.current_time() + STOP_SECONDS)

    async def close(self) -> None:
        self.stop()
        await asyncio.wait([self._task], timeout=2 * STOP_SECONDS)

    async def _unless_ended(self, work: asyncio.Future[Any]) -> None:
        # When an HTTP request fails, the client never answers the call that made it.
        await asyncio.wait([work, self._task], return_when=asyncio.FIRST_COMPLETED)
        if not work.done():
            raise self._error

    async def _run(self, server: ToolServerSettings) -> None:
        try:
            with self._scope:
                async with AsyncExitStack() as stack:
                    session = await _open(server, stack)
                    await session.initialize()
                    self.tools = await _tools(session)
                    if not self._stopping.is_set():
                        self._scope.deadline = float("inf")
                    self._session.set_result(session)
                    await self._stopping.wait()
        except Exception as error:
            self._error = error


async def _open(server: ToolServerSettings, stack: AsyncExitStack) -> ClientSession:
    if server.url:
        # The caller times each call. A read timeout would also end an idle event stream.
        client = httpx.AsyncClient(headers=_pairs(server.headers, ":"), timeout=None)
        await stack.enter_async_context(client)
        transport = streamable_http_client(server.url, http_client=client)
        read, write, _ = await stack.enter_async_context(transport)
    else:
        launch = StdioServerParameters(
            command=server.command,
            args=server.args,
            env=_pairs(server.env, "="),
            encoding_error_handler="replace",
        )
        # MaiBot logs a plugin's stderr, and a server may print its keys there.
        nowhere = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
        read, write = await stack.enter_async_context(stdio_client(launch, errlog=nowhere))
    return await stack.enter_async_context(ClientSession(read, write))


async def _tools(session: ClientSession) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    cursor = None
    for _ in range(MAX_TOOL_PAGES):
        page = await session.list_tools(params=types.PaginatedRequestParams(cursor=cursor))
        tools |= {t.name: Tool(t.name, t.description or "", t.inputSchema) for t in page.tools}
        if not (cursor := page.nextCursor):
            break
    return tools


def _pairs(lines: list[str], sign: str) -> dict[str, str]:
    return {name.strip(): value.strip() for name, _, value in (x.partition(sign) for x in lines)}


def _text(result: types.CallToolResult) -> str:
    parts = []
    for part in result.content:
        inner = part.resource if isinstance(part, types.EmbeddedResource) else part
        parts.append(getattr(inner, "text", f"[{part.type}]"))
    if not parts and result.structuredContent is not None:
        return as_json(result.structuredContent)
    return "\n".join(parts)
