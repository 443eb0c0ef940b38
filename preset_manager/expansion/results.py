"""What the expansion stage hands to the two layouts. All its text is final."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ...assembler.blocks import Reason, Role
from ...messages import Text
from ...tavern.examples import ExampleTurn
from ...tavern.lore.activation import Timers
from ...tavern.lore.book import LoreEntry
from ...tavern.preset import PresetEntry
from ..inputs import AuthorsNote, CardVariables, HistoryLine


@dataclass(slots=True)  # Not frozen, like `Block`: a turn makes hundreds.
class ExpandedEntry:
    """An enabled entry and its text.

    `main` and `jailbreak` hold the card's override, if it applies. The six card and lore markers
    hold their text from `ExpandedTurn.markers`. A global variable's name starts with `$`.
    """

    entry: PresetEntry
    text: str
    sets: Mapping[str, str] = field(default_factory=dict)  # The text that it set or added.
    reads: frozenset[str] = frozenset()
    changing: bool = False  # It prints chance, time or the chat, also by way of a variable.


@dataclass(frozen=True)
class ExpandedFields:
    """The card's fields and the persona, without the preset's formats."""

    description: str = ""
    personality: str = ""
    scenario: str = ""
    persona: str = ""
    examples: str = ""  # Whole, with its `<START>` lines.
    system_prompt: str = ""  # Empty where it took the place of `main`.
    post_history_instructions: str = ""  # Scene layout only; `{{original}}` is empty in it.


@dataclass(frozen=True)
class ExpandedLore:
    """An active lore entry and its text."""

    entry: LoreEntry
    text: str
    constant: bool  # Active on every turn, with the same text.


class LostLore(NamedTuple):
    """An entry that was called for, and left out for want of room."""

    entry: LoreEntry
    tokens: int
    reason: Reason


@dataclass(frozen=True)
class TurnLore:
    """What the lore of one turn comes to."""

    entries: Sequence[
        ExpandedLore
    ]  # In output order, less those that went into an outlet or field.
    fields: Mapping[str, str]  # The card's, as the entries' decorators leave them.
    timers: Timers
    lost: Sequence[LostLore] = ()
    keyed_tokens: int = 0  # Of the entries that are sent and not constant.
    changing_fields: frozenset[str] = frozenset()  # Those joined by lore that is not constant.


@dataclass(frozen=True)
class DepthInjection:
    """Text for a depth of the history. It joins the preset's own injections of order 100."""

    source: Literal["card", "lore"]
    text: str
    depth: int
    role: Role


@dataclass(frozen=True)
class ExpandedTurn:
    """All the text of one turn's prompt, ready for a layout to arrange.

    In the scene layout, lore is in `lore` only: not in the markers, note or other fields.
    """

    prompts: Sequence[ExpandedEntry]  # In the preset's order, with markers and injected entries.
    markers: Mapping[str, str]  # The six by identifier, formatted, in the order they are appended.
    fields: ExpandedFields
    lore: Sequence[ExpandedLore]  # In output order, less empty entries and those for an outlet.
    injections: Sequence[DepthInjection]  # The card's depth prompt, then lore. The note goes first.
    note: AuthorsNote | None  # If due and not empty; with the lore that goes around it.
    examples: Sequence[Sequence[ExampleTurn]]  # Blocks, those from lore included.
    example_heading: str
    new_chat: str
    # Oldest first, ending with the input, if any. Some may be empty.
    history: Sequence[HistoryLine]
    stored: Sequence[HistoryLine]  # The same messages before prompt-only scripts.
    input: str  # As it is stored.
    variables: Mapping[str, str]
    global_variables: Mapping[str, str]
    card_variables: CardVariables
    timers: Timers
    problems: Sequence[Text]
    lost_lore: Sequence[LostLore] = ()
    keyed_lore_tokens: int = 0
    changing_fields: frozenset[str] = frozenset()  # The card's that may differ on the next turn.
    example_speakers: Mapping[int, str] = field(default_factory=dict)  # In a cast, by block.
