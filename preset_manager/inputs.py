"""What a prompt is built from: a scene's lasting setup, and one turn's inputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from pydantic import JsonValue

from ..assembler.blocks import Block, PostProcessing, Role
from ..messages import Language
from ..tavern.cards import CharacterCard
from ..tavern.chance import Chance
from ..tavern.helper_scripts import uses_mvu
from ..tavern.javascript.ports import JavaScriptEngine
from ..tavern.lore.activation import Timers
from ..tavern.lore.book import Lorebook, LoreDialect
from ..tavern.lore.dialects import read_in
from ..tavern.mvu import VariableTree
from ..tavern.scripts import RegexScript
from .compiled import CompiledPreset
from .selection import EntrySelection, Layout

NOTE_AFTER_MAIN, NOTE_IN_CHAT, NOTE_BEFORE_MAIN = 0, 1, 2  # As SillyTavern numbers the positions.
OF_A_CARD = "@card:"  # Stored: it starts the name of a macro variable that is one card's own.


def prefix_of(card: int) -> str:
    return f"{OF_A_CARD}{card}/"


@dataclass(frozen=True)
class HistoryLine:
    """One message of the chat, as stored. The role `system` is a narrator's line."""

    role: Role
    content: str


@dataclass(frozen=True)
class AuthorsNote:
    """SillyTavern's author's note: a text, where it is inserted, and how often."""

    content: str
    depth: int = 4
    role: Role = "system"
    position: int = NOTE_IN_CHAT
    interval: int = 1


@dataclass(frozen=True)
class CardVariables:
    """What a scripted card keeps with each reply. Stored as JSON: never rename a field."""

    tree: VariableTree | None = None  # MVU's.
    others: Mapping[str, JsonValue] = field(default_factory=dict)  # Set by templates.
    # The rest is for a story that has had several cards.
    holder: int | None = None  # The card that has the two above; 0 while a cast plays.
    cast: Mapping[int, "CardVariables"] = field(default_factory=dict)  # The other cards', by id.
    name: str = ""  # Of one of those, unless it has left.

    @property
    def present(self) -> dict[int, "CardVariables"]:
        return {card: own for card, own in self.cast.items() if own.name}

    def of(self, card: int) -> "CardVariables":
        return self.cast.get(card) or CardVariables()

    def as_json(self) -> dict[str, JsonValue]:
        """As macros and templates read them."""
        return {**self.others, **({"stat_data": self.tree.values} if self.tree else {})}


@dataclass(frozen=True)
class CastMember:
    """One of several cards in a scene."""

    name: str  # Its label in a reply.
    setup: "PromptSetup"  # With its own card, books and scripts alone.

    @property
    def id(self) -> int:
        return self.setup.card_id

    @property
    def names(self) -> list[str]:
        card = self.setup.card
        return [name for name in (self.name, card.name, card.nickname) if name]


@dataclass(frozen=True)
class PromptSetup:
    """The preset, card, lore and choices from which a scene's prompts are built."""

    preset: CompiledPreset
    card: CharacterCard
    selection: EntrySelection = field(default_factory=EntrySelection)
    layout: Layout = "scene"
    lorebooks: Sequence[Lorebook] = ()
    lore_switches: Mapping[str, bool] = field(default_factory=dict)  # By `LoreEntry.key`.
    scripts: Sequence[RegexScript] = ()  # Global ones; the preset and the card bring their own.
    scripts_are_all: bool = False  # Theirs are among `scripts` already, as a chat switched them.
    user: str = "User"
    persona: str = ""
    note: AuthorsNote | None = None
    language: Language = "zh"
    include_main: bool = True
    include_guidelines: bool = True
    include_style: bool = True
    extension_scripts: bool = True
    prefill: bool = True  # If false, a request never ends with an assistant message.
    post_processing: PostProcessing | None = "none"  # None is the preset's own, else "semi".
    rearranges: bool = True  # The `scene` layout moves entries for the cache once a story is long.
    in_play: bool = True  # False for a recorded case. docs/compatibility.md lists what differs.
    seed: str = ""  # The same for a whole story, so that `{{pick}}` keeps its choice.
    javascript: JavaScriptEngine | None = None
    card_id: int = 0  # In the library.
    cast: Sequence[CastMember] = ()  # Two or more, or none. With them, `card` stands for all.
    lore_share: float = 1  # Of the lore budget, which a cast divides.

    @property
    def cards(self) -> list[CharacterCard]:
        return [member.setup.card for member in self.cast] or [self.card]

    @property
    def all_books(self) -> list[Lorebook]:
        return [*(book for member in self.cast for book in member.setup.books), *self.books]

    @property
    def any_uses_mvu(self) -> bool:
        return self.uses_mvu or any(member.setup.uses_mvu for member in self.cast)

    @property
    def char(self) -> str:
        """What `{{char}}` prints. SillyTavern knows no nickname."""
        return (self.layout == "scene" and self.card.nickname) or self.card.name

    @property
    def all_scripts(self) -> Sequence[RegexScript]:
        """In the order in which they run."""
        if self.scripts_are_all:
            return self.scripts
        preset = self.preset.preset
        extension = preset.extension_scripts if self.extension_scripts else ()
        return [*self.scripts, *preset.scripts, *extension, *self.card.scripts]

    @cached_property
    def books(self) -> list[Lorebook]:
        """As the layout and the card's extensions read them."""
        dialect = LoreDialect(v3=self.layout == "scene", templates=self.in_play, mvu=self.uses_mvu)
        return [read_in(book, dialect) for book in (self.card.book, *self.lorebooks) if book]

    @cached_property
    def uses_mvu(self) -> bool:
        books = [book for book in (self.card.book, *self.lorebooks) if book]
        card = self.card
        return self.in_play and uses_mvu(card.helper_scripts, books, card.greetings)


@dataclass(frozen=True)
class TurnInputs:
    """What a prompt needs that differs from turn to turn."""

    input: str
    now: datetime
    chance: Chance
    context_tokens: int
    reply_tokens: int
    history: Sequence[HistoryLine] = ()
    earlier: int = 0  # How many messages of the story stand before `history`.
    greets: bool = True  # With no history, the card's greeting is taken for the first message.
    input_is_stored: bool = False  # On a retry, the input has been through its scripts already.
    # For the input as it is stored: a script, or a name for {{user}}, can put a marker together.
    escape_markers: Callable[[str], str] = str
    variables: Mapping[str, str] = field(default_factory=dict)
    global_variables: Mapping[str, str] = field(default_factory=dict)
    card_variables: CardVariables = field(default_factory=CardVariables)
    state: Mapping[str, str] = field(default_factory=dict)  # Outside text that `getvar` can read.
    macros: Mapping[str, str] = field(default_factory=dict)  # Outside text, as `engramSummaries`.
    timers: Timers = field(default_factory=dict)
    lore_excess: int = 0  # The tokens of lore that must go for the prompt to fit.
    standing: Sequence[Block] = ()  # Added on every turn: the state protocol, the length.
    passing: Sequence[Block] = ()  # For this turn only: state, recalled memory, a hint.
