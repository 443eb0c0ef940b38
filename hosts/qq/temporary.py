"""A private message from a group's member who is not the bot's friend: a temporary session."""

from collections.abc import Mapping
from typing import Any


def kept_private(message: Mapping[str, Any]) -> Mapping[str, Any]:
    """Some connectors file it under the group, where it would be played and answered."""
    info = message["message_info"]
    kind = (info.get("additional_config") or {}).get("napcat_message_type")
    if kind != "private" or not info.get("group_info"):
        return message
    return {**message, "session_id": "", "message_info": {**info, "group_info": None}}
