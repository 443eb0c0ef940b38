"""See and correct what the story keeps track of."""

import re
from collections.abc import Collection

from ...errors import UserError
from ...messages import Text
from ...scene.actions.timeline import last_turn, revise_state
from ...scene.menus.display import menu_text
from ...scene.outbox import Answer
from ...scene.story.changes import with_variable
from ...scene.story.state import as_text
from ...unicode import folded
from ..access import require_on, require_part_in
from ..command import Command
from ..lists import Paging
from ..request import CommandRequest, Rank
from ..shortening import shortened

PAGE_VARIABLES = 30

_BETWEEN = re.compile(r"\s*[=＝]\s*|\s*[:：]\s*|\s+|\Z")


async def show(request: CommandRequest) -> Answer:
    variables = (await last_turn(request.services, request.scene)).state.variables
    if not variables:
        return Text("state.none")
    paging = Paging.of(len(variables), PAGE_VARIABLES, request.words_and_page()[1])
    rows = [_row(name, as_text(value)) for name, value in list(variables.items())[paging.span]]
    return [*rows, paging.turn(Text("state.command")) or Text("state.how_to_set")]


async def set_variable(request: CommandRequest) -> Answer:
    require_on(request)
    if not request.args:
        raise UserError("state.set_what")
    head = await last_turn(request.services, request.scene)
    await require_part_in(request, head)
    name, typed = _name_and_value(await request.free_text(), head.state.variables)
    if not typed and name not in head.state.variables:
        raise UserError("state.no_such", name=shortened(name))
    state = with_variable(head.state, name, typed)
    await revise_state(request.services, request.scene, head, state)
    if name not in state.variables:
        return Text("state.deleted", name=name)
    return Text("state.set", row=_row(name, shortened(as_text(state.variables[name]))))


async def menu(request: CommandRequest) -> Answer:
    state = (await last_turn(request.services, request.scene)).state
    return menu_text(state, request.language) or Text("state.no_menu")


def _row(name: str, value: str) -> Text:
    return Text("state.row", name=name, value=value)


def _name_and_value(args: str, names: Collection[str]) -> tuple[str, str]:
    """A name that is in use may hold spaces, and is known in any letter case."""
    for name in sorted(names, key=lambda name: (len(name), args.startswith(name)), reverse=True):
        if folded(args[: len(name)]) == folded(name) and (gap := _BETWEEN.match(args, len(name))):
            return name, args[gap.end() :]
    name, value = _BETWEEN.split(args, maxsplit=1)
    return name, value


COMMANDS = (
    Command("state", ("变量",), Rank.PLAYER, show, "state.about_state"),
    Command("set", ("设", "设置"), Rank.PLAYER, set_variable, "state.about_set"),
    Command("menu", ("菜单", "选项"), Rank.PLAYER, menu, "state.about_menu"),
)
