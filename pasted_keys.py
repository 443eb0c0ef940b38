"""Find an API key that an owner pasted into a setting where it would be shown or backed up."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

BRANDED = re.compile(
    r"(?<![A-Za-z0-9])(?:sk-|AIza|gsk_|xai-|hf_)(?=[\w-]{0,200}\w{12})[\w.-]+", re.A
)
# With no brand, only a word of its own is a key: some URLs have an account's number in the path.
_UNBRANDED = re.compile(
    r"(?<!\S)(?:[A-Za-z0-9]{32,}(?:\.\w{16})?|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?!\S)"
)
_IN_URL = (
    re.compile(r"(?i)[?&#](?:api[_-]?|access_)?(?:key|token)=([^&\s]+)"),
    re.compile(r"(?<=://)(?:[^\s/:@]*:)?([^\s/:@]+)@"),
)
_NAMING = ("endpoints", "story_task", "side_task", "fallback", "choices")


def split_key(text: str) -> tuple[str, str]:
    """The text less any key in it, and that key."""
    keys = []
    for pattern in (*_IN_URL, BRANDED, _UNBRANDED):
        keys += pattern.findall(text)
        text = pattern.sub("", text)
    return text.strip(), unquote(keys[0]) if keys else ""


def models_without_keys(models: object) -> object:
    """The written `models` settings, with no key but in the `key` of an endpoint."""
    if not isinstance(models, Mapping):
        return models
    return {name: _mended(value) if name in _NAMING else value for name, value in models.items()}


def _mended(value: Any) -> Any:
    if isinstance(value, list):
        return [_mended(item) for item in value]
    if isinstance(value, Mapping):
        endpoint = {name: item if name == "key" else _mended(item) for name, item in value.items()}
        found = (split_key(item)[1] for item in value.values() if isinstance(item, str))
        if not endpoint.get("key") and (key := next(filter(None, found), "")):
            endpoint["key"] = key
        return endpoint
    if isinstance(value, str):
        rest, key = split_key(value)
        return rest if key else value
    return value
