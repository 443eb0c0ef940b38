"""One session with one MCP server, through the official client."""

import asyncio
import json
import logging
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from typing import Any

import anyio
import httpx
from mcp import ClientSession, McpError, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from ...scene.ports import Tool
from ...scene.story.state import as_json
from ...settings import ToolServerSettings
from .process import Streams, local_server

START_SECONDS = 120  # `npx` and `uvx` download a server before they run it.
STOP_SECONDS = 0.6  # To take leave of a server. MaiBot allows an unload 1.5 s.
SSE_IDLE_SECONDS = 86_400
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
        self._answered_at = 0.0
        self._stopping = asyncio.Event()
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + START_SECONDS)
        self._task = asyncio.create_task(self._run(server))

    @property
    def is_ending(self) -> bool:
        return self._stopping.is_set() or self._task.done()

    async def ready(self) -> None:
        await self._unless_ended(self._session)

    async def call(self, tool: str, parameters: Mapping[str, Any]) -> tuple[bool, str]:
        """Whether it worked, and the result or the server's complaint.

        Raises `BrokenPipeError` if the server had gone before the call could reach it.
        """
        # Not `call_tool`, which throws away a result that breaks the tool's `outputSchema`.
        asked = types.CallToolRequestParams(name=tool, arguments=dict(parameters))
        request = types.ClientRequest(types.CallToolRequest(params=asked))
        session = self._session.result()
        call = asyncio.create_task(session.send_request(request, types.CallToolResult))
        self._calls += 1
        try:
            await self._unless_ended(call)
            self._answered_at = anyio.current_time()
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

    def give_up(self, waited: float) -> None:
        """After a call timed out. A server may go on if it is starting, or is serving others."""
        is_serving = self._calls and self._answered_at > anyio.current_time() - waited
        if self._session.done() and not is_serving:
            self.stop()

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
                try:
                    await self._serve(server, sse=False)
                except Exception as error:
                    if self._session.done() or not (server.url and _may_be_sse(error)):
                        raise
                    await self._serve(server, sse=True)
        except Exception as error:
            self._error = error

    async def _serve(self, server: ToolServerSettings, *, sse: bool) -> None:
        async with AsyncExitStack() as stack:
            streams = await self._open(server, stack, sse)
            session = await stack.enter_async_context(ClientSession(*streams))
            await session.initialize()
            self.tools = await _tools(session)
            if not self._stopping.is_set():
                self._scope.deadline = float("inf")
            self._answered_at = anyio.current_time()
            self._session.set_result(session)
            await self._stopping.wait()

    async def _open(self, server: ToolServerSettings, stack: AsyncExitStack, sse: bool) -> Streams:
        if not server.url:
            local = local_server(server.command, server.args, _pairs(server.env, "="), self.stop)
            return await stack.enter_async_context(local)
        # The caller times each call. A read timeout would also end an idle event stream.
        headers = _pairs(server.headers, ":")
        if sse:
            events = sse_client(server.url, headers, START_SECONDS, SSE_IDLE_SECONDS)
            read, write = await stack.enter_async_context(events)
        else:
            client = httpx.AsyncClient(headers=headers, timeout=None)
            await stack.enter_async_context(client)
            transport = streamable_http_client(server.url, http_client=client)
            read, write, _ = await stack.enter_async_context(transport)
        return read, write


def _may_be_sse(error: BaseException) -> bool:
    """By these answers to its first request, MCP tells a client to try the older transport."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, McpError):
        return error.error.code == _SESSION_EXPIRED
    return isinstance(error, httpx.HTTPStatusError) and error.response.status_code in (400, 405)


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
        if isinstance(part, types.ResourceLink):
            parts.append(f"{part.name}: {part.uri}")
        else:
            parts.append(getattr(inner, "text", f"[{part.type}]"))
    data = result.structuredContent
    if data is not None and not _repeats(data, parts):
        parts.insert(0, as_json(data))
    return "\n".join(parts)


def _repeats(data: dict[str, Any], parts: list[str]) -> bool:
    """Most servers send their data as text too, and wrap what is no object in `result`."""
    values: list[Any] = list(parts)
    for index, part in enumerate(parts):
        with suppress(ValueError, RecursionError):
            values[index] = json.loads(part)
    said = [*parts, *values, parts, values]
    return bool(parts) and any(data in (each, {"result": each}) for each in said)
