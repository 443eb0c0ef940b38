"""Change the entries in a lorebook's JSON, each in the form that it is written in."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass
from typing import Any, cast

from ...errors import UserError
from ..lenient import as_mapping, as_text
from .reading import book_body, from_card_entry, is_card_entry, listed_entries, parse_lorebook

_IN_CARD = {"title": "comment", "keywords": "keys"}
_IN_WORLD_INFO = {"title": "comment", "keywords": "key"}
_NEW = {
    "keys": [],
    "secondary_keys": [],
    "comment": "",
    "content": "",
    "constant": False,
    "selective": False,
    "insertion_order": 100,
    "enabled": True,
    "position": "before_char",
    "use_regex": False,
    "extensions": {},
}


@dataclass(frozen=True)
class EntryChange:
    """What to set in an entry. None leaves a part as it is."""

    content: str | None = None
    keywords: tuple[str, ...] | None = None
    constant: bool | None = None
    title: str | None = None


@dataclass(frozen=True)
class WrittenEntry:
    """An entry as its author sees it: the content has its `@@` lines."""

    id: str  # What follows its book's name in `LoreEntry.key`.
    title: str
    content: str
    keywords: tuple[str, ...]
    constant: bool
    enabled: bool


def written_entries(book: Mapping[str, Any]) -> list[WrittenEntry]:
    return [entry for entry, _ in _paired(book)]


def with_entry_changed(
    book: Mapping[str, Any], entry_id: str, change: EntryChange
) -> dict[str, Any]:
    changed = deepcopy(dict(book))
    for entry, fields in _paired(changed):
        if entry.id == entry_id:
            _apply(change, fields)
            return changed
    raise UserError("lore.no_entry")


def with_entry_added(book: Mapping[str, Any], change: EntryChange) -> dict[str, Any]:
    """`book` is `{}` for a card that has none yet."""
    changed = deepcopy(dict(book))
    body = cast(dict[str, Any], book_body(changed) or changed)
    if not isinstance(body.get("entries"), list | dict):
        body |= {"extensions": body.get("extensions", {}), "entries": []}
    entries = body["entries"]
    numbers = (int(uid) for uid, _ in listed_entries(entries) if uid.isdecimal() and len(uid) < 10)
    uid = max(numbers, default=-1) + 1
    _apply(change, fields := {"id": uid, **deepcopy(_NEW)})
    if isinstance(entries, list):
        entries.append(fields)
    else:
        entries[str(uid)] = _as_world_entry(uid, fields)
    return changed


def without_entry(book: Mapping[str, Any], entry_id: str) -> dict[str, Any]:
    changed = deepcopy(dict(book))
    if (gone := next((f for e, f in _paired(changed) if e.id == entry_id), None)) is None:
        raise UserError("lore.no_entry")
    body = cast(dict[str, Any], book_body(changed))
    if isinstance(entries := body["entries"], dict):
        body["entries"] = {uid: fields for uid, fields in entries.items() if fields is not gone}
        return changed
    for place, fields in enumerate(entries):
        if isinstance(fields, dict) and not as_text(fields.get("id")):
            fields["id"] = place  # Chats' switches know it by its place, which is about to change.
    body["entries"] = [fields for fields in entries if fields is not gone]
    return changed


def as_tavern_file(book: Mapping[str, Any]) -> dict[str, Any]:
    """The only form in which SillyTavern reads a lorebook's own file."""
    body = book_body(book)
    listed = listed_entries(body.get("entries"))
    if isinstance(book.get("entries"), dict) and not any(is_card_entry(e) for _, e in listed):
        return dict(book)
    entries = {str(n): _as_world_entry(n, fields) for n, (_, fields) in enumerate(listed)}
    return {**{k: v for k, v in book.items() if v is not body}, **body, "entries": entries}


def _as_world_entry(uid: int, fields: Mapping[str, Any]) -> dict[str, Any]:
    if not is_card_entry(fields):
        return {**fields, "uid": uid}
    renamed = ("id", "keys", "secondary_keys", "insertion_order", "enabled")
    unknown = {name: value for name, value in fields.items() if name not in renamed}
    settings = {k: v for k, v in from_card_entry(fields).items() if v is not None}
    usual = {"key": [], "keysecondary": [], "order": 100, "probability": 100, "depth": 4}
    return {**unknown, **usual, **settings, "uid": uid}


def _paired(book: Mapping[str, Any]) -> list[tuple[WrittenEntry, dict[str, Any]]]:
    pairs = []
    listed = listed_entries(book_body(book).get("entries"))
    for read, (_, fields) in zip(parse_lorebook(book, "").entries, listed, strict=True):
        content = as_text(as_mapping(fields).get("content")).replace("\r", "")
        entry = WrittenEntry(
            read.key[1:], read.title, content, read.keywords, read.constant, read.enabled
        )
        pairs.append((entry, cast(dict[str, Any], fields)))
    return pairs


def _apply(change: EntryChange, fields: dict[str, Any]) -> None:
    names = _IN_CARD if is_card_entry(fields) else _IN_WORLD_INFO
    for part, value in asdict(change).items():
        if value is not None:
            fields[names.get(part, part)] = list(value) if isinstance(value, tuple) else value
