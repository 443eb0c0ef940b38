"""Apply a text's commands to a tree, and let the card's event scripts take part."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace

from pydantic import JsonValue

from ...messages import Text
from ..javascript.ports import MvuScripts
from .commands import KINDS, MAX_COMMANDS, TreeCommand, find_commands
from .editing import SchemaEditor, TreeEditor, editor_for
from .paths import Steps, exists, node_at, path_of, with_node
from .tree import TreeUpdate, VariableTree
from .values import BadCommand, TreeLimitError, Values, as_pair, compact, storable_values

MIN_REPLY = 5


def update_tree(tree: VariableTree, reply: str, scripts: MvuScripts | None) -> TreeUpdate:
    """The tree after a reply. A command that fails costs only itself."""
    run = TreeRun(tree, scripts)
    if len(reply) >= MIN_REPLY:
        run.apply(reply, *find_commands(reply))
    return run.result()


class TreeRun:
    """A tree on its way through commands and events, and what went wrong on the way."""

    def __init__(self, tree: VariableTree, scripts: MvuScripts | None) -> None:
        self.tree = tree
        self.scripts = scripts
        self._problems: dict[str, Text] = {}
        self._skipped: list[str] = []
        self._changes: list[tuple[Steps, str]] = []

    def result(self) -> TreeUpdate:
        return TreeUpdate(self.tree, list(self._problems.values()), self._skipped)

    def report(self, problem: Text) -> None:
        self._problems[repr(problem)] = problem

    def adopt(self, values: JsonValue) -> None:
        """Take the values that a script left, if they are fit to keep."""
        try:
            if isinstance(values, dict):
                self.tree = replace(self.tree, values=storable_values(values))
        except TreeLimitError as error:
            self.report(error.text)

    def emit(self, event: str, arguments: Callable[[], list[JsonValue]]) -> list[JsonValue]:
        """The arguments as listeners left them. With no listener, none are even built."""
        if not (self.scripts and self.scripts.listens(event)):
            return []
        return self.scripts.emit(event, arguments())

    def announce(self, event: str, rest: Callable[[], list[JsonValue]] = list) -> list[JsonValue]:
        """An event whose first argument is the variables, which listeners may change."""
        match self.emit(event, lambda: [self._variables(), *rest()]):
            case [{"stat_data": values}, *others]:
                self.adopt(values)
                return others
        return []

    def apply(self, text: str, commands: list[TreeCommand], broken: list[str]) -> None:
        self._skipped += broken
        before = self.tree
        self.announce("mag_variable_update_started")
        commands = self._within_limit(commands)
        match self.announce("mag_command_parsed", lambda: [list(map(_as_json, commands)), text]):
            case [list(edited), *_]:
                commands = self._within_limit(list(filter(None, map(_from_json, edited))))
        editor = editor_for(self.scripts)
        for command in commands:
            self._run(editor, command)
        self.announce("mag_variable_update_ended", lambda: [_variables_of(before, [])])
        if self.tree.values != before.values:
            match self.emit(
                "mag_before_message_update",
                lambda: [{"variables": self._variables(), "message_content": text}],
            ):
                case [{"variables": {"stat_data": values}}]:
                    self.adopt(values)

    def _within_limit(self, commands: list[TreeCommand]) -> list[TreeCommand]:
        if len(commands) > MAX_COMMANDS:
            self.report(Text("mvu.too_many_commands", limit=MAX_COMMANDS))
        return commands[:MAX_COMMANDS]

    def _run(self, editor: TreeEditor, command: TreeCommand) -> None:
        before = self.tree
        try:
            self.tree = editor.run(before, command)
        except (BadCommand, TreeLimitError) as error:
            self._skipped.append(f"{command.full_match[:100]}: {error}")
            if isinstance(error, TreeLimitError):
                self.report(error.text)
            return
        if not self.scripts or isinstance(editor, SchemaEditor):
            return
        steps = editor.target(before, command.args[0])
        old, new = (_changed_part(tree, steps, command) for tree in (before, self.tree))
        was, now = (compact(value).strip('"') for value in (old, new))
        reason = f"({command.reason})" if command.reason else ""
        self._changes.append((steps, f"{was}->{now} {reason}"))
        match self.emit(
            "mag_variable_updated", lambda: [_copy(self.tree.values), path_of(steps), old, new]
        ):
            case [values, *_]:
                self.adopt(values)

    def _variables(self) -> JsonValue:
        return _variables_of(self.tree, self._changes)


def _variables_of(tree: VariableTree, changes: list[tuple[Steps, str]]) -> JsonValue:
    display: JsonValue = _copy(tree.values)
    delta: JsonValue = {}
    for steps, change in changes:
        with suppress(BadCommand):  # Its parent has changed as a whole.
            display = with_node(display, steps, change)
            delta = with_node(delta, steps, change)
    return {"stat_data": _copy(tree.values), "display_data": display, "delta_data": delta}


def _copy(values: Values) -> Values:
    """Listeners change their arguments, and earlier turns share these branches."""
    return storable_values(values)


def _changed_part(tree: VariableTree, steps: Steps, command: TreeCommand) -> JsonValue:
    value = node_at(tree.values, steps) if exists(tree.values, steps) else None
    pair = as_pair(value) if command.type == "set" else None
    return pair[0] if pair else value


def _as_json(command: TreeCommand) -> JsonValue:
    return asdict(command) | {"args": list(command.args)}


def _from_json(item: JsonValue) -> TreeCommand | None:
    match item:
        case {"type": str(kind), "args": [_, *_] as args, **rest} if kind in KINDS:
            sources = tuple(arg if isinstance(arg, str) else compact(arg) for arg in args)
            source, reason = (str(rest.get(key) or "") for key in ("full_match", "reason"))
            return TreeCommand(KINDS[kind], sources, source, reason)
    return None
