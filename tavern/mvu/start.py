"""A story's first values: from `[InitVar]` entries, the greeting, the schema and event scripts."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from pydantic import JsonValue

from ...messages import Text
from ..javascript.ports import MvuScripts
from ..lore.book import Lorebook
from .commands import TreeCommand, find_commands
from .documents import UnreadableDocument, read_document, unfenced
from .literals import read_argument, unquoted
from .paths import path_of, steps_of
from .shape import Shape, unmarked
from .tree import TreeUpdate, VariableTree
from .update import TreeRun
from .values import (
    BadCommand,
    TreeLimitError,
    Values,
    check_size,
    compact,
    merged,
    storable_values,
)

Expand = Callable[[str], str]

_INITVAR = re.compile(r"<initvar>((?:(?!</?initvar>).)*)</initvar>", re.I | re.S)
_FENCED = re.compile(r"^```[^\n`]*\n(.*?)(?:^```|\Z)", re.M | re.S)
_NAME_MACRO = re.compile(
    r"\{\{\s*(?!(?:else|trim|newline|space|noop)\b)[a-z]\w*\s*\}\}|<(?:user|char|bot)>", re.I
)
_STAND_IN = re.compile(r"MvuName\d+x")
_read_start = lru_cache(8)(read_document)  # YAML is slow, and each greeting needs the same.


def start_tree(
    books: Sequence[Lorebook], greeting: str, expand: Expand, scripts: MvuScripts | None
) -> TreeUpdate:
    """The tree of a story that opens with `greeting`, whose macros have not run yet."""
    run, names = TreeRun(VariableTree(), scripts), _Names(expand)
    if re.search(r"_\.\w+\(|<initvar>|<json_?patch>", greeting, re.I):
        greeting = names.expanded(greeting)
    books = [book for book in books if book.start_values]
    blocks = [(Text("mvu.greeting"), block) for block in _INITVAR.findall(greeting)]
    if (values := _read(run, blocks, names)) is not None:
        if own := next((book for book in books if book.of_card), None):
            # The greeting stands in for the book's values. What the book opened stays open.
            _add_book(run, own, names)
            run.tree = replace(run.tree, values={})
            books.remove(own)
        _add(run, values)
    for book in books:
        _add_book(run, book, names)
    _apply_schema(run)
    run.announce("mag_variable_initialized", lambda: [0])
    commands, broken = find_commands(greeting)
    run.apply(names.in_text(greeting), list(map(names.in_command, commands)), broken)
    return run.result()


def with_new_books(
    tree: VariableTree, books: Sequence[Lorebook], expand: Expand, scripts: MvuScripts | None
) -> TreeUpdate:
    """A book that joins a story later adds the top-level keys that are missing."""
    new = [book for book in books if book.start_values and book.name not in tree.books]
    if not new:
        return TreeUpdate(tree)
    run, names = TreeRun(tree, scripts), _Names(expand)
    for book in new:
        _add_book(run, book, names)
    _apply_schema(run)
    return run.result()


class _Names:
    """Runs macros, but holds back names and the like until the text is parsed.

    A plain word stands in for each, so no quote, colon or line break in a name is ever syntax.
    """

    def __init__(self, expand: Expand) -> None:
        self._expand = expand
        self._held: dict[str, str] = {}

    def expanded(self, text: str) -> str:
        def stand_in(macro: re.Match[str]) -> str:
            word = f"MvuName{len(self._held)}x"
            self._held[word] = self._expand(macro[0])
            return word if self._held[word] else ""

        return self._expand(_NAME_MACRO.sub(stand_in, text))

    def in_text(self, text: str) -> str:
        return _STAND_IN.sub(lambda word: self._held.get(word[0], word[0]), text)

    def in_value(self, value: JsonValue) -> JsonValue:
        if isinstance(value, dict):
            return {self.in_text(key): self.in_value(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.in_value, value))
        return self.in_text(value) if isinstance(value, str) else value

    def in_command(self, command: TreeCommand) -> TreeCommand:
        args = list(command.args)
        for n, arg in enumerate(args):
            if not _STAND_IN.search(arg):
                continue
            if n == 0 or command.type == "move":
                args[n] = path_of(list(map(self.in_text, steps_of(unquoted(arg)))))
            else:
                with suppress(BadCommand, TreeLimitError):  # It fails again when it is run.
                    args[n] = compact(self.in_value(read_argument(arg)))
        return replace(command, args=tuple(args))


def _add_book(run: TreeRun, book: Lorebook, names: _Names) -> None:
    entries = ((entry.title, names.expanded(entry.content)) for entry in book.start_values)
    _add(run, _read(run, entries, names) or {})
    run.tree = replace(run.tree, books=(*run.tree.books, book.name))


def _read(run: TreeRun, sources: Iterable[tuple[Text | str, str]], names: _Names) -> Values | None:
    """The texts merged in order; None if not one can be read."""
    values: JsonValue = None
    for title, text in sources:
        try:
            found = _read_start(_unwrapped(text))
            if not isinstance(found, dict | None):
                raise UnreadableDocument
            if found is not None:
                values = merged(values, names.in_value(found))
        except UnreadableDocument as error:
            run.report(Text("mvu.unreadable_start", title=title, line=error.line))
        except TreeLimitError as error:
            run.report(Text("mvu.start_left_out", title=title, why=error.text))
    return values if isinstance(values, dict) else None


def _unwrapped(text: str) -> str:
    for wrapper in (_INITVAR, _FENCED):
        if inner := wrapper.search(text):
            text = inner[1]
    return unfenced(text)


def _add(run: TreeRun, found: Values) -> None:
    tree = run.tree
    marks: Shape = {}
    try:
        new = unmarked(
            storable_values({k: found[k] for k in found if k not in tree.values}), "", marks
        )
        assert isinstance(new, dict)
        shape = tree.shape | {at: own | tree.shape.get(at, {}) for at, own in marks.items()}
        check_size([tree.values | new, shape])
        run.tree = replace(tree, values=tree.values | new, shape=shape)
    except TreeLimitError as error:
        run.report(error.text)


def _apply_schema(run: TreeRun) -> None:
    if run.scripts and run.scripts.has_schema:
        if (parsed := run.scripts.parse(run.tree.values)) is None:
            run.report(Text("mvu.start_refused"))
        run.adopt(parsed)
