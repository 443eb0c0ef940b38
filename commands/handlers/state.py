"""See and correct what the story keeps track of."""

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
from ...scene.story.state import as_json, as_text
from ...scene.story.turns import last_turn
from ...tavern import mvu
from ...unicode import LINE_BREAKS, folded
from ..command import CommandRequest, command
from ..lists import Paging
from ..words import shortened

PAGE_VARIABLES = 30
MAX_PATH_WORDS = 8  # A key may hold spaces.

_BETWEEN = re.compile(r"\s*[=＝]\s*|\s*[:：]\s*|\s+|\Z")


@dataclass(frozen=True)
class StateCommands:
    """`state`, `set` and `menu`."""

    db: DatabaseReader
    actions: TimelineActions

    @command("state", "变量", Right.LOOK, "state.about_state")
    async def show(self, request: CommandRequest) -> Answer:
        head = await last_turn(self.db, request.scene.id)
        variables, card = (
            head.state.variables,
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
        names = head.state.variables
        tree = (await self.actions.card_variables(request.actor, head)).tree
        name, typed = _name_and_value(request.args, names)
        if tree and name not in names:
            return await self._set_path(request, tree)
        if not typed and name not in names:
            raise UserError("state.no_such", name=shortened(name))
        state = await self.actions.set_variable(request.actor, name, typed)
        if (value := state.variables.get(escape_markers(name))) is None:
            return Text("state.deleted", name=name)
        return Text("state.set", row=_row(name, shortened(as_text(value))))

    async def _set_path(self, request: CommandRequest, tree: mvu.VariableTree) -> Answer:
        args = request.args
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


def _name_and_value(args: str, names: Collection[str]) -> tuple[str, str]:
    """A name that is in use may hold spaces, and is known in any letter case."""
    for name in sorted(names, key=lambda name: (len(name), args.startswith(name)), reverse=True):
        if folded(args[: len(name)]) == folded(name) and (gap := _BETWEEN.match(args, len(name))):
            return name, args[gap.end() :]
    name, value = _BETWEEN.split(args, maxsplit=1)
    return name, value
