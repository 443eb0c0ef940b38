"""Gather what the narrator is told this turn, and have it assembled."""

import asyncio
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

from ...assembler.blocks import Block
from ...assembler.sources import SourceVersion
from ...db.database import DatabaseReader
from ...errors import UserError
from ...log import logger
from ...messages import Language, Text
from ...preset_manager.draft import PromptDraft
from ...preset_manager.inputs import TurnInputs
from ...preset_manager.speaking import addressed_in
from ...settings import Environment, PromptSettings, Settings
from ...tavern.chance import Chance
from ..agents.agents import Agents
from ..agents.prompts import AssembledPrompt
from ..agents.room import reply_limit, reserved_for_reply
from ..memory.block import RecalledMemory
from ..memory.memory import StoryMemory
from ..ports import ToolPort
from ..reply import escape_markers
from ..story.assets import SceneAssets
from ..story.cast import cast_rule
from ..story.scenes import Scene
from ..story.state import StateMode
from ..story.telling import reply_length, words_used
from ..story.text import for_another_preset
from .lore_room import draft_to_fit, lacks_constant_lore, refusing_plainly, with_lost_lore
from .own_protocol import has_own_protocol
from .plan import TurnPlan
from .protocol import passing_blocks, standing_blocks
from .whispering import whisper_notes, whisper_rule
from .window import HistoryWindow, widened, window_after

MIN_STORY_TOKENS = 1500  # What a preset's own context must leave for lore, history and the input.
RECALL_LAG = 2  # Turns. A window that slides is not worth a second build each turn.


@dataclass(frozen=True)
class NarratorPrompt:
    """The narrator's prompt, ready to send, and what reading the reply will need."""

    draft: PromptDraft
    prompt: AssembledPrompt
    params: dict[str, Any]
    mode: StateMode
    seed: int
    window_start: int


@dataclass(frozen=True)
class StoryPrompter:
    """Builds the narrator's prompt from the scene's files, its history, its state and recall."""

    db: DatabaseReader
    agents: Agents
    memory: StoryMemory
    tools: ToolPort
    env: Environment

    async def prepare(self, plan: TurnPlan) -> NarratorPrompt:
        scene, assets, before, ask = plan.scene, plan.assets, plan.before, plan.ask
        settings, language = self.env.settings.prompt, self.env.language
        same_preset = before.snapshot.digest == assets.digest
        window = await window_after(self.db, scene.id, before, same_preset=same_preset)
        query, move = (ask.query, ask.words) if ask.query else (ask.words, "")
        recall = partial(self.memory.recall, scene, query, payer=plan.job.payer, move=move)
        # A window that has begun to slide may leave its oldest turns in this very turn.
        reach = before.window_start and before.window_start + RECALL_LAG
        recalled = await recall(reach)
        mode, seed, now = _state_mode(settings, assets), secrets.randbits(32), self.env.now()
        kept = before.snapshot if same_preset else for_another_preset(before.snapshot)
        banned = scene.choices.banned_words
        slips = words_used(banned, before.shown)
        standing = [
            *_notes("telling", _telling(self.env.settings, scene, assets), language),
            *_notes("cast", cast_rule(assets.setup, keeps_variables=mode == "inline"), language),
            *standing_blocks(mode, await self.tools.available() if mode != "off" else (), language),
            *_notes("whisper-rule", whisper_rule(scene, len(assets.players), mode), language),
            *_notes("banned-words", _on_words("ban.rule", banned), language),
        ]
        passing = [
            *passing_blocks(before.state, mode, now, language),
            *_notes("banned-words-used", _on_words("ban.slip", slips), language),
            *_notes("whispers", whisper_notes(plan.turn), language),
            *_notes("addressed", _addressed(plan), language),
            *_notes("this-turn", ask.notes, language),
        ]
        in_force = await self.agents.rules_for("narrator", scene.choices.model)
        hosts = await self.agents.limits_for("narrator", scene.choices.model)
        asked = assets.setup.preset.preset.params.max_tokens or 0
        longest = reply_limit(settings, asked, hosts.reply_tokens, settings.reply_floor)
        for_operator = any(plan.job.payer.players.values())
        fit = partial(draft_to_fit, for_operator=for_operator)

        async def build(
            context: int, reply: int, window: HistoryWindow, recalled: RecalledMemory
        ) -> NarratorPrompt:
            moment = TurnInputs(
                input=ask.words,
                now=now,
                chance=Chance.seeded(seed),
                context_tokens=context,
                reply_tokens=reply,
                history=[line for _, line in window.lines],
                earlier=before.lines - len(window.lines),
                greets=False,  # A story that has a greeting has it in its history.
                input_is_stored=ask.are_stored,
                escape_markers=escape_markers,
                variables=kept.variables,
                global_variables=kept.global_variables,
                card_variables=kept.card_variables,
                state=before.state.public.as_macros(),
                macros={"engramSummaries": recalled.text},
                timers=before.snapshot.timers,
                standing=standing,
                passing=[*recalled.blocks, *passing],
            )
            draft = await asyncio.to_thread(fit, assets.setup, moment, in_force)
            prompt = await self.agents.prepare(
                "narrator",
                recalled.once_in(draft.blocks),
                draft.rules,
                model=scene.choices.model,
                chat_id=scene.chat.id,
                origins=_origins(assets),
            )
            prompt = with_lost_lore(prompt, draft)
            params = _params(settings, scene, {**draft.params, "max_tokens": longest})
            return NarratorPrompt(draft, prompt, params, mode, seed, window.first_sent(prompt))

        async def sized(window: HistoryWindow, recalled: RecalledMemory) -> NarratorPrompt:
            *smaller, owners = _sizes(settings, assets)
            for sizes in smaller:
                with suppress(UserError):
                    prepared = await build(*sizes, window, recalled)
                    is_whole = not lacks_constant_lore(prepared.draft)
                    if is_whole and _story_tokens(prepared.prompt) >= MIN_STORY_TOKENS:
                        return prepared
                logger.debug("The preset's own context leaves too little room; using the owner's")
            with refusing_plainly(for_operator=for_operator):
                return await build(*owners, window, recalled)

        prepared = await sized(window, recalled)
        wider = await widened(self.db, scene.id, before, window, prepared.prompt)
        if wider.start < window.start:
            return await sized(wider, await recall(wider.start))
        if not before.window_start - RECALL_LAG <= prepared.window_start <= reach:
            # Recall ends where the history starts, and that has just moved.
            start = prepared.window_start
            recalled = await recall(start)
            if (again := await sized(window, recalled)).window_start >= start:
                return again
            # Beside a large recall the history leaves in a smaller step, and would be sent twice.
            rest = [(depth, line) for depth, line in window.lines if depth >= start]
            return await sized(HistoryWindow(start, rest), recalled)
        return prepared


