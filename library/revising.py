"""Make a new version of a card or lorebook, and carry edits over to its author's next file."""

import asyncio
import json
from collections.abc import Callable, Mapping
from typing import Any

from ..db import library, revisions
from ..db.database import Transaction
from ..db.library import ItemKind, LibraryItem
from ..errors import UserError
from ..messages import Text
from ..preset_manager.phrases import some_of
from ..tavern.card_editing import GREETING, card_texts, with_field, with_text
from ..tavern.cards import card_fields, parse_card
from ..tavern.files import check_size
from ..tavern.lenient import as_mapping
from ..tavern.lore.editing import (
    EntryChange,
    WrittenEntry,
    with_entry_added,
    with_entry_changed,
    without_entry,
    written_entries,
)
from ..tavern.lore.reading import parse_lorebook
from .library import Library, version_of

Json = Mapping[str, Any]


def book_in(kind: ItemKind, raw: Json) -> Json:
    return as_mapping(card_fields(raw).get("character_book")) if kind == "card" else raw


def with_book(kind: ItemKind, raw: Json, book: Json) -> Json:
    return with_field(raw, "character_book", book) if kind == "card" else book


def field_label(field: str) -> Text:
    if field.startswith(GREETING):
        return Text("card_editing.other_greeting", n=field.removeprefix(GREETING))
    return Text(f"card_editing.{field}")


def undo_command(item: LibraryItem) -> Text:
    return Text("card_editing.undo" if item.kind == "card" else "lore_editing.undo", name=item.name)


async def revise(
    tx: Transaction, item: LibraryItem, change: Callable[[Json], Json], at: float
) -> LibraryItem:
    """`item` must be as it is stored now. A change that alters nothing makes no version."""

    def changed(raw: Json) -> tuple[str, str]:
        new = change(raw)
        _ = parse_card(new) if item.kind == "card" else parse_lorebook(new, "")  # For their limits.
        body = json.dumps(new, ensure_ascii=False, separators=(",", ":"))
        check_size(len(body.encode()))
        return version_of(body), body

    version, body = await asyncio.to_thread(changed, await Library(tx).raw(item))
    return item if version == item.version else await revisions.put(tx, item, version, body, at)


async def holds_edits(tx: Transaction, imported: str, edited: LibraryItem, file: Json) -> bool:
    """Whether the file has any text that was written here, and so grew from an export."""
    body, ours = await library.body(tx, imported), await Library(tx).raw(edited)

    def texts(raw: Json) -> set[object]:
        fields = card_texts(raw).items() if edited.kind == "card" else ()
        entries = map(_parts, written_entries(book_in(edited.kind, raw)))
        return {*(field for field in fields if field[1]), *entries}

    def is_held() -> bool:
        own, theirs = texts(ours), texts(file)
        return own == theirs or bool((own - texts(json.loads(body))) & theirs)

    return await asyncio.to_thread(is_held)


async def carry_edits(
    tx: Transaction, imported: str, edited: LibraryItem, new: LibraryItem, at: float
) -> tuple[LibraryItem, Text]:
    """Make the same edits in the author's new version, except where they changed that text too."""
    base = await asyncio.to_thread(json.loads, await library.body(tx, imported))
    ours, lost = await Library(tx).raw(edited), list[Text | str]()

    def merged(theirs: Json) -> Json:
        if new.kind == "card":
            theirs = _with_texts(base, ours, theirs, lost)
        books = [book_in(new.kind, raw) for raw in (base, ours, theirs)]
        book = _with_entries(books[0], books[1], books[2], lost)
        return theirs if book is books[2] else with_book(new.kind, theirs, book)

    item = await revise(tx, new, merged, at)
    if not lost:
        return item, Text("card_editing.edits_carried")
    steps = 1 + (item != new)
    names = some_of([name for name in lost if isinstance(name, str)])
    parts = [name for name in lost if isinstance(name, Text)]
    parts += [names] if len(parts) < len(lost) else []
    return item, Text("card_editing.edits_replaced", parts=parts, n=steps, how=undo_command(item))


def _with_texts(base: Json, ours: Json, theirs: Json, lost: list[Text | str]) -> Json:
    before, authors = card_texts(base), card_texts(theirs)
    for field, text in card_texts(ours).items():
        if text in (before.get(field), authors.get(field)):
            continue
        try:
            if authors.get(field) == before.get(field):
                theirs = with_text(theirs, field, text)
                continue
        except UserError:  # The author took out greetings before it.
            pass
        lost.append(field_label(field))
    return theirs


def _with_entries(base: Json, ours: Json, theirs: Json, lost: list[Text | str]) -> Json:
    """An entry is known by what it says, since authors' programs number entries anew."""
    before = {entry.id: _parts(entry) for entry in written_entries(base)}
    authors = {_parts(entry): entry.id for entry in written_entries(theirs)}
    own = written_entries(ours)
    for entry in own:
        old, change = before.get(entry.id), _parts(entry)
        if change == old or change in authors:
            continue
        if old is None:
            theirs = with_entry_added(theirs, change)
        elif old in authors:
            theirs = with_entry_changed(theirs, authors[old], change)
        else:
            lost.append(entry.title)
    kept = {entry.id for entry in own}
    for old in {old for key, old in before.items() if key not in kept} - set(map(_parts, own)):
        if old in authors:
            theirs = without_entry(theirs, authors[old])
        elif any(old.title == each.title for each in authors):
            lost.append(old.title or "")
    return theirs


def _parts(entry: WrittenEntry) -> EntryChange:
    return EntryChange(entry.content, entry.keywords, entry.constant, entry.title)
