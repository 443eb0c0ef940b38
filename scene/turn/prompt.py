"""Gather what the narrator is told this turn, and have it assembled."""

import asyncio
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from ...assembler.blocks import Block
from ...assembler.sources import SourceVersion
from ...errors import UserError
from ...library.library import LibraryItem
from ...log import logger
from ...messages import Text
from ...preset_manager.draft import PromptDraft, draft_prompt
from ...preset_manager.inputs import TurnInputs
from ...tavern.chance import Chance
from ..agents import AssembledPrompt
from ..memory.block import RecalledMemory
from ..reply import escape_markers
from ..story.assets import SceneAssets
from ..story.scenes import Scene
from ..story.state import StateMode
from ..story.turns import Turn, TurnSnapshot
from .protocol import passing_blocks, standing_blocks
from .window import HistoryWindow, widened, window_after

if TYPE_CHECKING:
    from ..services import Services

MIN_STORY_TOKENS = 1500  # What a preset's own context must leave for lore, history and the input.
RECALL_LAG = 2  # Turns. A window that slides is not worth a second build each turn.


@dataclass(frozen=True)
class NarratorInput:
    """What the narrator is to answer."""

    words: str
    are_stored: bool = False  # They have been through the preset's scripts, or are our own.
    query: str = ""  # What to recall by, if not the words.
    notes: Sequence[Text] = ()  # For this call only.


@dataclass(frozen=True)
class StoryRequest:
    draft: PromptDraft
    prompt: AssembledPrompt
    params: dict[str, Any]
    mode: StateMode
    seed: int
    window_start: int


async def prepare(
    services: "Services", scene: Scene, cast: SceneAssets, before: Turn, ask: NarratorInput
) -> StoryRequest:
    same_preset = before.details.digest == cast.digest
    window = await window_after(services.db, scene.id, before, same_preset=same_preset)
    recall = partial(services.memory.recall, scene, ask.query or ask.words)
    # A window that has begun to slide may leave its oldest turns in this very turn.
    reach = before.window_start and before.window_start + RECALL_LAG
    recalled = await recall(reach)
    mode, seed, now = state_mode(services, cast), secrets.randbits(32), services.now()
    kept = before.details if same_preset else TurnSnapshot()
    standing = [
        *_notes("telling", _telling(services, scene), services),
        *standing_blocks(
            mode, await services.tools.available() if mode != "off" else (), services.language
        ),
    ]
    passing = [
        *passing_blocks(before.state, mode, now, services.language),
        *_notes("this-turn", ask.notes, services),
    ]

    async def build(
        context: int, reply: int, window: HistoryWindow, recalled: RecalledMemory
    ) -> StoryRequest:
        moment = TurnInputs(
            input=ask.words,
            now=now,
            chance=Chance.seeded(seed),
            context_tokens=context,
            reply_tokens=reply,
            history=[line for _, line in window.lines],
            earlier=before.lines - len(window.lines),
            input_is_stored=ask.are_stored,
            escape_markers=escape_markers,
            variables=kept.variables,
            global_variables=kept.global_variables,
            state=before.state.as_macros(),
            macros={"engramSummaries": recalled.text},
            timers=before.details.timers,
            standing=standing,
            passing=[*recalled.blocks, *passing],
        )
        draft = await asyncio.to_thread(draft_prompt, cast.setup, moment)
        prompt = await services.agents.prepare(
            "narrator",
            recalled.once_in(draft.blocks),
            draft.rules,
            model=scene.choices.model,
            chat_id=scene.chat_id,
            origins=_origins(cast),
        )
        params = _capped(services, draft.params, prompt.rules.reply_tokens)
        return StoryRequest(draft, prompt, params, mode, seed, window.first_sent(prompt))

    async def sized(window: HistoryWindow, recalled: RecalledMemory) -> StoryRequest:
        *smaller, owners = _sizes(services, cast)
        for sizes in smaller:
            with suppress(UserError):
                prepared = await build(*sizes, window, recalled)
                if _story_tokens(prepared.prompt) >= MIN_STORY_TOKENS:
                    return prepared
            logger.debug("The preset's own context leaves too little room; using the owner's")
        return await build(*owners, window, recalled)

    prepared = await sized(window, recalled)
    wider = await widened(services.db, scene.id, before, window, prepared.prompt)
    if wider.start < window.start:
        return await sized(wider, await recall(wider.start))
    if not before.window_start - RECALL_LAG <= prepared.window_start <= reach:
        # Recall ends where the history starts, and that has just moved.
        again = await sized(window, await recall(prepared.window_start))
        if again.window_start >= prepared.window_start:
            return again
    return prepared


def state_mode(services: "Services", cast: SceneAssets) -> StateMode:
    mode = services.settings.prompt.state
    if mode != "auto":
        return mode
    return "inline" if cast.setup.layout == "scene" else "off"


def reply_length(services: "Services", scene: Scene) -> int:
    """0 leaves it to the preset."""
    default = services.settings.play.group_length if scene.is_group else 0
    return default if scene.choices.length is None else scene.choices.length


def _story_tokens(prompt: AssembledPrompt) -> int:
    """The input is not counted against it, or the context would change with its length."""
    placed = prompt.assembly.placed
    return prompt.spare_tokens + sum(p.tokens for p in placed if p.block.source == "input")


def _sizes(services: "Services", cast: SceneAssets) -> list[tuple[int, int]]:
    """The context and reply sizes to try: the preset's context if smaller, then the owner's."""
    owner, preset = services.settings.prompt, cast.setup.preset.preset.params
    reply = min(max(preset.max_tokens or 0, owner.reply_floor), owner.reply_cap)
    own = [size for size in [preset.max_context or 0] if reply < size < owner.context_tokens]
    return [(size, reply) for size in own] + [
        (owner.context_tokens, min(reply, owner.context_tokens // 2))
    ]


def _capped(services: "Services", params: Any, reply_tokens: int) -> dict[str, Any]:
    capped = {**params, "max_tokens": reply_tokens}
    if "temperature" in capped:
        cap = services.settings.prompt.temperature_cap
        capped["temperature"] = min(max(capped["temperature"], 0), cap)
    return capped


def _telling(services: "Services", scene: Scene) -> list[Text]:
    notes = [Text("narrator.group")] if scene.is_shared else []
    if scene.choices.pov:
        notes.append(Text(f"narrator.pov_{scene.choices.pov}"))
    if length := reply_length(services, scene):
        notes.append(Text("narrator.length", length=length))
    return notes


def _notes(name: str, notes: Sequence[Text], services: "Services") -> list[Block]:
    content = "\n".join(note.render(services.language) for note in notes)
    return [Block(name, "note", "system", content, required=True)] if notes else []


def _origins(cast: SceneAssets) -> dict[str, SourceVersion]:
    files: dict[str, list[LibraryItem]] = {
        "preset": [cast.preset],
        "card": [cast.card] if cast.card else [],
        "lore": cast.lorebooks,
    }
    return {
        source: SourceVersion(
            datetime.fromtimestamp(max(item.imported_at for item in items), UTC).isoformat(),
            "+".join(item.version for item in items),
        )
        for source, items in files.items()
        if items
    }
