"""Move entries to the parts of the `scene` layout without breaking the tags that span them."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import accumulate, groupby

from ..structure.tags import Located, pair_up, without_tags
from ..structure.traits import MAX_HEADING_TEXT, STYLE_TAG
from .captions import attach_captions
from .pieces import RULES, EntryText, Part, Span

# `<user>` is an old macro and becomes a name, which leaves `</user>` with no partner.
_OLD_MACROS = ("user", "char", "bot")
_AFTER_MAIN: tuple[Part, ...] = ("cast", "guidelines")
_WRAPPED: tuple[Part, ...] = (*_AFTER_MAIN, "closing", "late", "found", "input")

_Range = tuple[int, int]  # The places of a pair's two tags among the spans.


@lru_cache(maxsize=32)  # Most presets print the same on every turn.
def balance(
    pieces: tuple[EntryText, ...],
    styles: frozenset[str],
    spanning: frozenset[str],
    *,
    main_leads: bool,
) -> Sequence[EntryText]:
    """The pieces again, in order and only markers empty, each pair of tags now within one part.

    `styles` identifies the styles in force, and `spanning` names the tags that the preset pairs
    across entries, be they on or off. With `main_leads`, a tag that `main` opens can stay there.
    """
    pairs, strays = pair_up([piece.text for piece in pieces])
    strays = _unwanted(strays, pieces, spanning)
    spans, places = _split_at_tags(pieces, [*(item for pair in pairs for item in pair), *strays])
    for stray in strays:
        spans[places[stray]].part = "skipped"
    ranges = [(places[opening], places[closing]) for opening, closing in pairs]
    for (opening, closing), (start, end) in zip(pairs, ranges, strict=True):
        spans[end].opener = spans[start]
        spans[end].text = spans[end].text.replace(closing[1].name, opening[1].name, 1)
    is_style = [pieces[span.index].entry.identifier in styles for span in spans]
    ranges = _less_style_wrappers(spans, ranges, is_style)
    attach_captions(spans)
    _wrap_each_part(spans, ranges, main_leads)
    return _joined(pieces, _without_empty_pairs(spans))


def _less_style_wrappers(
    spans: Sequence[Span], ranges: Sequence[_Range], is_style: Sequence[bool]
) -> list[_Range]:
    """Move the pairs that belong to the style there, and return the others."""
    surroundings = _Surroundings(spans, is_style)
    wrapped = [0] * (len(spans) + 1)
    others = []
    for start, end in ranges:
        opener, closer = spans[start], spans[end]
        if surroundings.hold_only_style(start, end):
            wrapped[start] += 1
            wrapped[end] -= 1
        elif not (
            is_style[start]
            or is_style[end]
            or (surroundings.hold_style(start, end) and STYLE_TAG.search(closer.text.lower()))
        ):
            others.append((start, end))
            continue
        opener.part = closer.part = "style"
    for span, depth in zip(spans, accumulate(wrapped), strict=False):
        if depth and not span.is_tag and span.part in RULES:
            span.part = "style"  # The words with which a wrapper introduces the style.
    return others


def _wrap_each_part(spans: Sequence[Span], ranges: Sequence[_Range], main_leads: bool) -> None:
    """A pair stands once in each part that gets some of what it encloses."""
    totals = {
        part: [0, *accumulate(span.part == part and span.is_content for span in spans)]
        for part in _WRAPPED
    }
    for start, end in ranges:
        opener, closer = spans[start], spans[end]
        homes = [part for part in _WRAPPED if totals[part][end] > totals[part][start]]
        opens, closes = homes, homes
        if main_leads and opener.part == "main":  # It stays open until its last neighbouring part.
            near: list[Part] = ["main", *(part for part in homes if part in _AFTER_MAIN)]
            far = [part for part in homes if part not in _AFTER_MAIN]
            opens, closes = ["main", *far], [near[-1], *far]
        opener.homes, closer.homes = opens or ["skipped"], closes or ["skipped"]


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

    def __init__(self, spans: Sequence[Span], is_style: Sequence[bool]) -> None:
        self._spans = spans
        sizes = [0 if span.is_tag else len(span.text.strip()) for span in spans]
        styles = [size * style for size, style in zip(sizes, is_style, strict=True)]
        others = [
            size * (span.part in RULES) + span.is_marker
            for size, span in zip(sizes, spans, strict=True)
        ]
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
) -> tuple[list[Span], dict[Located, int]]:
    cuts = {index: list(items) for index, items in groupby(sorted(tags), lambda item: item[0])}
    spans: list[Span] = []
    places = {}
    for index, piece in enumerate(pieces):
        done = 0
        for _, tag in cuts.get(index, ()):
            spans.append(Span(index, piece.text[done : tag.start], piece.part))
            places[index, tag] = len(spans)
            spans.append(Span(index, piece.text[tag.start : tag.end], piece.part, is_tag=True))
            done = tag.end
        spans.append(Span(index, piece.text[done:], piece.part, is_marker=piece.entry.marker))
    return spans, places


def _without_empty_pairs(spans: Sequence[Span]) -> list[Span]:
    """Only the style's can be empty: the other pairs go where their content is."""
    before: list[Span] = []
    dropped = set()
    for span in spans:
        if span.part != "style" or span.homes:
            continue
        if before and before[-1] is span.opener:
            dropped |= {before.pop(), span}
        elif span.text.strip():
            before.append(span)
    return [span for span in spans if span not in dropped]


def _joined(pieces: Sequence[EntryText], spans: Sequence[Span]) -> list[EntryText]:
    texts: dict[tuple[int, Part], list[str]] = {}
    for span in spans:
        for part in span.homes or [span.part]:
            run = texts.setdefault((span.index, part), [])
            if span.is_tag and part != span.part and run and not run[-1].endswith("\n"):
                run.append("\n")
            run.append(span.text)
    joined = (
        EntryText(pieces[i].entry, "".join(t).strip(), part) for (i, part), t in texts.items()
    )
    return [piece for piece in joined if piece.text or piece.entry.marker]
