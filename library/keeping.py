"""Put an imported file in the library. It replaces an item only as that item's new version."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import cast

from ..db import item_owners, library, own_texts, revisions, tuned_presets
from ..db.database import Database, DatabaseReader, Transaction
from ..db.library import PRIVATE_KINDS, ItemIdentity, ItemKind, LibraryItem
from ..errors import UserError
from ..messages import Text
from ..tavern.adult import is_adult_file
from ..tavern.lenient import as_mapping
from ..unicode import folded
from .fingerprints import Fingerprint, fingerprint, likeness
from .importing.names import is_export_of
from .importing.recognition import MAX_NAME, RecognisedFile
from .indexing import index_preset
from .library import Library, version_of
from .owners import TITLE_CHARS, check_quota, own_titles, replaceable
from .revising import Json, carry_edits, holds_edits, revise, undo_command

LABEL_CHARS = 20
IDENTICAL = 2  # More than any likeness.
SAME_FILE_BONUS = 0.1  # It decides between items of which the file could be a version.


@dataclass(frozen=True)
class KeptFile:
    """What an import did to the library."""

    item: LibraryItem
    previous: LibraryItem | None  # The item as it was, if the file replaced it.
    namesake: LibraryItem | None  # The other item that has the wanted name, if both were kept.
    is_restored: bool  # A deleted card came back, with its id.
    edits: Text | None  # What became of the edits that were made here.

    @property
    def remarks(self) -> list[Text]:
        if self.previous and self.item.kind == "preset":
            is_changed = self.previous.version != self.item.version
            return [Text("updates.replaced", name=self.item.name)] if is_changed else []
        if self.edits:
            return [self.edits]
        restored = [Text("importing.restored")] if self.is_restored else []
        if not self.namesake:
            return restored
        both = Text("importing.both_kept", other=self.namesake.name, name=self.item.name)
        return [both, *restored]


async def keep_file(
    db: Database,
    found: RecognisedFile,
    importer: str,
    at: float,
    on_update: Callable[[Transaction, LibraryItem, LibraryItem], Awaitable[None]] | None = None,
    owner: str = "",
) -> KeptFile:
    """Keep a preset, card, lorebook or regex set. `on_update` gets a replaced preset's versions."""
    kind, raw = cast(ItemKind, found.kind), cast(Json, found.raw)
    body = await asyncio.to_thread(json.dumps, found.raw, ensure_ascii=False, separators=(",", ":"))
    version = await asyncio.to_thread(version_of, body)
    new = await asyncio.to_thread(fingerprint, kind, found.raw)
    is_adult = kind in PRIVATE_KINDS and await asyncio.to_thread(
        is_adult_file, as_mapping(found.raw), found.title, found.source
    )
    if exported := await _exported_book(db, found, new, owner):
        found = replace(found, title=exported.title, source=exported.source)
    for each in await _of_its_name(db, found, owner):  # Some may be missing, and slow to make.
        await fingerprint_of(db, each)
    async with db.transaction() as tx:  # Judged in here, as another import may have come between.
        rivals = {i: await fingerprint_of(tx, i) for i in await _of_its_name(tx, found, owner)}
        ranked = []
        for rival, old in rivals.items():
            is_same_file = rival.source in ("", found.source)  # Format 4 did not note it.
            share = likeness(old, new, is_same_file=is_same_file)
            if share := IDENTICAL if rival.version == version else share:
                bonus = SAME_FILE_BONUS if rival.source == found.source else 0
                ranked.append((share + bonus, bool(rival.name), rival.id))  # The deleted lose ties.
        own_id = max(ranked)[-1] if ranked else None
        own_id = exported.id if exported and exported in rivals else own_id
        previous = await _item(tx, own_id)
        if previous and kind == "preset":
            await _refuse_if_older(tx, previous, version)
        others = () if previous else await library.identities(tx, kind)
        taken = {folded(each.name): each.id for each in others if each.name}
        namesake = await _item(tx, taken.get(folded(found.name)))
        labels = _labels(found, new.creator, rivals.values())
        ours = await _own_names(tx) if kind == "preset" else []
        name = previous.name if previous else free_name(found.name, labels, [*taken, *ours])
        identity = ItemIdentity(own_id or 0, kind, found.title, found.source, version, name)
        imported, edits = previous and await revisions.imported_version(tx, previous), None
        if previous and imported and version in (imported, previous.version):
            item, edits = previous, Text("card_editing.edits_stay")
        elif previous and imported and await holds_edits(tx, imported, previous, raw):
            # An export came back. The author's file is still what the edits are measured by.
            item = await revise(tx, previous, lambda _: raw, at)
            if is_adult:
                await library.mark_adult(tx, item.id)
            edits = Text("card_editing.export_back", how=undo_command(item))
        else:
            item = await library.put(
                tx, identity, new.as_stored(), body, importer, at, is_adult=is_adult
            )
            if previous and imported:
                item, edits = await carry_edits(tx, imported, previous, item, at)
        if found.picture and not found.picture.is_too_big:  # With none, the old one stays.
            await library.put_picture(tx, item.id, *found.picture)
        if owner:
            await item_owners.put(tx, item.id, owner)
            await check_quota(tx, owner)
            item = replace(item, owner=owner)
        if on_update and previous and kind == "preset" and previous.version != version:
            await on_update(tx, previous, item)
    if kind == "preset":
        await index_preset(db, Library(db), item)
    is_restored = bool(own_id and not previous)
    return KeptFile(item, previous, namesake, is_restored, edits)


