"""A real MCP server for tests: `mcp_shop.py JOURNAL [PORT [sse]]`, on stdio or on loopback HTTP.

It writes a line of JSON to the journal when it starts and for each order.
"""

import asyncio
import json
import os
import sys
import time
from pathlib import Path

from mcp.server.fastmcp import Context, FastMCP
from mcp.types import CallToolResult, ListToolsRequest, ListToolsResult, ServerResult

journal, *port = sys.argv[1:]
shop = FastMCP("shop", host="127.0.0.1", port=int(port[0]) if port else 0, log_level="CRITICAL")


def record(**event):
    with Path(journal).open("a", encoding="utf-8") as file:
        file.write(json.dumps(event) + "\n")


@shop.tool()
def order(item: str, count: int, wrapped: bool = False) -> str:
    """Order goods from the harbour shop."""
    record(item=item, count=count, wrapped=wrapped)
    return f"收据：{item}×{count}，共 {count * 7} 金币"


@shop.tool()
def whoami(ctx: Context) -> str:
    request = ctx.request_context.request
    key = request.headers["authorization"].split()[-1] if request else os.environ["SHOP_KEY"]
    print(key, file=sys.stderr)
    return f"{key} has {len(key)} characters"


@shop.tool()
def crash() -> str:
    record(crashed=True)
    os._exit(1)


@shop.tool()
def hang() -> str:
    record(hanging=True)
    time.sleep(60)
    return "late"


@shop.tool()
def close_shop() -> str:
    record(closed=True)
    return "closed"


@shop.tool()
async def dawdle(seconds: float) -> str:
    record(dawdling=seconds)
    await asyncio.sleep(seconds)
    return "done"


@shop.tool()
def echo(result: dict) -> CallToolResult:
    return CallToolResult(**result)


@shop.tool()
def stock(count: int = 5, fresh: bool = True, note: str | None = "none") -> str:
    return f"{count} {fresh} {note}"


async def list_tools():
    """Only the client is told of a schema for `echo`, so the server lets anything through."""
    tools = await shop.list_tools()
    promise = {"outputSchema": {"type": "object", "required": ["price"]}}
    return [tool.model_copy(update=promise) if tool.name == "echo" else tool for tool in tools]


async def answer_listing(_):
    return ServerResult(ListToolsResult(tools=await list_tools()))


shop._mcp_server.request_handlers[ListToolsRequest] = answer_listing
record(pid=os.getpid())
shop.run("sse" if port[1:] else "streamable-http" if port else "stdio")
