"""See and correct what the story keeps track of."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from ...db.database import DatabaseReader
from ...errors import UserError
from ...messages import Text
from ...scene.actions.rights import Right
from ...scene.actions.timeline import TimelineActions
from ...scene.menus.display import menu_text
from ...scene.outbox import Answer
from ...scene.reply import escape_markers
from ...scene.story.state import as_text
from ...scene.story.turns import last_turn
from ...unicode import folded
from ..command import CommandRequest, command
from ..lists import Paging
from ..words import shortened

PAGE_VARIABLES = 30

_BETWEEN = re.compile(r"\s*[=＝]\s*|\s*[:：]\s*|\s+|\Z")


@dataclass(frozen=True)
class StateCommands:
    """`state`, `set` and `menu`."""

    db: DatabaseReader
    actions: TimelineActions

    @command("state", "变量", Right.LOOK, "state.about_state")
    async def show(self, request: CommandRequest) -> Answer:
        page = request.number() or 1
        variables = (await last_turn(self.db, request.scene.id)).state.variables
        if not variables:
            return Text("state.none")
        paging = Paging.of(len(variables), PAGE_VARIABLES, page)
        rows = [_row(name, as_text(value)) for name, value in list(variables.items())[paging.span]]
        return [*rows, paging.turn(Text("state.command")) or Text("state.how_to_set")]

    @command("set", "设 设置", Right.REWRITE, "state.about_set")
    async def set_variable(self, request: CommandRequest) -> Answer:
        if not request.args:
            raise UserError("state.set_what")
        names = (await last_turn(self.db, request.scene.id)).state.variables
        name, typed = _name_and_value(request.args, names)
        if not typed and name not in names:
            raise UserError("state.no_such", name=shortened(name))
        state = await self.actions.set_variable(request.actor, name, typed)
        if (value := state.variables.get(escape_markers(name))) is None:
            return Text("state.deleted", name=name)
        return Text("state.set", row=_row(name, shortened(as_text(value))))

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
