"""A scripted card's part in a turn: MVU's tree, the variable macros and the templates."""

import json
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from pydantic import JsonValue

from ...log import logger
from ...messages import Text
from ...tavern import mvu
from ...tavern.javascript.card_scripts import card_scripts
from ...tavern.javascript.ports import MvuScripts
from ...tavern.javascript.templates import TemplateScope, has_template, holds, render_templates
from ...tavern.macros.engine import MacroEngine
from ...tavern.macros.inert import escape_macros, unescape_macros
from ...tavern.macros.variables import GLOBAL, LOCAL
from ...tavern.mvu.commands import TreeCommand
from ...tavern.mvu.update import TreeRun
from ...tavern.mvu.values import TreeLimitError, check_size, storable_values
from ..inputs import HistoryLine, PromptSetup, TurnInputs

REPLAYED_LINES = 400
CHAT_LINES = 20  # How far back a template can read.


class CardScripting:
    """Holds a card's variables for one turn, and runs what reads or changes them."""

    def __init__(
        self, setup: PromptSetup, inputs: TurnInputs, engine: MacroEngine, problems: list[Text]
    ) -> None:
        self._setup, self._inputs, self._engine, self._problems = setup, inputs, engine, problems
        self.variables = inputs.card_variables
        self.chat: Sequence[HistoryLine] = inputs.history
        if setup.in_play:
            engine.variable_scopes = self._scopes

    def start(self, greeting: str) -> None:
        if self._setup.uses_mvu:
            self._take(mvu.start_tree(self._setup.books, greeting, self._plain, self._scripts))

    def update(self, reply: str) -> None:
        if self.variables.tree:
            self._take(mvu.update_tree(self.variables.tree, reply, self._scripts))

    def apply(self, text: str, commands: list[TreeCommand]) -> None:
        """This card's share of a reply that several cards have part in."""
        if self.variables.tree:
            run = TreeRun(self.variables.tree, self._scripts)
            run.apply(text, commands, [])
            self._take(run.result())

    def catch_up(self, *, replays: bool) -> None:
        """Read the books that are new. A story with no tree yet, as from a log, is played over."""
        if not self._setup.uses_mvu:
            return
        if tree := self.variables.tree:
            if books := [
                b for b in self._setup.books if b.start_values and b.name not in tree.books
            ]:
                self._take(mvu.with_new_books(tree, books, self._plain, self._scripts))
            return
        self.start("")
        for line in self.chat[-REPLAYED_LINES:] if replays else ():
            if line.role == "assistant":
                self.update(line.content)

    def correct(self, path: str, typed: str) -> None:
        if tree := self.variables.tree:
            self._take(mvu.TreeUpdate(mvu.set_path(tree, path, typed, self._scripts), []))

    def is_scripted(self, source: str) -> bool:
        return self._setup.in_play and (has_template(source) or mvu.has_variable_macros(source))

    def render(self, sources: Sequence[str], labels: Sequence[str]) -> Sequence[str]:
        """Authors' texts, before their macros, with their templates run."""
        if not (self._setup.in_play and any(map(has_template, sources))):
            return sources
        scope = self._template_scope()
        done = render_templates(self._setup.javascript, sources, scope, labels)
        self._problems += done.problems
        self._keep(done.message)
        for sign, old, new in (
            (LOCAL, scope.local, done.local),
            (GLOBAL, scope.global_, done.global_),
        ):
            for name in old.keys() - new.keys():
                self._engine.variables.delete(sign + name)
            for name, value in new.items():
                if name not in old or old[name] != value:
                    self._engine.variables.set(
                        sign + name, escape_macros(unescape_macros(_as_text(value)))
                    )
        return done.texts

    def holds(self, condition: str) -> bool:
        return holds(self._setup.javascript, [condition], self._template_scope(), self._problems)[0]

    @cached_property
    def _scripts(self) -> MvuScripts | None:
        setup = self._setup
        return card_scripts(
            setup.javascript,
            setup.card.helper_scripts,
            self._problems,
            user=setup.user,
            seed=self._seed,
            now=self._inputs.now,
        )

    @cached_property
    def _seed(self) -> int:
        return zlib.crc32(f"{self._setup.seed} {self._inputs.now}".encode())

    def _take(self, update: mvu.TreeUpdate) -> None:
        self.variables = replace(self.variables, tree=update.tree)
        self._problems += update.problems
        if update.skipped:  # The commands themselves are story, which stays out of the log.
            logger.info(
                "{} of a reply's variable commands could not be applied", len(update.skipped)
            )

    def _keep(self, message: Mapping[str, JsonValue]) -> None:
        """What templates wrote, unless that passes the tree's limits."""
        if message == self.variables.as_json():
            return
        try:
            others, tree = storable_values(dict(message)), self.variables.tree
            check_size(others)
        except TreeLimitError as error:
            self._problems.append(error.text)
            return
        if tree and isinstance(values := others.pop("stat_data", None), dict):
            tree = replace(tree, values=values)
        self.variables = replace(self.variables, tree=tree, others=others)

    def _plain(self, source: str) -> str:
        """What a macro prints. It changes no variable: the text's own pass does that."""
        with self._engine.variables.rolled_back():
            return unescape_macros(self._engine.expand_field(source))

    def _scopes(self) -> dict[str, Mapping[str, JsonValue]]:
        chat, global_ = (
            {name: _as_value(text) for name, text in self._engine.variables.scope(sign).items()}
            for sign in (LOCAL, GLOBAL)
        )
        return {"message": self.variables.as_json(), "chat": chat, "global": global_}

    def _template_scope(self) -> TemplateScope:
        scopes, context = self._scopes(), self._engine.context
        return TemplateScope(
            message=scopes["message"],
            local=scopes["chat"],
            global_=scopes["global"],
            names={"user": context.user, "char": context.char},
            chat=[(line.role, line.content) for line in self.chat[-CHAT_LINES:]],
            seed=self._seed,
            now=self._inputs.now,
            entry=self._entry,
            expand=self._plain,
        )

    def _entry(self, book: str | None, title: str) -> str | None:
        books = sorted(self._setup.books, key=lambda each: each.name != book)
        entries = [entry for each in books for entry in each.entries]
        named = (e for e in entries if title in (e.title, e.key.rpartition("#")[2]))
        found = next(named, None) or next((e for e in entries if title in e.title), None)
        return found.content if found else None


def _as_value(text: str) -> JsonValue:
    """Macro variables are all text. A number or a list that a template stored comes back as one."""
    text = unescape_macros(text)
    with suppress(ValueError, RecursionError):
        value: JsonValue = json.loads(text, parse_constant=str)
        if _as_text(value) == text:
            return value
    return text


def _as_text(value: JsonValue) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
