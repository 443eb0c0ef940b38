"""The owner's settings."""

from .environment import Environment
from .file import CONFIG_FILE, problems_in, read_settings
from .sections import (
    EndpointSettings,
    LimitSettings,
    ModelPrice,
    ModelSettings,
    PromptSettings,
    Settings,
    ToolServerSettings,
    is_listed,
)

__all__ = [
    "CONFIG_FILE",
    "EndpointSettings",
    "Environment",
    "LimitSettings",
    "ModelPrice",
    "ModelSettings",
    "PromptSettings",
    "Settings",
    "ToolServerSettings",
    "is_listed",
    "problems_in",
    "read_settings",
]
