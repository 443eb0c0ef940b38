"""Directives for the tools that rewrite a prompt: clewd, noass, mergeEditor and SPreset.

Those tools take them out before the model reads the prompt. None of them runs here.
"""

import re
from collections.abc import Iterable

_DIRECTIVE = re.compile(
    r"<regex(?:\s[^<>\n]{0,40})?>\s*+\"(?:(?!</?regex[\s>]).)*+</regex>"
    r"|<\|(?P<word>[^|<>\n]{1,60})\|>"
    r"|</?@\d{1,4}>"  # The text between the two is the author's, and stays.
    r"|\x08(?:Human|Assistant|System): ?",
    re.DOTALL,
)
_SPACES = {"join": "", "space": " "}


def has_directives(texts: Iterable[str]) -> bool:
    """Whether entries with these texts were written for a tool that rewrites the prompt."""
    return any(map(_DIRECTIVE.search, texts))


def without_directives(text: str) -> str:
    """Each leaves a line break, or the joint that it asks for, in place of the space around it."""
    kept: list[str] = []
    done = 0
    for match in _DIRECTIVE.finditer(text):
        if words := text[done : match.start()].strip():
            kept += [words, _SPACES.get(match["word"], "\n")]
        done = match.end()
    return "".join([*kept, text[done:].strip()]).strip() if done else text
