"""Keep the few words with which a preset presents the card, the lore or the history beside them."""

import re
from collections.abc import Collection, Iterator, Sequence

from ..structure.tags import has_loose_tags
from ..structure.traits import MAX_HEADING_TEXT
from .pieces import RULES, Span

# One short line that ends in a colon, or is drawn as a heading.
_HEADING = re.compile(r".{0,80}[:：]|#.{1,40}|[-—=]{2}.{0,40}[-—=]{2}|[\[【].{1,40}[\]】]")


def attach_captions(spans: Sequence[Span]) -> None:
    """Give each marker's captions the marker's part."""
    openers = {span.opener for span in spans if span.opener}
    opening_entries = {span.index for span in openers}
    live = [
        span
        for span in spans
        if span.opener
        or span in openers
        or (span.is_content and span.part not in ("skipped", "found"))
    ]
    for at, marker in enumerate(live):
        if marker.is_marker:
            captions = list(_above(live[:at], opening_entries))
            if marker.part == "cast":
                captions += _below(live[at + 1 :])
            for span in captions:
                span.part = marker.part


def _above(spans: Sequence[Span], opening_entries: Collection[int]) -> Iterator[Span]:
    """A heading right above the marker, and the words of the entries that open its tags."""
    is_next = True
    for span in reversed(spans):
        if span.is_marker or span.opener:
            return
        if not span.is_tag:
            text = span.text.strip()
            presents = span.index in opening_entries or (is_next and _is_heading(text))
            if span.part not in RULES or len(text) > MAX_HEADING_TEXT or not presents:
                return
            yield span
            is_next = False


def _is_heading(text: str) -> bool:
    """A tag that the author never closed serves as one."""
    return bool(_HEADING.fullmatch(text)) or ("</" not in text and has_loose_tags(text))


def _below(spans: Sequence[Span]) -> list[Span]:
    """The words that are left before the marker's tag closes, if they are few."""
    size = 0
    for at, span in enumerate(spans):
        if span.opener:
            return list(spans[:at])
        size += len(span.text.strip())
        if span.is_tag or span.is_marker or span.part not in RULES or size > MAX_HEADING_TEXT:
            break
    return []
