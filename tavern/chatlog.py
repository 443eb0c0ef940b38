"""SillyTavern's chat log: a header, then one JSON object a message."""

import codecs
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import starmap
from typing import Any

from ..errors import UserError
from .files import check_size, read_json
from .lenient import Role, as_flag, as_int, as_mapping, as_number, as_text

MAX_MESSAGES = 50_000

_OLD_DATES = ("%B %d, %Y %I:%M%p", "%Y-%m-%d@%Hh%Mm%Ss", "%Y-%m-%d @%Hh %Mm %Ss %fms")


@dataclass(frozen=True)
class ChatLogLine:
    """One message of a chat log. The role `system` is a narrator's line."""

    name: str
    role: Role
    content: str
    when: datetime | None = None
    is_hidden: bool = False  # From the prompt: by `/hide`, or as a comment.


class ChatLogLines:
    """Kept as plain tuples, which the garbage collector leaves alone.

    Tens of thousands of objects would set off a full collection, and that stops every thread.
    """

    def __init__(self) -> None:
        self._rows: list[tuple[Any, ...]] = []
        self.hidden_count = 0

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[ChatLogLine]:
        return starmap(ChatLogLine, self._rows)

    def append(self, line: ChatLogLine) -> None:
        self._rows.append(tuple(vars(line).values()))
        self.hidden_count += line.is_hidden


@dataclass(frozen=True)
class ChatLog:
    """The messages of a log, and the numbers of the lines that were cut off or broken."""

    lines: ChatLogLines
    broken: list[int]


def is_chatlog(data: bytes) -> bool:
    try:
        first = as_mapping(read_json(_as_utf8(data).lstrip().partition(b"\n")[0]))
    except UserError:
        return False
    return "chat_metadata" in first or "mes" in first or {"user_name", "character_name"} <= {*first}


def read_chatlog(data: bytes) -> ChatLog:
    """Of each message, the chosen swipe. A broken line costs only itself."""
    check_size(len(data))
    log = ChatLog(ChatLogLines(), [])
    for number, row in enumerate(io.BytesIO(_as_utf8(data)), start=1):
        if number > MAX_MESSAGES + 1:  # The header is a line too.
            raise UserError("importing.log_too_long", limit=MAX_MESSAGES)
        if not (row := row.strip()):
            continue
        try:
            raw = as_mapping(read_json(row))
        except UserError as error:
            if error.text.key not in ("files.broken_json", "files.cut_short"):
                raise
            log.broken.append(number)
            continue
        if (content := _content(raw)).strip():
            when, is_hidden = _moment(raw.get("send_date")), as_flag(raw.get("is_system"))
            name = as_text(raw.get("name"))
            log.lines.append(ChatLogLine(name, _role(raw), content, when, is_hidden))
    return log


def write_chatlog(lines: Sequence[ChatLogLine], user: str, character: str, now: datetime) -> str:
    header = {"user_name": user, "character_name": character, "chat_metadata": {}}
    messages = (
        {
            "name": line.name,
            "is_user": line.role == "user",
            "is_system": line.is_hidden,
            "send_date": (line.when or now).isoformat(),
            "mes": line.content,
            "extra": {"type": "narrator"} if line.role == "system" else {},
        }
        for line in lines
    )
    return "\n".join(json.dumps(row, ensure_ascii=False) for row in (header, *messages))


def _as_utf8(data: bytes) -> bytes:
    """Notepad's "Unicode" is UTF-16, which cannot be cut into lines as bytes."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16", "ignore").encode() if is_wide else data


def _content(raw: Mapping[str, Any]) -> str:
    message, swipes = raw.get("mes"), raw.get("swipes")
    chosen = as_int(raw.get("swipe_id"), 0)
    if not message and isinstance(swipes, list) and 0 <= chosen < len(swipes):
        message = swipes[chosen]
    return as_text(as_mapping(message).get("message", message))  # Chub wraps the text.


def _role(raw: Mapping[str, Any]) -> Role:
    if as_mapping(raw.get("extra")).get("type") == "narrator":
        return "system"
    return "user" if as_flag(raw.get("is_user")) else "assistant"


def _moment(value: object) -> datetime | None:
    """Each of the ways in which SillyTavern has written a date. One with no zone counts as UTC."""
    with suppress(ValueError, OverflowError, OSError):
        if (milliseconds := as_number(value, None)) is not None:
            return datetime.fromtimestamp(milliseconds / 1000, UTC)
        moment = datetime.fromisoformat(as_text(value))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    for form in _OLD_DATES:
        with suppress(ValueError):
            return datetime.strptime(as_text(value), form).replace(tzinfo=UTC)
    return None
