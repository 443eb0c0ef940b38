"""Give the user a file."""

import asyncio
import re

from ..messages import Text
from ..scene.ports import ChatFile
from .request import CommandRequest

_NOT_IN_FILE_NAMES = re.compile(r"[^\w.-]+")


async def hand_over(request: CommandRequest, file: ChatFile) -> Text:
    """Send a file to the chat, or where that cannot be done leave it in the data folder."""
    services, name = request.services, "scene-" + _NOT_IN_FILE_NAMES.sub("_", file.name)[-60:]
    if await services.outbox.send_file(request.chat, ChatFile(name, file.data)):
        return Text("command.file_sent", name=name)
    path = services.data_dir / "exports" / name
    path.parent.mkdir(exist_ok=True)
    await asyncio.to_thread(path.write_bytes, file.data)
    if services.host.reads_any_path:
        return Text("command.file_at", path=path)
    return Text("command.file_left", name=name)
