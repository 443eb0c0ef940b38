"""Decide which part of the `scene` layout each entry of the preset belongs to."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import dropwhile

from ...tavern.preset import BUILT_IN
from ..expansion.results import ExpandedEntry
from ..inputs import PromptSetup
from ..selection import styles_on, switched
from ..structure.traits import GUIDE, STYLE_TAG, is_guide
from .balance import EntryText, Part, balance

_FLAG = re.compile(r"[\d.+-]*|true|false|on|off|yes|no", re.IGNORECASE)


def sort_into_parts(setup: PromptSetup, prompts: Sequence[ExpandedEntry]) -> list[EntryText]:
    """In the preset's order. What is not sent has the part "skipped"."""
    styles = frozenset(style.identifier for style in styles_on(setup.preset, setup.selection))
    if not setup.preset.preset.has_order:
        prompts = sorted(prompts, key=_rank_by_name)
    pieces = list(_pieces(setup, prompts, styles))
    pieces = _with_variable_styles(setup, prompts, pieces, styles)
    first = next((piece for piece in pieces if piece.text.strip()), None)
    main_leads = first is not None and first.part == "main" and setup.include_guidelines
    left_out = _left_out(setup)
    balanced = balance(tuple(pieces), styles, setup.preset.spanning_tags, main_leads=main_leads)
    return [p._replace(part="skipped") if p.part in left_out else p for p in balanced]


def _left_out(setup: PromptSetup) -> set[Part]:
    included: dict[Part, bool] = {
        "main": setup.include_main,
        "guidelines": setup.include_guidelines,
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
    order = (entry.identifier for entry in switched(setup.preset, setup.selection))
    after_history = set(dropwhile(lambda key: key != "chatHistory", order))  # Be that on or off.
    for prompt in prompts:
        entry = prompt.entry
        ends_request = entry.identifier in after_history or (entry.injected and entry.depth == 0)
        is_prefill = entry.role == "assistant" and ends_request
        part: Part
        if entry.identifier in styles:
            part = "style"
        elif entry.identifier == "main":
            part = "main"
        elif entry.identifier in BUILT_IN or entry.called_marker or is_prefill:
            part = "skipped"
        elif style_prints and entry.identifier in setup.preset.style_frames:
            part = "style"
        else:
            part = "guidelines"
        if part == "skipped" or part in left_out:
            part = "skipped"
        elif prompt.changing and setup.selection.move_changing:
            part = "late"
        yield EntryText(entry, "" if entry.marker else prompt.text, part)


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
        for value in _style_values(prompt):
            holders = [i for i in readers if value in pieces[i].text]
            if not setup.include_style:
                for i in holders:
                    pieces[i] = pieces[i]._replace(text=pieces[i].text.replace(value, ""))
            elif not holders:
                pieces[index] = pieces[index]._replace(text=f"{pieces[index].text}\n{value}")
    return pieces


def _style_values(style: ExpandedEntry) -> Iterator[str]:
    """The values that are the style itself: named so, or longer than what it prints."""
    for variable, value in style.sets.items():
        is_prose = STYLE_TAG.search(variable.lower()) or len(value) > len(style.text.strip())
        if is_prose and not _FLAG.fullmatch(value.strip()):
            yield value.strip()
