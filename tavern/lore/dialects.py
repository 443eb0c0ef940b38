"""A book is parsed as plain SillyTavern reads it. Here it is read as other programs would."""

import re
from dataclasses import replace

from .book import Lorebook, LoreDialect, LoreEntry, LorePosition
from .decorators import decorated, name_and_value
from .keys import as_regex_key

_HIDDEN_KEY = re.compile(r"\{\{hidden_key::?+([^{}]*+)\}\}", re.IGNORECASE)
# The template extension's entries that draw on the page, hold data, or aim at one message.
_NOT_FOR_PROMPT = re.compile(
    r"\[(?:RENDER:|InitialVariables\]|GENERATE:(?!BEFORE\]|AFTER\]))|^@INJECT"
)
_NOT_FOR_PROMPT_DECORATORS = {"render_before", "render_after", "initial_variables", "only_preload"}


def read_in(book: Lorebook, dialect: LoreDialect) -> Lorebook:
    """Worked out once for each dialect. Most books read alike in all, and share their index."""
    if dialect not in book.readings:
        entries = tuple(_read(entry, dialect) for entry in book.entries)
        budget = book.v3_budget if dialect.v3 else None
        same = entries == book.entries and budget is None
        book.readings[dialect] = None if same else replace(book, entries=entries, budget=budget)
    return book.readings[dialect] or book


def is_unsupported(entry: LoreEntry) -> bool:
    """Whether it is one of the template extension's special entries that are never sent."""
    names = (name_and_value(line)[0] for line in entry.decorators)
    return bool(_NOT_FOR_PROMPT.search(entry.title) or _NOT_FOR_PROMPT_DECORATORS & {*names})


def _read(entry: LoreEntry, dialect: LoreDialect) -> LoreEntry:
    if dialect.mvu and entry.whole_words is None:
        entry = replace(entry, whole_words=False)
    if dialect.v3:
        entry = decorated(_by_specification(entry))
    return _by_template_extension(entry) if dialect.templates else entry


def _by_specification(entry: LoreEntry) -> LoreEntry:
    if entry.v3_settings:
        entry = replace(entry, **dict(entry.v3_settings))
    if entry.use_regex:
        keywords = tuple(as_regex_key(key, entry.case_sensitive) for key in entry.keywords)
        entry = replace(entry, keywords=keywords, secondary=())
    if hidden := _HIDDEN_KEY.findall(entry.content):
        entry = replace(entry, content=_HIDDEN_KEY.sub("", entry.content), hidden=tuple(hidden))
    return entry


def _by_template_extension(entry: LoreEntry) -> LoreEntry:
    """Authors switch its special entries off, so that SillyTavern itself leaves them alone."""
    if is_unsupported(entry):
        return replace(entry, blocked=True)
    names = {name_and_value(line)[0] for line in entry.decorators}
    if "private" in names and "<%" in entry.content:
        entry = replace(entry, content=f"<% {{ %>{entry.content}<% }} %>")
    if "generate_before" in names or "[GENERATE:BEFORE]" in entry.title:
        return replace(entry, enabled=True, position=LorePosition.BEFORE)
    if "generate_after" in names or "[GENERATE:AFTER]" in entry.title:
        return replace(entry, enabled=True, position=LorePosition.AT_DEPTH, depth=0)
    return entry
