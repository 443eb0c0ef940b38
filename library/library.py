"""The imported files, each version parsed once however many scenes use it."""

import asyncio
import hashlib
import json
from collections.abc import Callable
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from cachetools import LRUCache

from ..db import library
from ..db.database import Database
from ..db.library import ItemKind, LibraryItem
from ..messages import Language, Text
from ..preset_manager.compiled import CompiledPreset, compile_preset
from ..tavern.cards import CharacterCard, parse_card
from ..tavern.lore.book import Lorebook
from ..tavern.lore.reading import parse_lorebook
from ..tavern.scripts import RegexScript, read_scripts

__all__ = ["BUNDLED", "PRESETS", "ItemKind", "Library", "LibraryItem", "bundled_preset"]

PRESETS = Path(__file__).parents[1] / "presets"
BUNDLED = 0  # The id of the bundled preset, which is not in the database.
PARSED_KEPT = 64

T = TypeVar("T")


class Library:
    def __init__(self, db: Database, clock: Callable[[], datetime]) -> None:
        self._db = db
        self._clock = clock
        self._parsed: LRUCache[tuple[ItemKind, str, str], object] = LRUCache(PARSED_KEPT)
        self._parsing = asyncio.Lock()

    async def put(self, kind: ItemKind, name: str, raw: object) -> LibraryItem:
        """Keep a file's JSON. An item of that kind and name is updated, and keeps its id."""
        body = await asyncio.to_thread(json.dumps, raw, ensure_ascii=False, separators=(",", ":"))
        async with self._db.transaction() as tx:
            return await library.put(tx, kind, name, _hash(body), body, self._clock().timestamp())

    async def items(self, kind: ItemKind) -> list[LibraryItem]:
        """In the order of their first import. The bundled preset is not among them."""
        return await library.items(self._db, kind)

    async def remove(self, item: LibraryItem) -> None:
        async with self._db.transaction() as tx:
            await library.remove(tx, item.id)

    async def raw(self, item: LibraryItem) -> Any:
        is_bundled = item.id == BUNDLED
        body = (
            _bundled()[item.version] if is_bundled else await library.body(self._db, item.version)
        )
        return await asyncio.to_thread(json.loads, body)

    async def preset(self, item: LibraryItem) -> CompiledPreset:
        return await self._parse(item, lambda raw: compile_preset(raw, item.name))

    async def card(self, item: LibraryItem) -> CharacterCard:
        return await self._parse(item, parse_card)

    async def lorebook(self, item: LibraryItem) -> Lorebook:
        return await self._parse(item, lambda raw: parse_lorebook(raw, item.name))

    async def scripts(self, item: LibraryItem) -> list[RegexScript]:
        return await self._parse(item, read_scripts)

    async def _parse(self, item: LibraryItem, parse: Callable[[Any], T]) -> T:
        key = (item.kind, item.name, item.version)
        if key not in self._parsed:
            async with self._parsing:
                if key not in self._parsed:
                    self._parsed[key] = await asyncio.to_thread(parse, await self.raw(item))
        return cast(T, self._parsed[key])


@cache
def bundled_preset(language: Language) -> LibraryItem:
    name = Text("scene.bundled_preset").render(language)
    return LibraryItem(BUNDLED, "preset", name, _hash(_read_bundled(language)), 0)


@cache
def _bundled() -> dict[str, str]:
    return {_hash(body): body for body in (_read_bundled("zh"), _read_bundled("en"))}


def _read_bundled(language: Language) -> str:
    return (PRESETS / f"default.{language}.json").read_text("utf-8")


def _hash(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()[:16]
