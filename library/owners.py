"""A player's own files: how they are named, what they may replace, and how much room they get."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from ..db import item_owners
from ..db.database import DatabaseReader
from ..db.library import ItemIdentity, LibraryItem
from ..errors import UserError
from .importing.recognition import RecognisedFile

MAX_FILES = 20
MAX_MB = 50
MAX_MB_OF_ALL = 1000  # Accounts cost nothing, so each one's quota alone would not guard the disk.
TITLE_CHARS = 30  # Leaves room for the mark and a namesake's label, so that the mark is never cut.


def marked(found: RecognisedFile, owner: str) -> RecognisedFile:
    """The name always ends in its owner's mark, so it neither takes nor betrays another's."""
    return replace(found, title=found.title[:TITLE_CHARS].strip() + _mark(owner))


async def own_titles(db: DatabaseReader, among: Sequence[ItemIdentity], owner: str) -> list[str]:
    """The titles of this owner's files, less the owner's mark."""
    return [each.title.removesuffix(_mark(owner)) for each in await replaceable(db, among, owner)]


def unmarked_name(item: LibraryItem) -> str:
    return item.name.replace(_mark(item.owner), "") if item.owner else item.name


def _mark(owner: str) -> str:
    return f" #{hashlib.sha256(owner.encode()).hexdigest()[:4]}"


async def replaceable(
    db: DatabaseReader, among: Sequence[ItemIdentity], owner: str
) -> list[ItemIdentity]:
    """Those that a file of this owner's may be a version of. No owner means the operators."""
    if owner:
        own = await item_owners.unshared(db, owner)
        return [each for each in among if each.id in own]
    brought = await item_owners.brought(db)
    return [each for each in among if each.id not in brought]


async def check_quota(tx: DatabaseReader, owner: str) -> None:
    """Comes last in the transaction that wrote a player's item, which a refusal takes back."""
    count, size = await item_owners.room_taken(tx, owner)
    if count > MAX_FILES:
        raise UserError("friends.too_many", limit=MAX_FILES)
    if size > MAX_MB * 2**20:
        raise UserError("friends.too_big", limit=MAX_MB)
    if (await item_owners.room_taken(tx, None))[1] > MAX_MB_OF_ALL * 2**20:
        raise UserError("friends.all_full")