def _state_mode(settings: PromptSettings, assets: SceneAssets) -> StateMode:
    if settings.state != "auto":
        return settings.state
    if assets.setup.layout != "scene":
        return "off"
    return "own" if has_own_protocol(assets.setup) else "inline"


def _story_tokens(prompt: AssembledPrompt) -> int:
    """The input is not counted against it, or the context would change with its length."""
    placed = prompt.assembly.placed
    return prompt.spare_tokens + sum(p.tokens for p in placed if p.block.source == "input")


def _sizes(owner: PromptSettings, assets: SceneAssets) -> list[tuple[int, int]]:
    """Contexts to try, each with its reply's part: a `tavern` preset's if smaller, the owner's."""
    preset = assets.setup.preset.preset.params
    reply = reserved_for_reply(owner, preset.max_tokens or 0)
    owners = (owner.context_tokens, min(reply, owner.context_tokens // 2))
    # Most presets keep whatever SillyTavern started them with, such as 4,095.
    own = preset.max_context or 0 if assets.setup.layout == "tavern" else 0
    return [(own, reply), owners] if reply < own < owner.context_tokens else [owners]


def _params(owner: PromptSettings, scene: Scene, presets: Mapping[str, float]) -> dict[str, Any]:
    """The chat's temperature comes before the preset's, and the owner's cap before both."""
    own = scene.choices.temperature
    if (temperature := presets.get("temperature") if own is None else own) is None:
        return dict(presets)
    return {**presets, "temperature": min(max(temperature, 0), owner.temperature_cap)}


def _telling(settings: Settings, scene: Scene, assets: SceneAssets) -> list[Text]:
    notes = [Text("narrator.group")] if scene.is_shared else []
    if scene.hides_adult and assets.setup.layout == "scene":
        notes.append(Text("narrator.all_ages"))
    if scene.choices.pov:
        notes.append(Text(f"narrator.pov_{scene.choices.pov}"))
    if length := reply_length(settings, scene):
        notes.append(Text("narrator.length", length=length))
    return notes


def _addressed(plan: TurnPlan) -> list[Text]:
    if not (cast := plan.assets.setup.cast) or plan.turn.revises_id:
        return []
    names = [member.name for member in addressed_in(plan.turn.input or plan.ask.words, cast)]
    return [Text("cast.addressed", names=names)] if names else []


def _on_words(key: str, words: Sequence[str]) -> list[Text]:
    return [Text(key, words=[Text("ban.quoted", word=word) for word in words])] if words else []


def _notes(name: str, notes: Sequence[Text], language: Language) -> list[Block]:
    content = "\n".join(note.render(language) for note in notes)
    return [Block(name, "note", "system", content, required=True)] if notes else []


def _origins(assets: SceneAssets) -> dict[str, SourceVersion]:
    files = {"preset": [assets.preset], "card": assets.cards, "lore": assets.lorebooks}
    return {
        source: SourceVersion(
            datetime.fromtimestamp(max(item.imported_at for item in items), UTC).isoformat(),
            "+".join(item.version for item in items),
        )
        for source, items in files.items()
        if items
    }
