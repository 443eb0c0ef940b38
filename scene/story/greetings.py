"""Which of a card's greetings can open a story. Scripts may be slow: use a thread."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from ...errors import UserError
from ...messages import Text
from ...preset_manager.compiled import compile_preset
from ...preset_manager.inputs import PromptSetup
from ...tavern.cards import CharacterCard
from ...tavern.lore.activation import opening_timers
from ...tavern.scripts import RegexScript, ScriptPlacement, compile_find
from ..reply import clean
from .stubs import story_letters
from .text import reader_between_turns
from .turns import Turn, TurnSnapshot

PROLOGUE_LETTERS = 150  # With so much story to read, a page is more than its script.
MARKER_CHARS = 100  # A longer text that a script turns into a page is what that page shows.
MATCH_SECONDS = 0.05

_CUE = Text("cards.opening_cue")
_SCRIPT = re.compile(r"<(?:script|iframe)\b|\bonclick=", re.IGNORECASE)
_PAGE_START = re.compile(r"<(?:!doctype|html|head|body|div|style|script|iframe|button)\b", re.I)
_MENU = re.compile(r"setChatMessage|triggerSlash|STscript|swipe|<(?:input|select|textarea)\b")
_CAPTURE = re.compile(r"\$[\d<&]|\{\{match\}\}")

_GreetingKind = Literal["story", "menu_with_prologue", "stub"]


@dataclass(frozen=True)
class StoryOpenings:
    """The first turns that a story can have."""

    greetings: list[Turn]
    # For a story with no greeting: no text, but the start values. If the card has only stubs, it
    # has a cue, which asks the model for an opening.
    blank: Turn


def openings(setup: PromptSetup, now: datetime, *, in_group: bool = False) -> StoryOpenings:
    reader, lead = reader_between_turns(setup, now), setup.cast[0].setup if setup.cast else setup
    card = lead.card

    def opened(text: str) -> Turn:
        timers = opening_timers(card.greeting_number(text) if text else 0)
        first = Turn(lines=1, snapshot=TurnSnapshot(seed=setup.seed, timers=timers))
        return reader.read(first, text, "greeting")

    for_groups = card.group_greetings if in_group and setup.layout == "scene" else ()
    read = [opened(text) for text in (*card.greetings, *for_groups)]
    makers = [s for s in card.scripts if _makes_page(s) and s in lead.all_scripts]
    kinds: dict[_GreetingKind, list[Turn]] = {}
    for turn in read:
        kinds.setdefault(_kind(turn, makers), []).append(turn)
    greetings = kinds.get("story") or kinds.get("menu_with_prologue", [])
    only_stubs = bool(read and not greetings)
    start = read[0] if only_stubs else opened("")
    cue = _CUE.render(setup.language) if only_stubs else ""
    return StoryOpenings(greetings, Turn(cue=cue, snapshot=replace(start.snapshot, panels=())))


def count_openings(card: CharacterCard) -> int:
    """With no preset, and without running the card's variables."""
    preset = compile_preset({"prompts": [{"identifier": "main", "content": "."}]}, "")
    setup = PromptSetup(preset, replace(card, book=None, helper_scripts=()))
    try:
        return len(openings(setup, datetime.fromtimestamp(0, UTC)).greetings)
    except UserError:  # A macro past its limits, which is refused by name when the card is used.
        return len(card.greetings)


def replaces_stub(turn: Turn) -> bool:
    """Whether the model is yet to write this opening, because the card has no real one."""
    return not turn.reply and turn.cue in (_CUE.render("zh"), _CUE.render("en"))


def _kind(turn: Turn, makers: list[RegexScript]) -> _GreetingKind:
    if not story_letters(turn.shown):
        return "stub"
    beside, pages = _apart(turn.reply, makers)
    if not pages or story_letters(clean(beside).text, sentences_only=True):
        return "story"
    if story_letters(turn.shown, sentences_only=True) < PROLOGUE_LETTERS:
        return "stub"
    return "menu_with_prologue" if any(map(_MENU.search, pages)) else "story"


def _apart(text: str, makers: list[RegexScript]) -> tuple[str, list[str]]:
    """A greeting's own words, and its pages of script: in it, or made from a marker in it."""
    parts, pages = text.split("```"), []
    for number, part in enumerate(parts):
        if _SCRIPT.search(part) and (start := _PAGE_START.search(part)):
            pages.append(part)
            parts[number] = part[: start.start()] + part[part.rfind(">") + 1 :]
    text = "```".join(parts)
    for script, marker in _matches(makers, text):
        pages.append(script.replace)
        if len(marker) <= MARKER_CHARS and not _CAPTURE.search(script.replace):
            text = text.replace(marker, "")
    return text, pages


def _makes_page(script: RegexScript) -> bool:
    is_shown = ScriptPlacement.REPLY in script.placement and script.display_only
    return is_shown and not script.disabled and bool(_SCRIPT.search(script.replace))


def _matches(scripts: list[RegexScript], text: str) -> Iterator[tuple[RegexScript, str]]:
    with suppress(TimeoutError):
        for script in scripts:
            pattern = compile_find(script.find)[0]
            if pattern and (found := pattern.search(text, timeout=MATCH_SECONDS)):
                yield script, found[0]
