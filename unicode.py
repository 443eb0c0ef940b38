"""The two things that every part does to outside text."""

import re
import unicodedata

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def folded(text: str) -> str:
    """The same for full-width and half-width signs, and for any letter case."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


def whole_characters(text: str) -> str:
    """JavaScript and cut-off replies leave half an emoji, which can be neither stored nor sent."""
    return _HALF_CHARACTER.sub("", text)
