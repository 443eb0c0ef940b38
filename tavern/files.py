"""Read the JSON that users bring, within stated limits."""

import json
from typing import Any

from ..errors import UserError
from ..unicode import whole_characters

MAX_FILE_BYTES = 32 * 2**20  # Presets reach 3.4 MB; a card carries its picture.
MAX_NESTING = 64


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
    text = json.dumps(value, ensure_ascii=False)  # With escaped halves written out.
    return value if (whole := whole_characters(text)) == text else json.loads(whole)


def _check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [x for c in containers for x in (c.values() if isinstance(c, dict) else c)]
    raise UserError("files.too_deep", limit=MAX_NESTING)
