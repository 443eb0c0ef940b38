"""Cutting a long text into messages that a chat platform accepts."""

import re
from collections.abc import Iterator

import regex

# From the best place for a cut to the worst. Each matches the text that stays before the cut.
_BREAKS = (
    re.compile(r"\n\s*\n"),
    re.compile(r"\n"),
    re.compile(r"""[。！？!?…]++[”’」』）)】"']*+|\.[”’)"']*+\s"""),
    re.compile(r"[，；、：]|[,;:]\s"),
    re.compile(r"\s+"),
    # For each flag, `\X` would count all the flags before it.
    regex.compile(r"\p{Regional_Indicator}{2}(?=\p{Regional_Indicator})|\X"),
    re.compile(r".", re.DOTALL),
)


def split_message(text: str, limit: int) -> list[str]:
    """As few messages of at most `limit` characters as can be had without cutting a paragraph
    that fits in one, nor a sentence, a word or an emoji."""
    messages = [""]
    for piece in _pieces(text.strip(), limit, 0):
        if len(messages[-1]) + len(piece.rstrip()) > limit:
            messages.append("")
        messages[-1] += piece if messages[-1] else piece.lstrip("\n ")
    return [message.rstrip() for message in messages if message.strip()]


def _pieces(text: str, limit: int, level: int) -> Iterator[str]:
    if len(text.rstrip()) <= limit or level == len(_BREAKS):
        yield text
        return
    start = 0
    for end in [*(match.end() for match in _BREAKS[level].finditer(text)), len(text)]:
        yield from _pieces(text[start:end], limit, level + 1)
        start = end
