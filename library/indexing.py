"""Work out once what would else need a file's text: a preset's names, a card's fingerprint."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from ..db import library, preset_names
from ..db.database import Database
from ..db.library import LibraryItem
from ..db.preset_names import StyleName
from ..errors import UserError
from ..log import logger
from ..preset_manager.compiled import CompiledPreset
from ..tavern.preset import PresetEntry
from .fingerprints import fingerprint
from .library import Library

PAUSE_SECONDS = 60


def style_names(compiled: CompiledPreset, styles: Iterable[PresetEntry]) -> list[StyleName]:
    return [
        StyleName(s.identifier, s.name, compiled.name_of(s), s.identifier in compiled.adult)
        for s in styles
    ]


async def index_preset(db: Database, shelf: Library, item: LibraryItem) -> None:
    with suppress(UserError):  # It was deleted meanwhile, or the disk is full: `catch_up` follows.
        compiled = await shelf.preset(item)
        words = [word for e in compiled.preset.entries.values() for word in (e.identifier, e.name)]
        styles = style_names(compiled, compiled.styles)
        async with db.transaction() as tx:
            await preset_names.put(tx, item.version, styles, words)


async def catch_up(db: Database) -> None:
    """Do what format 4 or a kill left undone, and drop the texts that were kept only for that."""
    for card in await library.tombstones_with_text(db):
        raw = await Library(db).raw(LibraryItem(card.id, "card", card.name, card.version, 0))
        made = await asyncio.to_thread(fingerprint, "card", raw)
        async with db.transaction() as tx:
            await library.fill_fingerprint(tx, card.id, made.as_stored())
    if await library.has_unused_versions(db):
        async with db.transaction() as tx:
            await library.drop_unused_versions(tx)
    for item in (await library.in_use(db, await preset_names.unindexed(db))).values():
        await index_preset(db, Library(db), item)  # Not the shared one: play keeps what it parsed.


async def _read_ahead(db: Database) -> None:
    """These are remembered, so the first command after a start is as quick as the next."""
    await preset_names.styles(db)
    await library.open_to(db, "")
    for kind in ("preset", "card"):
        for item in await library.items(db, kind):
            _ = item.folded_name


async def keep_up(db: Database) -> None:
    while True:
        try:
            await catch_up(db)
            await _read_ahead(db)
        except Exception:
            logger.exception("The library could not be indexed")
        await asyncio.sleep(PAUSE_SECONDS)
