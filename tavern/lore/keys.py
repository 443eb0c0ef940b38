"""Find a lorebook's keywords in text: all the plain ones in one pass, the others one by one."""

import re
import string
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

from ..jsregex import JsRegexError, clues

if TYPE_CHECKING:
    from .book import LoreEntry

LORE_TEXTS_KEPT = 16

_WORD_BYTES = frozenset((string.ascii_letters + string.digits + "_").encode())
_HAS_MACRO = re.compile(r"\{\{|<(?:user|bot|char|group)>", re.IGNORECASE)
_REGEX_KEY = re.compile(r"/((?:[^/]|(?<=\\)/)+)/([gimsuy]*)")
_CJK = re.compile(
    "[\u1100-\u11ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U000323af]"
)


class LoreKeyword(NamedTuple):
    text: str
    case_sensitive: bool
    whole_words: bool

    @classmethod
    def of(cls, text: str, entry: "LoreEntry") -> "LoreKeyword":
        return cls(text, entry.case_sensitive, entry.whole_words)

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


class KeywordIndex:
    """A book's keywords, and the entries that each one wakes."""

    def __init__(self, entries: Sequence["LoreEntry"]) -> None:
        self.wakes: dict[LoreKeyword, list[int]] = {}
        self.plain: set[LoreKeyword] = set()
        self.restless: list[int] = []  # Entries with a keyword that no plain text gives away.
        for place, entry in enumerate(entries):
            for keyword in (LoreKeyword.of(text, entry) for text in entry.keywords):
                signs = _signs(keyword)
                for sign in signs:
                    self.wakes.setdefault(sign, []).append(place)
                if not signs:
                    self.restless.append(place)
            secondary = (LoreKeyword.of(text, entry) for text in entry.secondary)
            self.plain.update(k for k in secondary if not k.has_macro and not k.literal)
        self.plain.update(self.wakes)
        finder = self.finder = KeywordFinder(list(self.plain))
        # From turn to turn, recursion mostly scans the same lore.
        self.find_in_lore = lru_cache(LORE_TEXTS_KEPT)(lambda text: frozenset(finder.find(text)))


def _signs(keyword: LoreKeyword) -> list[LoreKeyword]:
    """Plain keywords, one of which is found wherever this one is."""
    if keyword.has_macro:
        return []
    if not (literal := keyword.literal):
        return [keyword]
    try:
        return [LoreKeyword(text, False, False) for text in clues(*literal)]
    except JsRegexError:
        return [keyword]


def _encode(text: str, case_sensitive: bool) -> bytes:
    text = unicodedata.normalize("NFC", text)  # An accent may be typed apart from its letter.
    return (text if case_sensitive else text.lower()).encode(errors="surrogatepass")
