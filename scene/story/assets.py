"""Turn a scene's choices into the files and people that its prompt is built from."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from ...db import library, players
from ...db.players import Player
from ...library.library import LibraryItem, bundled_preset
from ...messages import Text, render
from ...preset_manager.inputs import AuthorsNote, PromptSetup
from ...preset_manager.selection import EntrySelection
from ...tavern.cards import CharacterCard
from .scenes import Scene

if TYPE_CHECKING:
    from ..services import Services

MAX_NAMED_PLAYERS = 20


@dataclass(frozen=True)
class SceneAssets:
    setup: PromptSetup
    preset: LibraryItem
    card: LibraryItem | None
    lorebooks: list[LibraryItem]
    players: list[Player]

    @property
    def versions(self) -> list[str]:
        return [item.version for item in (self.preset, self.card, *self.lorebooks) if item]

    @cached_property
    def digest(self) -> str:
        """Changes with the preset, style or a switch: macro variables then start afresh."""
        chosen = (
            self.preset.version
            + TypeAdapter(EntrySelection)
            .dump_json(self.setup.selection, exclude_defaults=True)
            .decode()
        )
        return hashlib.sha256(chosen.encode()).hexdigest()[:12]


async def cast_of(services: "Services", scene: Scene, seed: str = "") -> SceneAssets:
    choices, settings, shelf = scene.choices, services.settings.prompt, services.shelf
    language, bot = services.language, services.host.persona
    items = await library.in_use(
        services.db, [choices.preset, choices.card or 0, *choices.lorebooks]
    )
    preset = items.get(choices.preset) or bundled_preset(language)
    card = items.get(choices.card or 0)
    books = [items[book] for book in choices.lorebooks if book in items]
    regex_sets = [await shelf.scripts(item) for item in items.values() if item.kind == "regex"]
    people = await _players(services, scene)
    chosen = choices.of(preset.id)
    setup = PromptSetup(
        preset=await shelf.preset(preset),
        card=await shelf.card(card)
        if card
        else CharacterCard(name=bot.name, description=bot.description),
        selection=replace(chosen.selection, hide_adult=scene.hides_adult),
        layout=chosen.layout or settings.layout,
        lorebooks=[await shelf.lorebook(book) for book in books],
        lore_switches=choices.lore_switches,
        scripts=[script for scripts in regex_sets for script in scripts],
        user=render([player.name for player in people] or Text("scene.you"), language),
        persona="\n".join(
            f"【{player.name}】{player.persona}" if scene.is_shared else player.persona
            for player in people
            if player.persona
        ),
        note=AuthorsNote(choices.note) if choices.note else None,
        language=language,
        include_main=settings.include_main,
        include_guidelines=settings.include_guidelines,
        include_style=settings.include_style,
        prefill=settings.prefill,
        seed=seed,
    )
    return SceneAssets(setup, preset, card, books, people)


async def _players(services: "Services", scene: Scene) -> list[Player]:
    """In joining order. In a crowd, those who played last."""
    seats = await players.seats(services.db, scene.id)
    latest = sorted(seats, key=lambda seat: -seat.active_at)[:MAX_NAMED_PLAYERS]
    return [seat.player for seat in seats if seat in latest]
