"""The two things that every part does to outside text."""

import re
import unicodedata

# JSON allows these raw, but many readers take them for the end of a line.
LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def folded(text: str) -> str:
    """The same for full-width and half-width signs, and for any letter case."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


def whole_characters(text: str) -> str:
    """JavaScript and cut-off replies leave half an emoji, which can be neither stored nor sent."""
    return _HALF_CHARACTER.sub("", text)
