"""A lorebook and its entries, whatever format they came in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

from ..lenient import Role
from .keys import KeywordFinder, LoreKeyword

LORE_TEXTS_KEPT = 16
MAX_SCAN_DEPTH = 1000

# The texts that an entry may scan beside the chat, and the setting that asks for each.
SCANNABLE = {
    "persona": "matchPersonaDescription",
    "description": "matchCharacterDescription",
    "personality": "matchCharacterPersonality",
    "depth_prompt": "matchCharacterDepthPrompt",
    "scenario": "matchScenario",
    "creator_notes": "matchCreatorNotes",
}


class LorePosition(IntEnum):
    """Where a lore entry goes in the prompt, as SillyTavern numbers it."""

    BEFORE = 0
    AFTER = 1
    ABOVE_NOTE = 2
    BELOW_NOTE = 3
    AT_DEPTH = 4
    BEFORE_EXAMPLES = 5
    AFTER_EXAMPLES = 6
    OUTLET = 7


class SecondaryKeyLogic(IntEnum):
    """How many of the secondary keys must be found."""

    ANY = 0
    NOT_ALL = 1
    NONE = 2
    ALL = 3


class LoreDialect(NamedTuple):
    """Whose rules a book is read by, beside SillyTavern's own."""

    v3: bool = False  # The card specification's.
    templates: bool = False  # The template extension's.
    mvu: bool = False


class LoreConditions(NamedTuple):
    """What an entry's v3 decorators ask of a turn."""

    after: int = 0  # This and `every` count the character's messages.
    every: int = 1
    greeting: int | None = None
    needs: tuple[tuple[str, ...], ...] = ()  # A keyword of each.
    excludes: tuple[str, ...] = ()
    stays: bool = False  # Once sent, always sent.
    once: bool = False  # Once sent, never again.
    expendable: bool = False  # Only while the context has room.


@dataclass(frozen=True, slots=True)
class LoreEntry:
    """One entry of a lorebook: its text, what triggers it and where it goes."""

    key: str  # Names the entry in switches and timers; the words that trigger it are `keywords`.
    content: str = ""
    title: str = ""
    enabled: bool = True
    constant: bool = False
    filtered: bool = False  # By a filter that nothing here can pass.
    blocked: bool = False  # Never sent: it is filtered, or has such as `@@dont_activate`.
    keywords: tuple[str, ...] = ()
    secondary: tuple[str, ...] = ()
    selective: bool = False
    logic: SecondaryKeyLogic = SecondaryKeyLogic.ANY
    case_sensitive: bool = False
    whole_words: bool | None = None  # None leaves it to the settings; a fresh install's say yes.
    scan_depth: int = 2
    also_scans: tuple[str, ...] = ()  # Names in SCANNABLE.
    characters: tuple[str, ...] = ()  # If any, the entry is for these alone...
    except_characters: bool = False  # ...or for all others.
    order: float = 100
    position: LorePosition = LorePosition.BEFORE
    depth: int = 4
    role: Role = "system"
    outlet: str = ""
    probability: float = 100
    ignore_budget: bool = False
    prevent_recursion: bool = False
    exclude_recursion: bool = False
    recursion_level: int = 0  # Above 0, it waits for recursion; higher levels open later.
    group: str = ""
    group_override: bool = False
    group_scoring: bool = False
    group_weight: float = 100
    sticky: int = 0
    cooldown: int = 0
    delay: int = 0
    decorators: tuple[str, ...] = ()  # The `@@` lines that stood above the content.
    condition: str = ""  # Of `@@if`: JavaScript that must be true for it to be sent.
    v3_settings: tuple[tuple[str, Any], ...] = ()  # The fields that the v3 dialect reads otherwise.

    # Only the v3 dialect sets these.
    use_regex: bool = False
    priority: float | None = None  # Takes the place of `order` when lore must be cut.
    only: LoreConditions | None = None
    place: str = ""  # "depth", "reverse_depth", or a field of the card as `@@position` names it.
    disables: tuple[str, ...] = ()  # The card's prompts that are left out while it is active.
    hidden: tuple[str, ...] = ()  # Words that wake other entries, and are not sent.

    @property
    def rank(self) -> tuple[bool, float]:
        """The lowest is the last to be cut."""
        expendable = bool(self.only and self.only.expendable)
        return expendable, -(self.order if self.priority is None else self.priority)

    def keyword(self, text: str) -> LoreKeyword:
        return LoreKeyword(text, self.case_sensitive, self.whole_words is not False)


class KeywordIndex:
    """A book's keywords, and the entries that each one triggers."""

    def __init__(self, entries: Sequence[LoreEntry]) -> None:
        self.triggers: dict[LoreKeyword, list[int]] = {}
        self.plain: set[LoreKeyword] = set()
        self.unindexed: list[int] = []  # Entries with a keyword that has no plain form.
        for place, entry in enumerate(entries):
            for keyword in map(entry.keyword, entry.keywords):
                forms = keyword.plain_forms()
                for form in forms:
                    self.triggers.setdefault(form, []).append(place)
                if not forms:
                    self.unindexed.append(place)
            further = chain(entry.only.excludes, *entry.only.needs) if entry.only else ()
            secondary = map(entry.keyword, chain(entry.secondary, further))
            self.plain.update(k for k in secondary if not k.has_macro and not k.literal)
        self.plain.update(self.triggers)
        finder = self.finder = KeywordFinder(list(self.plain))
        # From turn to turn, recursion mostly scans the same lore.
        self.find_in_lore = lru_cache(LORE_TEXTS_KEPT)(lambda text: frozenset(finder.find(text)))


@dataclass(frozen=True)
class Lorebook:
    """A world-info file or a card's book, with indexes that are built on first use."""

    name: str
    entries: tuple[LoreEntry, ...] = field(repr=False)
    of_card: bool = False
    budget: int | None = None  # The most tokens that its keyed entries may take.
    v3_budget: int | None = None  # What the v3 dialect makes `budget`.

    # What follows is worked out once, so that no turn has to look at every entry.

    @cached_property
    def index(self) -> KeywordIndex:
        return KeywordIndex(self.entries)

    @cached_property
    def readings(self) -> dict[LoreDialect, "Lorebook | None"]:
        """Kept by `read_in`. None stands for this very book."""
        return {}

    @cached_property
    def places(self) -> dict[str, int]:
        return {entry.key: place for place, entry in enumerate(self.entries)}

    @cached_property
    def constants(self) -> list[int]:
        return [place for place, e in enumerate(self.entries) if e.constant and e.enabled]

    @cached_property
    def start_values(self) -> list[LoreEntry]:
        """The entries from which MVU reads a story's first values, whether they are on or off."""
        return [entry for entry in self.entries if "[initvar]" in entry.title.lower()]

    @cached_property
    def recursion_levels(self) -> set[int]:
        return {entry.recursion_level for entry in self.entries} - {0}

    @cached_property
    def scan_depth(self) -> int:
        """How many of the last messages any entry reads."""
        return max((entry.scan_depth for entry in self.entries), default=0)

    @cached_property
    def also_scans(self) -> set[str]:
        return {name for entry in self.entries for name in entry.also_scans}
