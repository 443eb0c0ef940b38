"""Which of some numbered titles a player means."""

import re
import unicodedata
from collections.abc import Sequence

_NUMBERED = re.compile(r"(?:选择?|第|#)?\s*\(?([0-9]{1,3})[.)、。号个项]?\s*(.*)", re.DOTALL)
_KEYCAP = str.maketrans("", "", "\ufe0f\u20e3")


def folded(text: str) -> str:
    """Full-width and circled digits become plain ones, and capitals small."""
    return unicodedata.normalize("NFKC", text).translate(_KEYCAP).casefold().strip()


def pick(text: str, titles: Sequence[str]) -> int | None:
    """The index for `2`, for the title, or for both. A sentence that only holds one is not it."""
    if numbered := _NUMBERED.fullmatch(folded(text)):
        index = int(numbered[1]) - 1
        if 0 <= index < len(titles) and _bare(numbered[2]) in ("", _bare(titles[index])):
            return index
    wanted = _bare(text)
    return next((index for index, title in enumerate(titles) if _bare(title) == wanted), None)


def _bare(text: str) -> str:
    """Nobody types a title's emoji or its full stop."""
    return re.sub(r"[^\w-]+", "", folded(text)) or folded(text)
