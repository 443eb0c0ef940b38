"""Keep a server's keys out of what it says, which goes into prompts, traces and perhaps the story.

A key is known by its name or by its shape. Other values, such as a city, are left alone.
"""

import json
import re
from typing import Any
from urllib.parse import quote, unquote

from ...settings import ToolServerSettings

MIN_KEY_CHARS = 6  # Shorter values, such as the 1 of AUTH=1, are not worth hiding.

_NAME = (
    r"(?:keys?|token|secret|pass(?:word|wd|phrase)?|pwd|auth(?:orization)?|credentials?|cookie"
    r"|sig(?:nature)?|session|(?<![a-z])(?:ak|sk|pat))(?:[_-]?(?:id|\d+))?"
)
_SCHEME = r"(?:(?:bearer|basic|token) +)?"
_KEYS = (
    # A whole setting; one inside a URL, JSON or a connection string; the argument after a flag.
    re.compile(rf"(?im)^[\w-]*{_NAME} *[=:] *{_SCHEME}(.*\S)"),
    re.compile(rf"""(?i){_NAME}["']? *[=:] *["']?{_SCHEME}([^\s"'&;,]+)"""),
    re.compile(rf"(?im)^-[\w-]*{_NAME}[ \n]{_SCHEME}([^-\n].*)"),
    re.compile(r"""(?i)\bbearer +([^\s"']+)"""),
    re.compile(r"://[^\s/:@]*:([^\s/]+)@"),
)
_WORD = re.compile(r"[A-Za-z0-9_+-]{16,}")
_RANDOM = re.compile(
    r"^sk-|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}|[A-Za-z0-9]{32}"
    r"|(?=[A-Za-z]*[0-9]+[A-Za-z]+[0-9])[A-Za-z0-9]{12}"
)


def keys_of(server: ToolServerSettings) -> list[str]:
    """In each spelling that a result may have, the longest first."""
    text = "\n".join(map(str.strip, [server.url, *server.args, *server.env, *server.headers]))
    keys = {key for pattern in _KEYS for key in pattern.findall(text)}
    keys |= set(filter(_RANDOM.search, _WORD.findall(text)))
    keys |= set(map(unquote, keys))
    keys = {key for key in keys if len(key) >= MIN_KEY_CHARS}
    keys |= {form for key in keys for form in (quote(key, safe=""), json.dumps(key)[1:-1])}
    return sorted(keys, key=len, reverse=True)


def masked(value: Any, keys: list[str]) -> Any:
    """A text, or JSON data, with `***` for each key."""
    if isinstance(value, dict):
        return {name: masked(item, keys) for name, item in value.items()}
    if isinstance(value, list):
        return [masked(item, keys) for item in value]
    for key in keys if isinstance(value, str) else ():
        value = value.replace(key, "***")
    return value
