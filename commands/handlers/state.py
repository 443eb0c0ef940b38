"""See and correct what the story keeps track of."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from ...db.database import DatabaseReader
from ...errors import UserError
from ...messages import Text
from ...preset_manager.inputs import CardVariables
from ...scene.actions.rights import Right
from ...scene.actions.timeline import TimelineActions
from ...scene.menus import trees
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
            cast = {own.name: own.as_json() for own in card.present.values() if own.as_json()}
            whole = {**variables, **card.as_json(), **({"cast": cast} if cast else {})}
            return OneLineAnswer(as_json(whole).translate(LINE_BREAKS))
        rows: list[Text | str] = [_row(name, as_text(value)) for name, value in variables.items()]
        rows += trees.all_lines(card, request.language)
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
        kept = await self.actions.card_variables(request.actor, head)
        args = _spelt_out(request.args)
        name, typed = _name_and_value(args, names)
        if kept.tree and name not in names:
            return await self._set_path(request, args, kept.tree)
        if name not in names and (whose := _whose(args, kept)):
            return await self._set_path(request, *whose)
        if not (typed or name in names or is_secret(name)):
            raise UserError("state.no_such", name=shortened(name))
        state = await self.actions.set_variable(request.actor, name, typed)
        if is_secret(name):  # The same answer whether or not there was one.
            return Text("state.secret_set")
        if (value := state.public.variables.get(escape_markers(name))) is None:
            return Text("state.deleted", name=name)
        return Text("state.set", row=_row(name, shortened(as_text(value))))

    async def _set_path(
        self, request: CommandRequest, args: str, tree: mvu.VariableTree, card: int = 0
    ) -> Answer:
        path, typed = _path_and_value(args, tree)
        after = await self.actions.set_path(request.actor, path, typed, card)
        changes = mvu.changed_lines(tree.values, after.values, request.language)
        return Text("state.set", row="\n".join(changes)) if changes else Text("state.unchanged")

    @command("menu", "菜单 选项", Right.LOOK, "state.about_menu")
    async def menu(self, request: CommandRequest) -> Answer:
        snapshot = (await last_turn(self.db, request.scene.id)).snapshot
        return menu_text(snapshot, request.language) or Text("state.no_menu")


def _path_and_value(args: str, tree: mvu.VariableTree) -> tuple[str, str]:
    gaps = list(islice(_BETWEEN.finditer(args), MAX_PATH_WORDS))
    # Spaces divide keys too. The last word is a value, unless nothing before it is a path.
    ranked = sorted(gaps, key=lambda gap: (gap.start() == len(args), -gap.start()))
    gap = next((g for g in ranked if mvu.has_path(tree, args[: g.start()])), gaps[0])
    return args[: gap.start()], args[gap.end() :]


def _whose(args: str, kept: CardVariables) -> tuple[str, mvu.VariableTree, int] | None:
    """In a cast: the words less a card's name, its tree and its id. None if no tree is meant."""
    cast = [(own.name, own.tree, card) for card, own in kept.present.items() if own.tree]
    for name, tree, card in sorted(cast, key=lambda each: -len(each[0])):
        if named := re.match(rf"【?{re.escape(name)}[\s.·/|｜:：】的]+(?=\S)", args, re.IGNORECASE):
            rest = args[named.end() :]
            # The name may be the tree's own first key as well.
            is_key = name in tree.values and not mvu.has_path(tree, _path_and_value(rest, tree)[0])
            return args if is_key and not rest.startswith(name) else rest, tree, card
    having = [each for each in cast if mvu.has_path(each[1], _path_and_value(args, each[1])[0])]
    if len(having) > 1:
        names = [name for name, _, _ in having]
        raise UserError("cast.whose_path", names=names, first=names[0], rest=shortened(args))
    return (args, *having[0][1:]) if having else None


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
