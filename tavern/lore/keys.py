"""Find a lorebook's keywords in text: all the plain ones in one pass, the others one by one."""

import re
import string
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

from ..jsregex import JsRegexError, required_literals

_WORD_BYTES = frozenset((string.ascii_letters + string.digits + "_").encode())
_HAS_MACRO = re.compile(r"\{\{|<(?:user|bot|char|group)>", re.IGNORECASE)
_REGEX_KEY = re.compile(r"/((?:[^/]|(?<=\\)/)+)/([gimsuy]*)")
_CJK = re.compile(
    "[\u1100-\u11ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U000323af]"
)


class LoreKeyword(NamedTuple):
    """A keyword of a lore entry, with the entry's settings for matching it."""

    text: str
    case_sensitive: bool
    whole_words: bool

    @property
    def has_macro(self) -> bool:
        return _HAS_MACRO.search(self.text) is not None

    @property
    def literal(self) -> tuple[str, str] | None:
        """The source and flags, if it is written `/source/flags`."""
        match = _REGEX_KEY.fullmatch(self.text)
        return (match[1], match[2]) if match else None

    @property
    def needs_edges(self) -> bool:
        """Chinese and its neighbours put no spaces between words, so they have no edges to ask."""
        return self.whole_words and len(self.text.split()) == 1 and not _CJK.search(self.text)

    def plain_forms(self) -> list["LoreKeyword"]:
        """Plain keywords, one of which is found wherever this one is. Empty if none is known."""
        if self.has_macro:
            return []
        if not (literal := self.literal):
            return [self]
        try:
            return [LoreKeyword(text, False, False) for text in required_literals(*literal)]
        except JsRegexError:
            return [self]


def as_regex_key(pattern: str, case_sensitive: bool) -> str:
    """A bare pattern, written as SillyTavern writes a regex keyword."""
    if _REGEX_KEY.fullmatch(pattern):
        return pattern
    source = re.sub(r"(?<!\\)/", r"\\/", pattern)
    return f"/{source}/{'' if case_sensitive else 'i'}"


class KeywordFinder:
    """Finds any number of plain keywords in one pass over a text."""

    def __init__(self, keywords: Sequence[LoreKeyword]) -> None:
        self._searches = []
        for case_sensitive in (False, True):
            chosen = [keyword for keyword in keywords if keyword.case_sensitive == case_sensitive]
            if chosen:
                automaton = BytesAhoCorasick(
                    [_encode(keyword.text, case_sensitive) for keyword in chosen],
                    implementation=Implementation.ContiguousNFA,
                )
                needs_edges = [keyword.needs_edges for keyword in chosen]
                self._searches.append((case_sensitive, automaton, chosen, needs_edges))

    def find(self, text: str) -> Iterator[LoreKeyword]:
        for case_sensitive, automaton, keywords, needs_edges in self._searches:
            data = _encode(text, case_sensitive)
            for n, start, end in automaton.find_matches_as_indexes(data, overlapping=True):
                beside = data[max(start - 1, 0) : start] + data[end : end + 1]
                if not needs_edges[n] or _WORD_BYTES.isdisjoint(beside):
                    yield keywords[n]


def _encode(text: str, case_sensitive: bool) -> bytes:
    text = unicodedata.normalize("NFC", text)  # An accent may be typed apart from its letter.
    return (text if case_sensitive else text.lower()).encode(errors="surrogatepass")
