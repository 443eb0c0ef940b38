"""Put an imported file in the library. It replaces an item only as that item's new version."""

import asyncio
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import cast

from ..db import library
from ..db.database import Database, DatabaseReader
from ..db.library import ItemIdentity, ItemKind, LibraryItem
from ..messages import Text
from ..preset_manager.updates import kinship
from ..unicode import folded
from .fingerprints import Fingerprint, fingerprint, likeness
from .importing.recognition import MAX_NAME, RecognisedFile
from .library import version_of

LABEL_CHARS = 20
SAME_FILE_BONUS = 0.1  # It decides between items of which the file could be a version.


@dataclass(frozen=True)
class KeptFile:
    """What an import did to the library."""

    item: LibraryItem
    previous: LibraryItem | None  # The item as it was, if the file replaced it.
    namesake: LibraryItem | None  # The other item that has the wanted name, if both were kept.
    is_restored: bool  # A deleted card came back, with its id.

    @property
    def remarks(self) -> list[Text]:
        if self.namesake:
            return [Text("importing.both_kept", other=self.namesake.name, name=self.item.name)]
        return [Text("importing.restored")] if self.is_restored else []


async def keep_file(db: Database, found: RecognisedFile, importer: str, at: float) -> KeptFile:
    """Keep a preset, card, lorebook or regex set."""
    kind = cast(ItemKind, found.kind)
    body = await asyncio.to_thread(json.dumps, found.raw, ensure_ascii=False, separators=(",", ":"))
    version = await asyncio.to_thread(version_of, body)
    new = await asyncio.to_thread(fingerprint, kind, found.raw)
    await _fill_fingerprints(db, await _of_its_name(db, found))
    async with db.transaction() as tx:  # Judged in here, as another import may have come between.
        rivals = await _of_its_name(tx, found)
        olds = _parsed(await library.fingerprints(tx, [rival.id for rival in rivals]))
        ranked = [
            (share + SAME_FILE_BONUS * (rival.source == found.source), bool(rival.name), rival.id)
            for rival in rivals
            if rival.id in olds
            and (share := 2 if rival.version == version else likeness(olds[rival.id], new))
        ]
        own_id = max(ranked)[-1] if ranked else None
        items = await library.items(tx, kind)
        previous = next((item for item in items if item.id == own_id), None)
        taken = {} if previous else {folded(item.name): item for item in items}
        creators = [folded(old.creator) for old in olds.values()]
        labels = [found.title[MAX_NAME:], new.creator * (folded(new.creator) not in creators)]
        labels += [found.source] * (folded(found.source) != folded(found.title))
        name = previous.name if previous else free_name(found.name, labels, taken)
        identity = ItemIdentity(own_id or 0, kind, found.title, found.source, version, name)
        item = await library.put(tx, identity, new.as_stored(), body, importer, at)
    return KeptFile(item, previous, taken.get(folded(found.name)), bool(own_id and not previous))


def free_name(name: str, labels: Iterable[str], taken: Iterable[str]) -> str:
    """The name; if that is taken, with the first label that helps, else with a number."""
    used = set(map(folded, taken))
    ends = (f" ({label[:LABEL_CHARS]})" for label in chain(labels, map(str, count(2))) if label)
    names = chain([name], (name[: MAX_NAME - len(end)] + end for end in ends))
    return next(name for name in names if folded(name) not in used)


async def earlier_presets(db: DatabaseReader, item: LibraryItem) -> list[tuple[float, LibraryItem]]:
    """The presets imported before this one of which it looks like a new version, with its share."""
    presets = [each for each in await library.identities(db, "preset") if each.id <= item.id]
    stored = await library.fingerprints(db, [each.id for each in presets])
    known = await asyncio.to_thread(_parsed, stored | await _fill_fingerprints(db, presets))
    own = known[item.id].identifiers if item.id in known else []
    return [
        (share, other)
        for other in await library.items(db, "preset")
        if other.id < item.id and (share := kinship(known[other.id].identifiers, own))
    ]


async def _of_its_name(db: DatabaseReader, found: RecognisedFile) -> list[ItemIdentity]:
    title, cut = folded(found.title), folded(found.name)  # Format 4 knew only the cut name.
    return [
        each
        for each in await library.identities(db, cast(ItemKind, found.kind))
        if folded(each.title) in (title, cut) or folded(each.name) == title
    ]


async def _fill_fingerprints(db: DatabaseReader, wanted: Sequence[ItemIdentity]) -> dict[int, str]:
    """Make those that are missing since format 4, and store them if `db` can write."""
    made = {}
    for each in wanted:
        if each.lacks_fingerprint:
            raw = await asyncio.to_thread(json.loads, await library.body(db, each.version))
            made[each.id] = (await asyncio.to_thread(fingerprint, each.kind, raw)).as_stored()
    if made and isinstance(db, Database):
        async with db.transaction() as tx:
            await library.fill_fingerprints(tx, made)
    return made


def _parsed(stored: dict[int, str]) -> dict[int, Fingerprint]:
    return {key: Fingerprint.model_validate_json(text) for key, text in stored.items()}
