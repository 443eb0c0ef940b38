"""Turn a scene's choices into the files and people that its prompt is built from."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

from pydantic import TypeAdapter

from ...db import library, players, stories
from ...db.database import DatabaseReader
from ...db.library import LibraryItem
from ...db.players import Player
from ...library.library import BUNDLED, Library, bundled_preset
from ...messages import Text, render
from ...preset_manager.inputs import AuthorsNote, PromptSetup
from ...preset_manager.labels import brief
from ...preset_manager.overruled import without_overruled
from ...preset_manager.own_style import with_own_style
from ...preset_manager.selection import EntrySelection
from ...settings import Environment
from ...tavern.cards import CharacterCard
from ...tavern.javascript.ports import JavaScriptEngine
from ..ports import ChatPort
from .cast import with_cast
from .preset_view import PresetView
from .scenes import Scene
from .scripts import SceneScript, running, scripts_of, sets_on
from .sharing import visibility_in
from .telling import own_topics

MAX_NAMED_PLAYERS = 20
PERSONA_TURNS = 20  # In a group, the persona of one who sat out so many gives way to history.

_SELECTION_JSON = TypeAdapter(EntrySelection)


@dataclass(frozen=True)
class SceneAssets:
    """A scene's files, parsed for a prompt, with the library's items that they came from."""

    setup: PromptSetup
    preset: LibraryItem
    cards: list[LibraryItem]
    lorebooks: list[LibraryItem]
    players: list[Player]
    problems: list[Text]
    withheld: list[LibraryItem]  # Chosen, but adult or private, and so not played here.
    scripts: list[SceneScript]  # On or off.
    style: str  # What to call the style in force: its name, else its preset's.

    @cached_property
    def digest(self) -> str:
        """Changes with the preset, style or a switch: the preset's variables then start afresh."""
        selection = _SELECTION_JSON.dump_json(self.setup.selection, exclude_defaults=True)
        compiled = self.setup.preset
        own = compiled.preset.entries[compiled.own_style].content if compiled.own_style else ""
        return hashlib.sha256((self.preset.version + own).encode() + selection).hexdigest()[:12]


@dataclass(frozen=True)
class AssetLoader:
    """Reads from the library what a scene has chosen."""

    db: DatabaseReader
    library: Library
    chat_port: ChatPort
    javascript: JavaScriptEngine
    env: Environment

    async def load(self, scene: Scene, seed: str = "") -> SceneAssets:
        choices, settings, language = scene.choices, self.env.settings.prompt, self.env.language
        chosen = [choices.preset, *choices.cards, *choices.lorebooks]
        items = await library.in_use(self.db, [*chosen, *sets_on(choices.script_switches)])
        visible = await visibility_in(self.db, scene)
        withheld = [item for item in items.values() if not visible.plays(item)]
        played = items.keys() - {item.id for item in withheld}
        preset = items[choices.preset] if choices.preset in played else bundled_preset(language)
        view = await self.view(scene, preset)
        cards = [items[card] for card in choices.cards if card in played]
        books = [items[book] for book in choices.lorebooks if book in played]
        regex_sets = [item for item in items.values() if item.kind == "regex" and item.id in played]
        bot, (people, present) = self.chat_port.persona, await self._players(scene)
        own_character = CharacterCard(name=bot.name, description=bot.description)
        scripted = [*regex_sets, view.item, *cards]
        scripts = await scripts_of(self.library, scripted, choices.script_switches)
        topics = own_topics(self.env.settings, scene)
        setup = PromptSetup(
            preset=view.compiled,
            card=await self.library.card(cards[0]) if cards else own_character,
            selection=without_overruled(view.compiled, view.selection, view.layout, topics),
            layout=view.layout,
            lorebooks=[await self.library.lorebook(book) for book in books],
            lore_switches=choices.lore_switches,
            scripts=running(scripts),
            scripts_are_all=True,
            user=render([player.name for player in people] or Text("scene.you"), language),
            persona="\n".join(
                f"【{player.name}】{player.persona}" if scene.is_shared else player.persona
                for player in present
                if player.persona
            ),
            note=AuthorsNote(choices.note) if choices.note else None,
            language=language,
            include_main=settings.include_main,
            include_guidelines=settings.include_guidelines,
            include_style=settings.include_style,
            prefill=settings.prefill,
            post_processing=None if settings.post_processing else "none",
            seed=seed,
            javascript=self.javascript,
            card_id=cards[0].id if cards else 0,
        )
        if len(cards) > 1:
            parsed = [(item, await self.library.card(item)) for item in cards]
            setup = with_cast(setup, parsed, scripts)
        keys = ["cards.gone"] if set(choices.cards) - items.keys() else []
        if cards:  # The bot does not stand in for one of several.
            keys = ["cast.absent"] if len(cards) < len(choices.cards) else []
        for item in withheld:
            if cards and item.kind == "card":
                continue
            why = "adult" if visible.is_open(item) else "private"
            is_anothers = item.owner and why == "private"
            keys.append("friends.withheld" if is_anothers else f"sharing.{why}_{item.kind}")
        problems = [Text(key, name=bot.name) for key in dict.fromkeys(keys)]
        style = " + ".join(map(brief, view.names_on)) or view.name
        return SceneAssets(
            setup, view.item, cards, books, people, problems, withheld, scripts, style
        )

    async def presets(self) -> list[LibraryItem]:
        """The bundled one first."""
        return [bundled_preset(self.env.language), *await self.library.items("preset")]

    async def preset(self, *wanted: int | None) -> LibraryItem:
        """The first of these ids that still names a preset, else the bundled one."""
        presets = {item.id: item for item in await self.presets()}
        return next(presets[key] for key in (*wanted, BUNDLED) if key in presets)

    async def view(self, scene: Scene, item: LibraryItem) -> PresetView:
        tuning, chosen = scene.choices.tuning(item.id), scene.choices.preset
        stands_in = item.id == BUNDLED and chosen != BUNDLED and await self.preset(chosen) == item
        compiled, selection = with_own_style(
            await self.library.preset(item),
            replace(tuning.selection, hide_adult=scene.hides_adult),
            scene.choices.own_style,
        )
        return PresetView(
            item=item,
            compiled=compiled,
            selection=selection,
            layout=tuning.layout or self.env.settings.prompt.layout,
            is_active=item.id == chosen or stands_in,
        )

    async def _players(self, scene: Scene) -> tuple[list[Player], list[Player]]:
        """In joining order, and in a crowd those who played last; then those who still play."""
        seats = await players.seats(self.db, scene.id)
        latest = sorted(seats, key=lambda seat: -seat.active_at)[:MAX_NAMED_PLAYERS]
        seats = [seat for seat in seats if seat in latest]
        is_crowd = len(seats) > 1
        since = await stories.time_turns_ago(self.db, scene.id, PERSONA_TURNS) if is_crowd else 0
        return [s.player for s in seats], [s.player for s in seats if s.active_at >= since]
