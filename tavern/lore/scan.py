"""Look for a lorebook's keywords in one turn's texts."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..jsregex import JsRegexError, compile_js
from .book import SCANNABLE, Lorebook, LoreEntry
from .keys import KeywordFinder, LoreKeyword

KEY_SECONDS = 0.05  # For one regex keyword.
TURN_SECONDS = 0.5  # For all of them together.

# The texts of a scan are numbered, and a set of them is a bit mask: first the messages' bits from
# _FIRST_MESSAGE up, newest first; below those, one for each card field and one for active lore.
_LORE = 1
_FIELDS = {name: 2 << n for n, name in enumerate(SCANNABLE)}
_FIRST_MESSAGE = 2 << len(SCANNABLE)


@dataclass(frozen=True)
class LoreScanInput:
    """The texts in which keywords are looked for."""

    messages: Sequence[str]  # At least as many as any book scans, as `Name: text`, oldest first.
    count: int  # How many messages the whole chat has, the input included.
    fields: Mapping[str, str] = field(default_factory=dict)  # By the names in SCANNABLE.
    character: str = ""
    replies: int = 0  # How many of the chat's messages are the character's.
    is_full: bool = False  # The chat has outgrown the context.
    cast: Sequence[str] = ()  # The characters, if there are several.


class RegexKeywordRunner:
    """Runs one turn's regex keywords, each under a timeout and all under a shared one."""

    def __init__(self) -> None:
        self.skipped: dict[str, None] = {}
        self._seconds_left = TURN_SECONDS

    def search(self, source: str, flags: str, text: str) -> bool:
        if source in self.skipped or self._seconds_left <= 0:
            return False
        start = time.monotonic()
        try:
            return compile_js(source, flags).search(text, timeout=KEY_SECONDS) is not None
        except (TimeoutError, MemoryError):
            self.skipped[source] = None
            return False
        finally:
            self._seconds_left -= time.monotonic() - start


class KeywordSightings:
    """Records which of a book's keywords are in which of a turn's texts.

    Each text is searched once, so a turn costs what its text does, whatever the book's size.
    """

    def __init__(
        self,
        book: Lorebook,
        scan: LoreScanInput,
        expand: Callable[[str], str],
        regexes: RegexKeywordRunner,
    ) -> None:
        self._book = book
        self._expand = expand
        self._regexes = regexes
        self._texts: list[tuple[int, str]] = []
        self._seen_in: defaultdict[LoreKeyword, int] = defaultdict(int)
        self._expanded: dict[LoreKeyword, LoreKeyword] = {}
        self._special: dict[tuple[LoreKeyword, int], bool] = {}
        find = book.index.finder.find
        for depth in range(min(book.scan_depth, len(scan.messages))):
            self._add(_FIRST_MESSAGE << depth, scan.messages[-1 - depth].strip(), find)
        for name, bit in _FIELDS.items():
            if name in book.also_scans and scan.fields.get(name):
                self._add(bit, scan.fields[name], find)

    def add_lore(self, text: str) -> None:
        self._add(_LORE, text, self._book.index.find_in_lore)
        self._special.clear()

    def triggered(self) -> set[int]:
        """The places of the entries that may have a primary keyword in sight."""
        index = self._book.index
        return set(index.unindexed).union(*filter(None, map(index.triggers.get, self._seen_in)))

    def seen(self, words: Sequence[str], entry: LoreEntry) -> Iterator[bool]:
        """For each of `words`, whether it is in the texts that `entry` reads."""
        reads = (_FIRST_MESSAGE << entry.scan_depth) - _FIRST_MESSAGE + _LORE
        for name in entry.also_scans:
            reads += _FIELDS[name]
        for word in words:
            yield entry.scan_depth > 0 and self._sees(entry.keyword(word), reads)

    def _add(self, bit: int, text: str, find: Callable[[str], Iterable[LoreKeyword]]) -> None:
        self._texts.append((bit, text))
        for keyword in find(text):
            self._seen_in[keyword] |= bit

    def _sees(self, keyword: LoreKeyword, reads: int) -> bool:
        if keyword in self._book.index.plain:
            return bool(self._seen_in.get(keyword, 0) & reads)
        if (keyword, reads) not in self._special:
            self._special[keyword, reads] = self._search(keyword, reads)
        return self._special[keyword, reads]

    def _search(self, written: LoreKeyword, reads: int) -> bool:
        if written.has_macro and written not in self._expanded:
            self._expanded[written] = written._replace(text=self._expand(written.text).strip())
        keyword = self._expanded.get(written, written)
        # Authors' patterns rely on the \x01 that SillyTavern puts before each message.
        text = "\x01" + "\n\x01".join(text for bit, text in self._texts if bit & reads)
        if literal := keyword.literal:
            try:
                return self._regexes.search(*literal, text)
            except JsRegexError:
                pass  # Then it is an ordinary keyword that has slashes.
        return bool(keyword.text) and any(KeywordFinder([keyword]).find(text))
