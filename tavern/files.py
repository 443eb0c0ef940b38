"""Read the JSON that users bring, within stated limits."""

import json
import re
from typing import Any

from ..errors import UserError

MAX_FILE_BYTES = 32 * 2**20  # Presets reach 3.4 MB; a card carries its picture.
MAX_NESTING = 64

_SURROGATE = re.compile("[\ud800-\udfff]")


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UserError("files.too_big", limit=MAX_FILE_BYTES // 2**20)


def read_json(data: bytes) -> Any:
    check_size(len(data))
    if not data.strip():
        raise UserError("files.empty")
    try:
        value = json.loads(data)
    except UnicodeDecodeError:
        raise UserError("files.encoding") from None
    except json.JSONDecodeError as error:
        raise UserError("files.broken_json", line=error.lineno, column=error.colno) from None
    except RecursionError:
        raise UserError("files.too_deep", limit=MAX_NESTING) from None
    except ValueError:
        raise UserError("files.long_number") from None
    _check_nesting(value)
    return _without_half_characters(value)


def _without_half_characters(value: Any) -> Any:
    """JavaScript can cut an emoji in two, and the half cannot be stored or sent."""
    text, halves = _SURROGATE.subn("\ufffd", json.dumps(value, ensure_ascii=False))
    return json.loads(text) if halves else value


def _check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [x for c in containers for x in (c.values() if isinstance(c, dict) else c)]
    raise UserError("files.too_deep", limit=MAX_NESTING)
