"""The imported files, each version parsed once however many scenes use it."""

import asyncio
import hashlib
import json
import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from cachetools import LRUCache

from ..db import library
from ..db.database import DatabaseReader
from ..db.library import ItemKind, LibraryItem
from ..messages import Language, Text
from ..preset_manager.compiled import CompiledPreset, compile_preset
from ..tavern.cards import CharacterCard, parse_card
from ..tavern.lore.book import Lorebook
from ..tavern.lore.reading import parse_lorebook
from ..tavern.scripts import RegexScript, read_scripts

__all__ = ["BUNDLED", "PRESETS", "Library", "LibraryItem", "bundled_preset"]

PRESETS = Path(__file__).parents[1] / "presets"
BUNDLED = 0  # The id of the bundled preset, which is not in the database.
# By kind, so that none pushes another out. A turn uses any number of regex sets and books.
PARSED_KEPT = {"preset": 64, "card": 64, "lorebook": 1024, "regex": math.inf}

T = TypeVar("T")


class Library:
    """Reads the imported files. `keeping.keep_file` adds them."""

    def __init__(self, db: DatabaseReader) -> None:
        self._db = db
        self._parsed = {kind: LRUCache[object, object](n) for kind, n in PARSED_KEPT.items()}
        self._parsing = asyncio.Lock()

    async def items(self, kind: ItemKind) -> list[LibraryItem]:
        """In the order of their first import. The bundled preset is not among them."""
        return await library.items(self._db, kind)

    async def raw(self, item: LibraryItem) -> Any:
        if item.id == BUNDLED:
            return json.loads(_bundled()[item.version])
        return await asyncio.to_thread(json.loads, await library.body(self._db, item.version))

    async def preset(self, item: LibraryItem) -> CompiledPreset:
        return await self._parse(item, lambda raw: compile_preset(raw, item.name))

    async def card(self, item: LibraryItem) -> CharacterCard:
        return await self._parse(item, parse_card)

    async def lorebook(self, item: LibraryItem) -> Lorebook:
        return await self._parse(item, lambda raw: parse_lorebook(raw, item.name))

    async def scripts(self, item: LibraryItem) -> list[RegexScript]:
        return await self._parse(item, read_scripts)

    async def _parse(self, item: LibraryItem, parse: Callable[[Any], T]) -> T:
        parsed, key = self._parsed[item.kind], (item.name, item.version)
        if key not in parsed:
            async with self._parsing:
                if key not in parsed:
                    parsed[key] = await asyncio.to_thread(parse, await self.raw(item))
        return cast(T, parsed[key])


@cache
def bundled_preset(language: Language) -> LibraryItem:
    name = Text("scene.bundled_preset").render(language)
    return LibraryItem(BUNDLED, "preset", name, version_of(_read_bundled(language)), 0)


@cache
def _bundled() -> dict[str, str]:
    return {version_of(body): body for body in (_read_bundled("zh"), _read_bundled("en"))}


def _read_bundled(language: Language) -> str:
    return (PRESETS / f"default.{language}.json").read_text("utf-8")


def version_of(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()[:16]
