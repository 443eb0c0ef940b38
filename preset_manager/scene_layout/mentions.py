"""Take out what points the model to a section of the preset that the layout does not send."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from ..compiled import CompiledPreset
from ..structure.tags import TagIsolation, tags_in, without_tags
from .pieces import EntryText

# What presets ask the model to write. A rule that names one of these needs no section.
_WRITTEN = re.compile(
    r"think|thought|cot\b|content|summary|details|status|choice|option|正文|思[考维]|摘要|状态|选项",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"(?:[^\n。！？；.!?;]|[.!?;](?!\s)|(?<=\d)\.)*+[。！？；.!?;]?")
_BULLET = re.compile(r"[\W\d]*")


@lru_cache(maxsize=32)
def without_dead_mentions(
    pieces: tuple[EntryText, ...], compiled: CompiledPreset
) -> Sequence[EntryText]:
    if not (gone := _gone(pieces, compiled)):
        return pieces
    mention = re.compile(rf"`?<(?:{'|'.join(map(re.escape, gone))})>`?")
    return [
        piece._replace(text=_without(piece.text, mention))
        if piece.part != "skipped" and mention.search(piece.text)
        else piece
        for piece in pieces
    ]


def _gone(pieces: Sequence[EntryText], compiled: CompiledPreset) -> Collection[str]:
    """The tags that only skipped text closes, less those that the model is meant to write."""
    skipped = [piece for piece in pieces if piece.part == "skipped"]
    sent = "\n".join(piece.text for piece in pieces if piece.part != "skipped")
    scripts = (*compiled.preset.scripts, *compiled.preset.extension_scripts)
    sought = "\n".join(script.find for script in scripts)
    sections = {
        tag.name
        for piece in skipped
        if piece.entry.role != "assistant"
        for tag in tags_in(piece.text)
        if tag.closes and tag.isolation is not TagIsolation.IN_TEXT
    }
    return [
        name
        for name in sections
        if f"<{name}>" in sent
        and not (f"</{name}>" in sent or name in sought or _WRITTEN.search(name))
    ]


def _without(text: str, mention: re.Pattern[str]) -> str:
    """A sentence goes whole, unless it names other tags too."""

    def mend(sentence: re.Match[str]) -> str:
        rest, found = mention.subn("", sentence[0])
        return "" if found and without_tags(rest) == rest.strip() else rest

    lines = []
    for line in text.split("\n"):
        if not mention.search(line):
            lines.append(line)
        elif not _BULLET.fullmatch(rest := _SENTENCE.sub(mend, line)):
            lines.append(rest)
    return "\n".join(lines)
