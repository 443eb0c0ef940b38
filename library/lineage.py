"""Which presets in the library are versions of one another, and which of two is the older."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ..db import library
from ..db.database import DatabaseReader
from ..db.library import ItemIdentity, LibraryItem
from ..preset_manager.updates import is_numbered_before, kinship, stem
from .fingerprints import likeness
from .keeping import fingerprint_of


@dataclass(frozen=True)
class PresetRelative:
    """Another version of a preset. Mostly nothing shows that it is older, or newer."""

    item: LibraryItem
    share: float
    is_older: bool
    is_newer: bool


async def relatives(
    db: DatabaseReader, item: LibraryItem, among: Collection[int] | None = None
) -> list[PresetRelative]:
    """By shared identifiers; if the author renewed those, by the name and the text together."""
    known = {each.id: each for each in await library.identities(db, "preset")}
    others = [each for each in await library.items(db, "preset") if each.id != item.id]
    others = [each for each in others if among is None or each.id in among]
    others = [each for each in others if each.owner == item.owner]
    if item.id not in known or not others:
        return []
    own, found = await fingerprint_of(db, known[item.id]), []
    for other in others:
        theirs = await fingerprint_of(db, known[other.id])
        share = kinship(theirs.identifiers, own.identifiers)
        is_namesake = stem(known[other.id].title) == stem(known[item.id].title)
        if not share and is_namesake and theirs.identifiers and own.identifiers:
            share = max(likeness(theirs, own), likeness(own, theirs))
        if share:
            older = await _precedes(db, other, item, known)
            found.append(
                PresetRelative(other, share, older, await _precedes(db, item, other, known))
            )
    return found


async def predecessor(
    db: DatabaseReader, item: LibraryItem, in_use: int, *, in_any_order: bool = False
) -> PresetRelative | None:
    """What it may take over from: the version in use, else the closest, else the latest."""
    earlier = [
        each
        for each in await relatives(db, item)
        if in_any_order or each.is_older or (each.item.id < item.id and not each.is_newer)
    ]
    return max(earlier, key=lambda r: (r.item.id == in_use, r.share, r.item.id), default=None)


async def newer_version(db: DatabaseReader, item: LibraryItem) -> LibraryItem | None:
    return next((each.item for each in reversed(await relatives(db, item)) if each.is_newer), None)


async def _precedes(
    db: DatabaseReader, item: LibraryItem, other: LibraryItem, known: Mapping[int, ItemIdentity]
) -> bool:
    was_replaced = any(past.version == item.version for past in await library.history(db, other))
    return was_replaced or is_numbered_before(known[item.id].title, known[other.id].title)
