"""What a preset sends with a chat's choices, found by a trial build with no card and no story."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ..assembler.tokens import estimate
from ..tavern.cards import CharacterCard
from ..tavern.chance import Chance
from ..tavern.preset import PresetEntry
from .compiled import CompiledPreset
from .expansion import expand
from .expansion.results import ExpandedTurn
from .inputs import PromptSetup, TurnInputs
from .scene_layout import base_blocks, sort_into_parts
from .selection import EntrySelection, Layout
from .structure.tags import without_tags

_ROOM = 10**7  # Tokens: the trial has no budget.


@dataclass(frozen=True)
class PresetSurvey:
    """What a preset costs each turn, and which entries the layout skips or changes."""

    tokens: int  # Each turn, before the card, the lore and the history.
    # Switched on and with text, but skipped by the `scene` layout.
    left_out: tuple[PresetEntry, ...]
    left_out_tokens: int
    # Sent with a new text each turn, which spoils a provider's cache.
    changing: tuple[PresetEntry, ...]
    reshaped: bool  # It speaks in other roles or inside the history, which `scene` flattens.


def trial(setup: PromptSetup) -> ExpandedTurn:
    return expand(setup, TurnInputs(".", datetime.fromtimestamp(0, UTC), Chance.first(), _ROOM, 1))


def survey(compiled: CompiledPreset, selection: EntrySelection, layout: Layout) -> PresetSurvey:
    setup = PromptSetup(compiled, CharacterCard(), selection, layout)
    expanded = trial(setup)
    prompts = [prompt for prompt in expanded.prompts if not prompt.entry.marker]
    if layout == "tavern":
        sent = [(prompt.entry, prompt.text) for prompt in prompts if not prompt.entry.lost]
        skipped, base, uncached = [], 0, set()
    else:
        pieces = sort_into_parts(setup, expanded)
        sent = [(piece.entry, piece.text) for piece in pieces if piece.part != "skipped"]
        uncached = {p.entry.identifier for p in pieces if p.part == "closing"}
        skipped = [p for p in pieces if p.part == "skipped" and without_tags(p.text)]
        base = sum(estimate(block.content) for block in base_blocks(setup, expanded))
    printing = {entry.identifier: entry for entry, text in sent if without_tags(text)}
    cached = printing.keys() - uncached
    return PresetSurvey(
        tokens=base + sum(estimate(text) for _, text in sent),
        left_out=tuple(piece.entry for piece in skipped),
        left_out_tokens=sum(estimate(piece.text) for piece in skipped),
        changing=tuple(p.entry for p in prompts if p.changing and p.entry.identifier in cached),
        reshaped=any(entry.role != "system" or entry.injected for entry in printing.values()),
    )
