"""See and correct what the story keeps track of."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from ...db.database import DatabaseReader
from ...errors import UserError
from ...messages import Text
from ...scene.actions.rights import Right
from ...scene.actions.timeline import TimelineActions
from ...scene.menus.display import menu_text
from ...scene.outbox import Answer, OneLineAnswer
from ...scene.reply import escape_markers
from ...scene.story.players import unlabelled
from ...scene.story.secrets import is_secret
from ...scene.story.state import as_json, as_text
from ...scene.story.turns import last_turn
from ...tavern import mvu
from ...unicode import LINE_BREAKS, folded, whole_characters
from ..command import CommandRequest, command
from ..lists import Paging
from ..words import shortened

PAGE_VARIABLES = 30
MAX_PATH_WORDS = 8  # A key may hold spaces.

_BETWEEN = re.compile(r"\s*[=＝]\s*|\s*[:：]\s*|\s+|\Z")
# Not those of a backslash, a quote or a control character, which JSON needs.
_ESCAPES = re.compile(r"(?:\\u(?!00(?:5[cC]|22|[01]))[0-9a-fA-F]{4})+")
_YAML_ESCAPE = re.compile(r"\\(?:x|U0000[0-9a-fA-F]{2})[0-9a-fA-F]{2}")  # A tree reads these too.


@dataclass(frozen=True)
class StateCommands:
    """`state`, `set` and `menu`."""

    db: DatabaseReader
    actions: TimelineActions

    @command("state", "变量", Right.LOOK, "state.about_state")
    async def show(self, request: CommandRequest) -> Answer:
        head = await last_turn(self.db, request.scene.id)
        variables, card = (
            head.state.public.variables,
            await self.actions.card_variables(request.actor, head),
        )
        if folded(request.args) == "json":
            return OneLineAnswer(as_json({**variables, **card.as_json()}).translate(LINE_BREAKS))
        rows: list[Text | str] = [_row(name, as_text(value)) for name, value in variables.items()]
        rows += mvu.tree_lines(card.tree.values, request.language) if card.tree else []
        paging = Paging.of(len(rows), PAGE_VARIABLES, request.number() or 1)
        if not rows:
            return Text("state.none")
        return [*rows[paging.span], paging.turn(Text("state.command")) or Text("state.how_to_set")]

    @command("set", "设 设置", Right.REWRITE, "state.about_set")
    async def set_variable(self, request: CommandRequest) -> Answer:
        if not request.args:
            raise UserError("state.set_what")
        head = await last_turn(self.db, request.scene.id)
        names = head.state.public.variables
        tree = (await self.actions.card_variables(request.actor, head)).tree
        args = _spelt_out(request.args)
        name, typed = _name_and_value(args, names)
        if tree and name not in names:
            return await self._set_path(request, args, tree)
        if not (typed or name in names or is_secret(name)):
            raise UserError("state.no_such", name=shortened(name))
        state = await self.actions.set_variable(request.actor, name, typed)
        if is_secret(name):  # The same answer whether or not there was one.
            return Text("state.secret_set")
        if (value := state.public.variables.get(escape_markers(name))) is None:
            return Text("state.deleted", name=name)
        return Text("state.set", row=_row(name, shortened(as_text(value))))

    async def _set_path(self, request: CommandRequest, args: str, tree: mvu.VariableTree) -> Answer:
        gaps = list(islice(_BETWEEN.finditer(args), MAX_PATH_WORDS))
        # Spaces divide keys too. The last word is a value, unless nothing before it is a path.
        ranked = sorted(gaps, key=lambda gap: (gap.start() == len(args), -gap.start()))
        gap = next((g for g in ranked if mvu.has_path(tree, args[: g.start()])), gaps[0])
        after = await self.actions.set_path(request.actor, args[: gap.start()], args[gap.end() :])
        changes = mvu.changed_lines(tree.values, after.values, request.language)
        return Text("state.set", row="\n".join(changes)) if changes else Text("state.unchanged")

    @command("menu", "菜单 选项", Right.LOOK, "state.about_menu")
    async def menu(self, request: CommandRequest) -> Answer:
        snapshot = (await last_turn(self.db, request.scene.id)).snapshot
        return menu_text(snapshot, request.language) or Text("state.no_menu")


def _row(name: str, value: str) -> Text:
    return Text("state.row", name=name, value=value)


def _spelt_out(args: str) -> str:
    """JSON's escapes could hide a speaker's label or a banned word from the checks."""
    if "\\" not in args or not re.search("[\"'`]", args):
        return args
    args = _YAML_ESCAPE.sub(lambda found: "\\u" + found[0][2:].zfill(4)[-4:], args)
    return unlabelled(_ESCAPES.sub(lambda run: whole_characters(json.loads(f'"{run[0]}"')), args))


def _name_and_value(args: str, names: Collection[str]) -> tuple[str, str]:
    """A name that is in use may hold spaces, and is known in any letter case."""
    for name in sorted(names, key=lambda name: (len(name), args.startswith(name)), reverse=True):
        if folded(args[: len(name)]) == folded(name) and (gap := _BETWEEN.match(args, len(name))):
            return name, args[gap.end() :]
    name, value = _BETWEEN.split(args, maxsplit=1)
    return name, value
