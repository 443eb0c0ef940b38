"""A real MCP server for tests: `mcp_shop.py JOURNAL [PORT]`, on stdio or on loopback HTTP.

It writes a line of JSON to the journal when it starts and for each order.
"""

import json
import os
import sys
import time
from pathlib import Path

from mcp.server.fastmcp import Context, FastMCP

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


record(pid=os.getpid())
shop.run("streamable-http" if port else "stdio")
