"""Read the JSON that users bring, within stated limits."""

import json
import re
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
    except UnicodeDecodeError as error:
        if error.reason in ("unexpected end of data", "truncated data"):
            raise UserError("files.cut_short", line=data.count(b"\n") + 1) from None
        raise UserError("files.encoding") from None
    except json.JSONDecodeError as error:
        if _is_at_the_end(error):
            raise UserError("files.cut_short", line=error.lineno) from None
        raise UserError("files.broken_json", line=error.lineno, column=error.colno) from None
    except RecursionError:
        raise UserError("files.too_deep", limit=MAX_NESTING) from None
    except ValueError:
        raise UserError("files.long_number") from None
    _check_nesting(value)
    text = json.dumps(value, ensure_ascii=False)  # With escaped halves written out.
    return value if (whole := whole_characters(text)) == text else json.loads(whole)


def _is_at_the_end(error: json.JSONDecodeError) -> bool:
    """Nothing follows but part of a value, or the zeros that a downloader had yet to fill."""
    rest = error.doc[error.pos :].rstrip("\0 \t\r\n")
    is_begun = error.msg != "Extra data" and error.pos > 0
    is_part = re.fullmatch(r"[\\\w.+-]{0,11}", rest, re.ASCII) is not None
    return is_begun and (is_part or error.msg.startswith("Unterminated string"))


def _check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [x for c in containers for x in (c.values() if isinstance(c, dict) else c)]
    raise UserError("files.too_deep", limit=MAX_NESTING)
