"""A local MCP server's process, which ends together with all that it started.

The client's own transport takes 4 s over that, where MaiBot allows an unload 1.5 s, and leaves the
children of a launcher that has exited.
"""

import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client.stdio import get_default_environment
from mcp.os.win32 import utilities as windows
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCMessage

GRACE_SECONDS = 0.3  # For each step of an ending.
MAX_MESSAGE_BYTES = 64 * 2**20

Streams = tuple[
    MemoryObjectReceiveStream[SessionMessage | Exception], MemoryObjectSendStream[SessionMessage]
]


@asynccontextmanager
async def local_server(
    command: str, args: list[str], env: dict[str, str], on_exit: Callable[[], None]
) -> AsyncIterator[Streams]:
    process = await _start(command, args, get_default_environment() | env)
    received, read = anyio.create_memory_object_stream[SessionMessage | Exception]()
    write, to_send = anyio.create_memory_object_stream[SessionMessage]()
    exited = anyio.Event()

    async def receive() -> None:
        output = BufferedByteReceiveStream(process.stdout)
        with suppress(anyio.IncompleteRead, anyio.ClosedResourceError):
            while True:
                line = await output.receive_until(b"\n", MAX_MESSAGE_BYTES)
                with suppress(ValueError, anyio.BrokenResourceError):  # Servers print banners too.
                    message = JSONRPCMessage.model_validate_json(line.decode(errors="replace"))
                    await received.send(SessionMessage(message))
        exited.set()
        on_exit()

    async def send() -> None:
        async for each in to_send:
            line = each.message.model_dump_json(by_alias=True, exclude_none=True)
            await process.stdin.send(f"{line}\n".encode())

    with received, read, write, to_send:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(receive)
            tasks.start_soon(send)
            try:
                yield read, write
            finally:
                with anyio.CancelScope(shield=True):
                    await _end(process, exited)
                tasks.cancel_scope.cancel()


async def _start(command: str, args: list[str], env: dict[str, str]) -> Any:
    """In a job object or a process group. No stderr: MaiBot logs it, and it may hold a key."""
    if sys.platform == "win32":
        command = windows.get_windows_executable_command(command)
        return await windows.create_windows_process(command, args, env, subprocess.DEVNULL)
    return await anyio.open_process(
        [command, *args], env=env, stderr=subprocess.DEVNULL, start_new_session=True
    )


async def _end(process: Any, exited: anyio.Event) -> None:
    with anyio.move_on_after(GRACE_SECONDS), suppress(OSError, anyio.BrokenResourceError):
        await process.stdin.aclose()
        await exited.wait()
    if sys.platform == "win32":
        await windows.terminate_windows_process_tree(process)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGTERM)
            with anyio.move_on_after(GRACE_SECONDS):
                await exited.wait()
            os.killpg(process.pid, signal.SIGKILL)
    with anyio.move_on_after(GRACE_SECONDS), suppress(OSError):
        await process.__aexit__(None, None, None)
