"""Move entries to the parts of the `scene` layout without breaking the tags that span them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from ...tavern.preset import PresetEntry
from ..structure.tags import Located, pair_up, without_tags
from ..structure.traits import MAX_HEADING_TEXT, STYLE_TAG

Part = Literal["main", "guidelines", "style", "late", "skipped"]

# `<user>` is an old macro and becomes a name, which leaves `</user>` with no partner.
_OLD_MACROS = ("user", "char", "bot")


class EntryText(NamedTuple):
    """An entry's text, or a piece of it, and the part of the layout that it goes to."""

    entry: PresetEntry
    text: str
    part: Part


@dataclass(eq=False, slots=True)
class _Span:
    """One spanning tag, or the text between two."""

    index: int
    text: str
    part: Part
    is_tag: bool = False
    opener: "_Span | None" = None  # Of a closing tag.


@lru_cache(maxsize=32)  # Most presets print the same on every turn.
def balance(
    pieces: tuple[EntryText, ...],
    styles: frozenset[str],
    spanning: frozenset[str],
    *,
    main_leads: bool,
) -> Sequence[EntryText]:
    """The pieces again, in order and none empty, each pair of tags now within one part.

    `styles` identifies the styles in force, and `spanning` names the tags that the preset pairs
    across entries, be they on or off. With `main_leads`, a tag that `main` opens can stay there.
    """
    pairs, strays = pair_up([piece.text for piece in pieces])
    strays = _unwanted(strays, pieces, spanning)
    spans, places = _split_at_tags(pieces, [*(item for pair in pairs for item in pair), *strays])
    for stray in strays:
        spans[places[stray]].part = "skipped"
    is_style = [pieces[span.index].entry.identifier in styles for span in spans]
    surroundings = _Surroundings(spans, is_style)
    wrapped = [0] * (len(spans) + 1)
    for opening, closing in pairs:
        start, end = places[opening], places[closing]
        opener, closer = spans[start], spans[end]
        closer.opener = opener
        closer.text = closer.text.replace(closing[1].name, opening[1].name, 1)
        if surroundings.hold_only_style(start, end):
            wrapped[start] += 1
            wrapped[end] -= 1
            opener.part = closer.part = "style"
        elif (
            is_style[start]
            or is_style[end]
            or (surroundings.hold_style(start, end) and STYLE_TAG.search(opening[1].name.lower()))
        ):
            opener.part = closer.part = "style"
        elif main_leads and opener.part == "main" and closer.part != "main":
            closer.part = "guidelines"
        elif opener.part != closer.part or opener.part == "skipped":
            opener.part = closer.part = "guidelines"
    for span, depth in zip(spans, accumulate(wrapped), strict=False):
        if depth and not span.is_tag and span.part == "guidelines":
            span.part = "style"  # The words with which a wrapper introduces the style.
    return _joined(pieces, _without_empty_pairs(spans))


def _unwanted(
    strays: Sequence[Located], pieces: Sequence[EntryText], spanning: Collection[str]
) -> list[Located]:
    """Lone tags are the author's own business, unless they are plainly half of a pair."""
    halves = {(tag.name, tag.closes) for _, tag in strays}
    bare = {index for index in dict(strays) if not without_tags(pieces[index].text)}
    return [
        (index, tag)
        for index, tag in strays
        if tag.name in spanning
        or tag.name.lower() in _OLD_MACROS
        or index in bare
        or (tag.name, not tag.closes) in halves
    ]


class _Surroundings:
    """What stands between two spans, answered from running totals."""

    def __init__(self, spans: Sequence[_Span], is_style: Sequence[bool]) -> None:
        self._spans = spans
        sizes = [0 if span.is_tag else len(span.text.strip()) for span in spans]
        styles = [size * style for size, style in zip(sizes, is_style, strict=True)]
        others = [size * (s.part == "guidelines") for size, s in zip(sizes, spans, strict=True)]
        self._styles = [0, *accumulate(styles)]
        self._others = [0, *accumulate(others)]
        self._first = {span.index: at for at, span in reversed(list(enumerate(spans)))}

    def hold_style(self, start: int, end: int) -> bool:
        return self._styles[end] > self._styles[start]

    def hold_only_style(self, start: int, end: int) -> bool:
        """A few words in the two entries that hold the tags do not count."""
        first = self._first[self._spans[start].index + 1]
        last = self._first[self._spans[end].index]
        return (
            self.hold_style(start, end)
            and self._others[first] == self._others[last]
            and self._others[end] - self._others[start] <= MAX_HEADING_TEXT
        )


def _split_at_tags(
    pieces: Sequence[EntryText], tags: Sequence[Located]
) -> tuple[list[_Span], dict[Located, int]]:
    cuts = {index: list(items) for index, items in groupby(sorted(tags), lambda item: item[0])}
    spans: list[_Span] = []
    places = {}
    for index, piece in enumerate(pieces):
        done = 0
        for _, tag in cuts.get(index, ()):
            spans.append(_Span(index, piece.text[done : tag.start], piece.part))
            places[index, tag] = len(spans)
            spans.append(_Span(index, piece.text[tag.start : tag.end], piece.part, is_tag=True))
            done = tag.end
        spans.append(_Span(index, piece.text[done:], piece.part))
    return spans, places


def _without_empty_pairs(spans: Sequence[_Span]) -> list[_Span]:
    standing: dict[Part, list[_Span]] = {}
    dropped = set()
    for span in spans:
        before = standing.setdefault(span.part, [])
        if before and before[-1] is span.opener:
            dropped |= {before.pop(), span}
        elif span.text and not span.text.isspace():
            before.append(span)
    return [span for span in spans if span not in dropped]


def _joined(pieces: Sequence[EntryText], spans: Sequence[_Span]) -> list[EntryText]:
    texts: dict[tuple[int, Part], list[str]] = {}
    for span in spans:
        texts.setdefault((span.index, span.part), []).append(span.text)
    joined = (
        EntryText(pieces[i].entry, "".join(t).strip(), part) for (i, part), t in texts.items()
    )
    return [piece for piece in joined if piece.text]
