"""What only the QQ connector can do: files, and who runs a group."""

import base64
from typing import Any

from maibot_sdk.context import PluginContext

from ..errors import UserError
from ..log import logger
from ..scene.ports import Chat, File, Incoming, Sender
from ..tavern.files import check_size


class Connector:
    def __init__(self, ctx: PluginContext) -> None:
        self._ctx = ctx

    async def fetch_file(self, message: Incoming) -> File | None:
        if not (message.has_file or message.quoted_id):
            return None
        original = await self._call("message.get_msg", message_id=message.quoted_id or message.id)
        files = [s["data"] for s in original.get("message", ()) if s["type"] == "file"]
        if not files:
            raise UserError("qq.unreachable")
        check_size(int(files[0].get("file_size") or 0))
        answer = await self._call("file.get_file", params={"file_id": files[0].get("file_id")})
        if not (content := (answer.get("data") or {}).get("base64")):
            raise UserError("qq.unreachable")
        return File(files[0]["file"], base64.b64decode(content))

    async def send_file(self, chat: Chat, file: File) -> bool:
        kind, target = ("group", "group_id") if chat.is_group else ("private", "user_id")
        content = f"base64://{base64.b64encode(file.data).decode()}"
        params = {target: chat.address[target], "file": content, "name": file.name}
        return (await self._call(f"file.upload_{kind}_file", params=params)).get("status") == "ok"

    async def is_group_admin(self, chat: Chat, sender: Sender) -> bool:
        who = {"group_id": chat.address["group_id"], "user_id": sender.id.partition(":")[2]}
        return (await self._call("group.get_group_member_info", **who)).get("role") in (
            "owner",
            "admin",
        )

    async def _call(self, name: str, **arguments: Any) -> dict[str, Any]:
        try:
            answer = await self._ctx.api.call(f"adapter.napcat.{name}", **arguments)
        except Exception as error:
            logger.warning("The QQ connector's {} failed: {}", name, error)
            return {}
        return answer if isinstance(answer, dict) else {}