async def unused_title(db: DatabaseReader, found: RecognisedFile, name: str, owner: str) -> str:
    """A title under which the file replaces nothing. A player's betrays no other's item."""
    known = list(await library.identities(db, cast(ItemKind, found.kind)))
    name = " ".join(name.split())
    if owner:
        return free_name(name[: TITLE_CHARS - len(" (99)")], [], await own_titles(db, known, owner))
    return free_name(name[:MAX_NAME], [], [word for i in known for word in (i.name, i.title)])


def free_name(name: str, labels: Iterable[str], taken: Iterable[str]) -> str:
    """The name; if that is taken, with the first label that helps, else with a number."""
    used = set(map(folded, taken))
    ends = (f" ({label[:LABEL_CHARS]})" for label in chain(labels, map(str, count(2))) if label)
    names = chain([name], (name[: MAX_NAME - len(end)] + end for end in ends))
    return next(name for name in names if folded(name) not in used)


async def _item(db: DatabaseReader, item_id: int | None) -> LibraryItem | None:
    return (await library.in_use(db, [item_id])).get(item_id) if item_id else None


async def _own_names(db: DatabaseReader) -> list[str]:
    """The names of saved presets and own styles, which `use` finds before a preset's."""
    saved = [row["name"] for row in await tuned_presets.rows(db)]
    return saved + [style.name for style in await own_texts.styles(db)]


async def _refuse_if_older(tx: Transaction, item: LibraryItem, version: str) -> None:
    earlier = {each.version for each in await library.history(tx, item)}
    if version != item.version and version in earlier:
        raise UserError("updates.was_replaced", name=item.name)


async def _exported_book(
    db: DatabaseReader, found: RecognisedFile, new: Fingerprint, owner: str
) -> ItemIdentity | None:
    """The lorebook that the file was exported from. Unlike a card, it holds no name of its own."""
    books = await library.identities(db, "lorebook") if found.kind == "lorebook" else ()
    named = [each for each in books if each.name and is_export_of(each.name, found.source)]
    shares = {}
    for each in await replaceable(db, named, owner):
        if item := await _item(db, each.id):  # As it is now: edits may have changed all its text.
            present = await asyncio.to_thread(fingerprint, "lorebook", await Library(db).raw(item))
            shares[each] = likeness(present, new)
    return max(filter(shares.get, shares), key=shares.__getitem__, default=None)


async def _of_its_name(db: DatabaseReader, found: RecognisedFile, owner: str) -> list[ItemIdentity]:
    title, cut = folded(found.title), folded(found.name)  # Format 4 knew only the cut name.
    named = [
        each
        for each in await library.identities(db, cast(ItemKind, found.kind))
        if folded(each.title) in (title, cut) or folded(each.name) == title
    ]
    return await replaceable(db, named, owner)


async def fingerprint_of(db: DatabaseReader, item: ItemIdentity) -> Fingerprint:
    """An item from format 4 has none, so it is made, and stored if `db` can write."""
    if not (stored := await library.fingerprint(db, item.id)):
        raw = await asyncio.to_thread(json.loads, await library.body(db, item.version))
        stored = (await asyncio.to_thread(fingerprint, item.kind, raw)).as_stored()
        if isinstance(db, Database):
            async with db.transaction() as tx:
                await library.fill_fingerprint(tx, item.id, stored)
    return Fingerprint.model_validate_json(stored)


def _labels(found: RecognisedFile, creator: str, rivals: Iterable[Fingerprint]) -> list[str]:
    """What may tell it from its namesakes: the end of a cut title, its creator, its file's name."""
    labels = [found.title[MAX_NAME:]]
    if all(folded(rival.creator) != folded(creator) for rival in rivals):
        labels.append(creator)
    tells_nothing = folded(found.source) in (folded(found.title), revisions.NO_FILE)
    return labels if tells_nothing else [*labels, found.source]
