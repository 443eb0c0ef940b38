"""Turn the lorebooks of NovelAI, Agnai and RisuAI into SillyTavern's world info."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..lenient import as_flag, as_mapping, as_number, as_text, as_texts

Fields = Mapping[str, Any]


def as_world_info(raw: object) -> dict[str, Any] | None:
    """None if it is no book of theirs. What SillyTavern has no setting for is not kept."""
    book = as_mapping(raw)
    first = next(iter(_objects(book.get("entries"))), {})
    read: Callable[[Fields], Iterator[Fields]]
    if "lorebookVersion" in book:
        read = _novelai
    elif {"entry", "keywords"} <= first.keys() and "content" not in first:
        read = _agnai
    elif book.get("type") == "risu":
        read = _risuai
    else:
        return None
    plain = {"position": 0, "keysecondary": [], "constant": False, "selective": False}
    return {"entries": {str(n): {"uid": n, **plain, **each} for n, each in enumerate(read(book))}}


def _novelai(book: Fields) -> Iterator[Fields]:
    categories = _objects(book.get("categories"))
    off = {as_text(each.get("id")) for each in categories if not as_flag(each.get("enabled"), True)}
    for entry in _objects(book.get("entries")):
        yield {
            "key": [_all_of(key) for key in as_texts(entry.get("keys"))],
            "comment": as_text(entry.get("displayName")),
            "content": as_text(entry.get("text")),
            "constant": as_flag(entry.get("forceActivation")),
            "order": as_number(as_mapping(entry.get("contextConfig")).get("budgetPriority"), 0),
            "disable": not as_flag(entry.get("enabled"), True)
            or as_text(entry.get("category")) in off,
        }


def _agnai(book: Fields) -> Iterator[Fields]:
    for entry in _objects(book.get("entries")):
        yield {
            "key": [_with_wildcards(key) for key in as_texts(entry.get("keywords"))],
            "comment": as_text(entry.get("name")),
            "content": as_text(entry.get("entry")),
            "constant": as_flag(entry.get("constant")),
            "order": as_number(entry.get("weight"), 100),
            "disable": not as_flag(entry.get("enabled"), True),
        }


def _risuai(book: Fields) -> Iterator[Fields]:
    for entry in _objects(book.get("data")):
        if entry.get("mode") == "folder":
            continue
        yield {
            "key": _split(entry.get("key")),
            "keysecondary": _split(entry.get("secondkey")),
            "selective": as_flag(entry.get("selective")),
            "comment": as_text(entry.get("comment")),
            "content": as_text(entry.get("content")),
            "constant": as_flag(entry.get("alwaysActive")),
            "order": as_number(entry.get("insertorder"), 100),
            "probability": as_number(entry.get("activationPercent"), 100),
            "useProbability": True,
            "matchWholeWords": False,
            "disable": False,
        }


def _objects(value: object) -> list[Fields]:
    return [each for each in value if isinstance(each, Mapping)] if isinstance(value, list) else []


def _split(keys: object) -> list[str]:
    return [key.strip() for text in as_texts(keys) for key in text.split(",") if key.strip()]


def _all_of(key: str) -> str:
    """In NovelAI, `sea & storm` needs both."""
    if " & " not in key or key.startswith("/"):
        return key
    return "/^" + "".join(f"(?=.*{_literal(part.strip())})" for part in key.split(" & ")) + "/is"


def _with_wildcards(key: str) -> str:
    """In Agnai, `*` stands for any letters, and `?` for one."""
    if "*" not in key and "?" not in key:
        return key
    pattern = _literal(key).replace(r"\*", r"\w*").replace(r"\?", r"\w")
    return rf"/(?<!\w){pattern}(?!\w)/i" if key.isascii() else f"/{pattern}/i"


def _literal(text: str) -> str:
    return re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", text)
