"""Decide which part of the `scene` layout each entry of the preset belongs to."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile

from ...tavern.preset import PresetEntry
from ..expansion.results import ExpandedEntry, ExpandedTurn
from ..inputs import PromptSetup
from ..selection import after_history, never_sent, styles_on
from ..structure.directives import without_directives
from ..structure.tags import has_loose_tags, reversed_name, without_tags
from ..structure.traits import GUIDE, STYLE_TAG, is_guide
from .balance import balance
from .caching import for_the_cache
from .mentions import without_dead_mentions
from .pieces import HISTORY, INPUT, LORE_MARKERS, NEAR_THE_END, EntryText, Part

_FLAG = re.compile(r"[\d.+-]*|true|false|on|off|yes|no", re.IGNORECASE)
_NEW_CHAT = PresetEntry("new_chat_prompt", "new_chat_prompt")
_QUOTED_INPUT = re.compile(r"<([\w-]{1,60})>\s*+\{\{lastUserMessage\}\}\s*+</\1>", re.IGNORECASE)


def sort_into_parts(
    setup: PromptSetup, expanded: ExpandedTurn, tail_room: int | None = None
) -> Sequence[EntryText]:
    """In the preset's order. What is not sent has the part "skipped".

    With a `tail_room`, changing entries go to the end, and the last rules keep within that room.
    """
    styles = frozenset(style.identifier for style in styles_on(setup.preset, setup.selection))
    prompts = expanded.prompts
    if not setup.preset.preset.has_order:
        prompts = sorted(prompts, key=_rank_by_name)
    pieces = list(_pieces(setup, prompts, styles))
    pieces = _with_variable_styles(setup, prompts, pieces, styles)
    if has_loose_tags(expanded.new_chat):  # SillyTavern prints it right above the history.
        pieces.append(EntryText(_NEW_CHAT, _own_words(expanded.new_chat), "closing"))
    pieces = _as_the_author_saw(pieces, after_history(setup.preset, setup.selection))
    pieces = _without_reversed_tags(pieces)
    if tail_room is not None:
        changing = {prompt.entry.identifier for prompt in prompts if prompt.changing}
        pieces = for_the_cache(setup, pieces, changing, tail_room)
    first = next((piece for piece in pieces if piece.text.strip()), None)
    main_leads = first is not None and first.part == "main" and setup.include_guidelines
    left_out = _left_out(setup)
    balanced = balance(tuple(pieces), styles, setup.preset.spanning_tags, main_leads=main_leads)
    sent = tuple(p._replace(part="skipped") if p.part in left_out else p for p in balanced)
    return without_dead_mentions(sent, setup.preset)


def _left_out(setup: PromptSetup) -> set[Part]:
    included: dict[Part, bool] = {
        "main": setup.include_main,
        "guidelines": setup.include_guidelines,
        "cast": setup.include_guidelines,
        "closing": setup.include_guidelines,
        "found": setup.include_guidelines,
        "input": setup.include_guidelines,
        "style": setup.include_style,
    }
    return {part for part, is_on in included.items() if not is_on}


def _rank_by_name(prompt: ExpandedEntry) -> tuple[bool, bool, bool]:
    entry = prompt.entry
    return entry.identifier != "main", not GUIDE.search(entry.name), not is_guide(entry.name)


def _pieces(
    setup: PromptSetup, prompts: Sequence[ExpandedEntry], styles: Collection[str]
) -> Iterator[EntryText]:
    style_prints = any(p.text.strip() for p in prompts if p.entry.identifier in styles)
    left_out = _left_out(setup)
    skipped = never_sent(setup.preset, setup.selection)
    last = after_history(setup.preset, setup.selection)
    for prompt in prompts:
        entry, key = prompt.entry, prompt.entry.identifier
        part: Part
        if key in styles or key in setup.preset.style_slots:
            part = "style"
        elif key == "main":
            part = "main"
        elif entry.marker:
            part = "cast"
        elif key in skipped:
            part = "skipped"
        elif style_prints and key in setup.preset.style_frames:
            part = "style"
        elif _is_shallow(entry) or (key in last and not entry.injected):
            part = "closing"
        else:
            part = "guidelines"
        if part == "skipped" or part in left_out:
            part = "skipped"
        yield EntryText(entry, "" if entry.marker else _own_words(prompt.text), part)


def _own_words(text: str) -> str:
    """A lone comma beside a directive was for the tool too."""
    rest = without_directives(text)
    return rest if rest == text or any(map(str.isalnum, rest)) else ""


def _is_shallow(entry: PresetEntry) -> bool:
    return entry.injected and entry.depth <= NEAR_THE_END and not entry.marker


def _as_the_author_saw(pieces: Sequence[EntryText], last: Collection[str]) -> list[EntryText]:
    """With the history, the input and what is injected near them where SillyTavern has them.

    Only in that order does it show which of them a pair of tags encloses.
    """
    shallow = sorted(
        (piece for piece in pieces if _is_shallow(piece.entry)),
        key=lambda piece: (-piece.entry.depth, piece.entry.order),
    )
    rest = [p for p in pieces if not _is_shallow(p.entry) and p.entry.identifier != "chatHistory"]
    after = [piece for piece in rest if piece.entry.identifier in last]
    if not any(has_loose_tags(piece.text) for piece in shallow):
        # They have no part in the tags, so they need not stand inside those of the history.
        closers = list(takewhile(lambda piece: piece.text.lstrip()[:2] in ("", "</"), after))
        shallow, after = [], [*closers, *shallow, *after[len(closers) :]]
    ordered = [
        *(piece for piece in rest if piece.entry.identifier not in last),
        EntryText(HISTORY, "", "closing"),
        *(piece for piece in shallow if piece.entry.depth > 0),
        *_input_pieces(pieces),
        *(piece for piece in shallow if piece.entry.depth <= 0),
        *after,
    ]
    for index, piece in enumerate(ordered):
        if piece.entry.identifier in LORE_MARKERS:
            ordered.insert(index + 1, piece._replace(part="found"))
            break
    return ordered


def _input_pieces(pieces: Sequence[EntryText]) -> list[EntryText]:
    """If a skipped entry quotes the input in a tag, the input itself takes that tag."""
    own = EntryText(INPUT, "", "input")
    for entry, _, part in pieces:
        if part == "skipped" and (quote := _QUOTED_INPUT.search(entry.content)):
            opener, closer = (EntryText(entry, f"<{s}{quote[1]}>", "input") for s in ("", "/"))
            return [opener, own, closer]
    return [own]


def _without_reversed_tags(pieces: list[EntryText]) -> list[EntryText]:
    """An entry such as `</a><a>` cuts the history up for a tool that joins the cuts again.

    Without that tool, the tag would enclose just what it is meant to leave out.
    """
    names = {reversed_name(p.text) for p in pieces if p.entry.injected and not without_tags(p.text)}
    if not (names := names - {""}):
        return pieces
    markup = re.compile(rf"(?<!`)</?(?:{'|'.join(map(re.escape, names))})>(?=<|[ \t]*+$)", re.M)
    return [piece._replace(text=markup.sub("", piece.text)) for piece in pieces]


def _with_variable_styles(
    setup: PromptSetup,
    prompts: Sequence[ExpandedEntry],
    pieces: list[EntryText],
    styles: Collection[str],
) -> list[EntryText]:
    """A style that sets a variable lands where that is read, or else in its own place."""
    readers = [
        i for i, prompt in enumerate(prompts) if prompt.reads and pieces[i].part != "skipped"
    ]
    for index, prompt in enumerate(prompts):
        if prompt.entry.identifier not in styles:
            continue
        for value in style_values(prompt):
            holders = [i for i in readers if value in pieces[i].text]
            if not setup.include_style:
                for i in holders:
                    pieces[i] = pieces[i]._replace(text=pieces[i].text.replace(value, ""))
            elif not holders:
                pieces[index] = pieces[index]._replace(text=f"{pieces[index].text}\n{value}")
    return pieces


def style_values(style: ExpandedEntry) -> Iterator[str]:
    """The values that are the style itself: named so, or longer than what it prints."""
    for variable, value in style.sets.items():
        is_prose = STYLE_TAG.search(variable.lower()) or len(value) > len(style.text.strip())
        if is_prose and not _FLAG.fullmatch(value.strip()):
            yield without_directives(value).strip()
