"""Tags that open in one entry and close in another."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

_TAG = re.compile(
    r"(?<!`)<(/?)((?![!?|%{])[^\s<>/]{0,3}?[^\W\d][^\s<>/]{0,60}+)(?:[ \t][^<>\n]{0,200}+)?(?<!/)>"
)


class TagIsolation(IntEnum):
    """How far a tag stands apart from other text.

    Prompts also mention tags in their sentences, so one on its own line is likelier to be markup.
    """

    ALONE = 0
    AT_EDGE = 1
    IN_TEXT = 2


class PromptTag(NamedTuple):  # Tags are hashed and sorted on every turn.
    """An opening or closing tag in an entry's text."""

    start: int
    end: int
    name: str
    closes: bool
    isolation: TagIsolation


Located = tuple[int, PromptTag]  # With the index of its text.


def pair_up(texts: Sequence[str]) -> tuple[list[tuple[Located, Located]], list[Located]]:
    """The pairs that span texts, and the tags on a line of their own that have no partner."""
    loose = [(index, tag) for index, text in enumerate(texts) for tag in _unsettled(text)]
    pairs: list[tuple[Located, Located]] = []
    for worst, loosely in [*((worst, False) for worst in TagIsolation), (TagIsolation.ALONE, True)]:
        found = list(_match([item for item in loose if item[1].isolation <= worst], loosely))
        paired = {item for pair in found for item in pair}
        loose = [item for item in loose if item not in paired]
        pairs += found
    spanning = sorted(pair for pair in pairs if pair[0][0] != pair[1][0] and _is_real(*pair))
    return spanning, [item for item in loose if item[1].isolation is TagIsolation.ALONE]


def without_tags(text: str) -> str:
    return _TAG.sub("", text).strip()


def has_loose_tags(text: str) -> bool:
    """Whether a tag that is no mere mention has its partner in another text, or nowhere."""
    return any(tag.isolation is not TagIsolation.IN_TEXT for tag in _unsettled(text))


def tags_in(text: str) -> Iterator[PromptTag]:
    offset = 0
    for line in text.split("\n"):
        if "<" in line:
            yield from _tags_of_line(line, offset)
        offset += len(line) + 1


def reversed_name(text: str) -> str:
    """The name of a tag that the text first closes and at last opens, or ""."""
    text = text.strip()
    first = _TAG.match(text)
    return first[2] if first and first[1] and text.endswith(f"<{first[2]}>") else ""


def _match(tags: Sequence[Located], loosely: bool = False) -> Iterator[tuple[Located, Located]]:
    opened: dict[str, list[Located]] = defaultdict(list)
    for item in tags:
        waiting = opened[_loosely(item[1].name) if loosely else item[1].name]
        if not item[1].closes:
            waiting.append(item)
        elif waiting:
            yield waiting.pop(), item


def _is_real(opener: Located, closer: Located) -> bool:
    """Two mentions of a tag, in the sentences of two entries, enclose nothing."""
    isolations = (opener[1].isolation, closer[1].isolation)
    return TagIsolation.ALONE in isolations or TagIsolation.IN_TEXT not in isolations


def _loosely(name: str) -> str:
    """Authors slip in case, plurals and joining marks when they close a tag elsewhere."""
    return re.sub("[s_-]", "", name.lower())


@lru_cache(maxsize=1024)
def _unsettled(text: str) -> tuple[PromptTag, ...]:
    """The tags of a text, less the pairs that plainly lie within it."""
    tags: list[PromptTag] = []
    offset = 0
    for line in text.split("\n"):
        if "<" in line:
            tags += _less_pairs(list(_tags_of_line(line, offset)), TagIsolation.IN_TEXT)
        offset += len(line) + 1
    return tuple(_less_pairs(tags, TagIsolation.ALONE))


def _less_pairs(tags: list[PromptTag], worst: TagIsolation) -> list[PromptTag]:
    pairs = _match([(0, tag) for tag in tags if tag.isolation <= worst])
    paired = {tag for pair in pairs for _, tag in pair}
    return [tag for tag in tags if tag not in paired]


def _tags_of_line(line: str, offset: int) -> Iterator[PromptTag]:
    is_bare = not without_tags(line)
    first, last = len(line) - len(line.lstrip()), len(line.rstrip())
    for match in _TAG.finditer(line):
        at_edge = match.start() == first or match.end() == last
        among_words = TagIsolation.AT_EDGE if at_edge else TagIsolation.IN_TEXT
        isolation = TagIsolation.ALONE if is_bare else among_words
        start, end = offset + match.start(), offset + match.end()
        yield PromptTag(start, end, match[2], bool(match[1]), isolation)
