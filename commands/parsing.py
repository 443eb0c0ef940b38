"""From a typed line to a row of the table and its arguments."""

import re
from difflib import get_close_matches

from ..errors import UserError
from ..unicode import folded
from .command import Command
from .table import COMMANDS
from .words import shortened

# No space is needed before Chinese: phone keyboards make one a chore.
_OURS = re.compile(
    r"[/／](?:[sｓ][cｃ](?:[eｅ][nｎ][eｅ])?)(?![\w-](?<![一-鿿]))\s*", re.IGNORECASE
)
# As QQ's dice bots are asked. A letter after it makes another word, and `.r18` names no dice.
_DICE = re.compile(
    r"[.。．][rｒ](?:(?P<skill>[acａｃ])(?![a-z])|(?:oll)?(?=[dｄ](?![a-z])|\d+[dｄ#]|[\s一-鿿+]|$))",
    re.IGNORECASE,
)
# Hidden rolls, bonus dice, sanity checks and character sheets, which other dice bots have.
_OTHER_DICE = re.compile(
    r"[.。．](?:r(?:h[ac]?|[ac]h|[ac]?[bp])(?:d|\d+d)?|sc|st)(?![a-z])", re.IGNORECASE
)
_WORD = re.compile(r"(\S+)\s*")
_CHINESE_THEN_MORE = re.compile(r"([一-鿿]+)(?=[0-9０-９A-Za-z])")

_Words = tuple[str, ...]


_BY_WORDS = {words: command for command in COMMANDS for words in command.spellings}
_STARTS = {words[:length] for words in _BY_WORDS for length in (1, 2)}


def command_line(text: str) -> str | None:
    """What follows `/scene` or `/sc`; None if the text is not our command."""
    found = _OURS.match(text)
    return text[found.end() :] if found else None


def dice_line(text: str) -> str | None:
    """The command line that `.rd100` or its like stands for; None if the text is no roll."""
    found = _DICE.match(text)
    return found and f"{'skill' if found['skill'] else 'roll'} {text[found.end() :]}"


def is_other_dice(text: str) -> bool:
    """Whether it asks a dice bot for something that we do not do."""
    return bool(_OTHER_DICE.match(folded(text)))


def parse(line: str) -> tuple[Command, str]:
    words, line = _known_words(line)
    if words in _BY_WORDS:
        return _BY_WORDS[words], line.strip()
    if not line:
        return _BY_WORDS[("help",)], " ".join(words)
    typed = " ".join((*words, folded(line.split()[0])))
    known = [" ".join(spelling) for spelling in _BY_WORDS]
    # A name typed straight after a Chinese command, as in 用治愈.
    glued = max((k for k in known if not k.isascii() and typed.startswith(k)), key=len, default="")
    spaced = [shortened(f"{glued} {typed.removeprefix(glued)}")]
    close = spaced if glued else get_close_matches(typed[:40], known, n=1)
    key = "command.misspelt" if close else "command.unknown"
    raise UserError(key, word=shortened(typed), close=close)


def admits(line: str) -> bool:
    """Whether messages that were MaiBot's may be moves after this command."""
    return bool((row := _BY_WORDS.get(_known_words(line)[0])) and row.admits)


def is_whisper(line: str) -> bool:
    word = _next_word((), line)
    return bool(word and _BY_WORDS.get((folded(word[1]),)) is _BY_WORDS[("whisper",)])


def _known_words(line: str) -> tuple[_Words, str]:
    words: _Words = ()
    while found := _next_word(words, line):
        words, line = (*words, folded(found[1])), line[found.end() :].lstrip()
    return words, line


def _next_word(words: _Words, line: str) -> re.Match[str] | None:
    for pattern in (_WORD, _CHINESE_THEN_MORE):
        if (found := pattern.match(line)) and (*words, folded(found[1])) in _STARTS:
            return found
    return None
