"""What each command does to a tree: under the implied shape, or under the card's schema."""

from contextlib import suppress
from dataclasses import replace

from pydantic import JsonValue

from ..javascript.ports import MvuScripts
from .commands import TreeCommand
from .literals import later, read_argument, unquoted
from .paths import Steps, exists, index_of, node_at, steps_in, with_node, without_node
from .shape import is_open, mark, may_lose, place_of, unmarked, with_template, without_place
from .tree import VariableTree
from .values import (
    BadCommand,
    as_number,
    as_pair,
    check_size,
    compact,
    is_number,
    merged,
    rounded,
    storable,
    storable_values,
    uses_pairs,
)


class TreeEditor:
    """Changes a tree. Each method gives a new one, or raises `BadCommand` or `TreeLimitError`."""

    arithmetic = True

    def run(self, tree: VariableTree, command: TreeCommand) -> VariableTree:
        steps = self.target(tree, command.args[0])
        if command.type == "move" and len(command.args) == 2:
            return self.move(tree, steps, self.target(tree, command.args[1]))
        rest = command.args[1:][-1:] if command.type == "set" else command.args[1:]
        match command.type, [read_argument(arg, arithmetic=self.arithmetic) for arg in rest]:
            case "set", [new]:
                return self.set(tree, steps, new)
            case "add", [amount]:
                return self.add(tree, steps, amount)
            case "insert", [new]:
                return self.insert(tree, steps, None, new)
            case "insert", [key, new]:
                return self.insert(tree, steps, _as_key(key), new)
            case "delete", []:
                return self.remove(tree, steps)
            case "delete", [which]:
                return self.remove_from(tree, steps, which)
        raise BadCommand("wrong number of arguments")

    def target(self, tree: VariableTree, path: str) -> Steps:
        path = unquoted(path)
        if "stat_data" not in tree.values and path.partition(".")[0] == "stat_data":
            path = path.partition(".")[2]
        return steps_in(tree.values, path)

    def set(self, tree: VariableTree, steps: Steps, new: JsonValue) -> VariableTree:
        old = _existing(tree, steps)
        if (pair := as_pair(old)) and _means_value_of(pair, tree, new):
            old, steps = pair[0], (*steps, "0")
        if is_number(old) and isinstance(new, str) and (new := as_number(new)) is None:
            raise BadCommand("not a number")
        return self.put(tree, steps, new)

    def add(self, tree: VariableTree, steps: Steps, amount: JsonValue) -> VariableTree:
        old = _existing(tree, steps)
        if pair := as_pair(old):
            old, steps = pair[0], (*steps, "0")
        if (number := as_number(amount)) is None:
            raise BadCommand("the amount is not a number")
        if (start := as_number(old)) is None:
            return self.put(tree, steps, later(str(old), number))
        if (total := rounded(start + number)) is None:
            raise BadCommand("the sum is too large")
        return self.put(tree, steps, total)

    def insert(
        self, tree: VariableTree, steps: Steps, key: str | None, new: JsonValue
    ) -> VariableTree:
        container, place = _existing(tree, steps), place_of(tree.values, steps)
        known_key = isinstance(container, dict) and key in container
        if container is None:
            container = [] if key == "-" or (key is None and not isinstance(new, dict)) else {}
        elif not (known_key or is_open(tree.shape, place)):
            raise BadCommand("nothing may be added there")
        if key is not None or isinstance(container, list):
            new = with_template(tree.shape, place, new)
        return self.put(tree, steps, _inserted(container, key, new))

    def remove(self, tree: VariableTree, steps: Steps) -> VariableTree:
        _existing(tree, steps)
        if not steps or not self.may_remove(tree, steps):
            raise BadCommand("it may not be removed")
        shape = without_place(tree.shape, place_of(tree.values, steps))
        return self.put(replace(tree, shape=shape), (), without_node(tree.values, steps))

    def may_remove(self, tree: VariableTree, steps: Steps) -> bool:
        in_list = isinstance(node_at(tree.values, steps[:-1]), list)
        return in_list or may_lose(tree.shape, place_of(tree.values, steps[:-1]), steps[-1])

    def remove_from(self, tree: VariableTree, steps: Steps, which: JsonValue) -> VariableTree:
        container = _existing(tree, steps)
        if isinstance(container, list):
            if not self.may_shrink(tree, steps):
                raise BadCommand("the list is closed")
            if not is_number(which) and which in container:
                which = container.index(which)
        return self.remove(tree, (*steps, _as_key(which)))

    def may_shrink(self, tree: VariableTree, steps: Steps) -> bool:
        return is_open(tree.shape, place_of(tree.values, steps))

    def move(self, tree: VariableTree, source: Steps, goal: Steps) -> VariableTree:
        value, tree = _existing(tree, source), self.remove(tree, source)
        if not goal or (exists(tree.values, goal) and index_of(goal[-1]) is None):
            return self.set(tree, goal, value)
        return self.insert(tree, goal[:-1], goal[-1], value)

    def put(self, tree: VariableTree, steps: Steps, new: JsonValue) -> VariableTree:
        shape = dict(tree.shape)
        new = unmarked(storable(new, len(steps)), place_of(tree.values, steps), shape)
        values = with_node(tree.values, steps, new)
        if not isinstance(values, dict):
            raise BadCommand("the root must be an object")
        check_size([values, shape])
        return replace(tree, values=values, shape=shape)


class SchemaEditor(TreeEditor):
    """Anything may be tried, and the schema has the last word on the whole tree."""

    arithmetic = False

    def __init__(self, scripts: MvuScripts) -> None:
        self._scripts = scripts
        self._valid: object = None  # The last values that are known to pass.

    def target(self, tree: VariableTree, path: str) -> Steps:
        steps = super().target(tree, path)
        _check_writable(steps)
        return steps

    def set(self, tree: VariableTree, steps: Steps, new: JsonValue) -> VariableTree:
        return self.put(tree, steps, new)

    def insert(
        self, tree: VariableTree, steps: Steps, key: str | None, new: JsonValue
    ) -> VariableTree:
        _check_writable((key or "",))
        container = node_at(tree.values, steps) if exists(tree.values, steps) else None
        if container is None and key != "-":
            with suppress(BadCommand):
                return self.put(tree, steps, _inserted({}, key, new))
        return self.put(tree, steps, _inserted([] if container is None else container, key, new))

    def may_remove(self, tree: VariableTree, steps: Steps) -> bool:
        return True

    def may_shrink(self, tree: VariableTree, steps: Steps) -> bool:
        return True

    def remove_from(self, tree: VariableTree, steps: Steps, which: JsonValue) -> VariableTree:
        _check_writable((_as_key(which),))
        return super().remove_from(tree, steps, which)

    def move(self, tree: VariableTree, source: Steps, goal: Steps) -> VariableTree:
        value = _existing(tree, source)
        if not source:
            raise BadCommand("the root cannot move")
        return self.put(tree, (), with_node(without_node(tree.values, source), goal, value))

    def put(self, tree: VariableTree, steps: Steps, new: JsonValue) -> VariableTree:
        changed = super().put(tree, steps, new)
        if (parsed := self._scripts.parse(changed.values)) is not None:
            self._valid = values = storable_values(parsed)
            return replace(changed, values=values)
        if tree.values is self._valid or self._scripts.parse(tree.values) is not None:
            self._valid = tree.values
            raise BadCommand("the schema refuses it")
        return changed  # The tree failed before this too, and the story must be able to go on.


def editor_for(scripts: MvuScripts | None) -> TreeEditor:
    return SchemaEditor(scripts) if scripts and scripts.has_schema else TreeEditor()


def _existing(tree: VariableTree, steps: Steps) -> JsonValue:
    try:
        return node_at(tree.values, steps)
    except LookupError:
        raise BadCommand("no such path") from None


def _check_writable(steps: Steps) -> None:
    if any(step.startswith("_") for step in steps):
        raise BadCommand("it is read-only")


def _as_key(value: JsonValue) -> str:
    return value if isinstance(value, str) else compact(value)


def _means_value_of(pair: tuple[JsonValue, str], tree: VariableTree, new: JsonValue) -> bool:
    """Whether `new` is for the first item alone. A list may be meant to replace both."""
    if isinstance(pair[0], list) or mark(tree.shape, "", "strictSet"):
        return False
    if not isinstance(new, list):
        return True
    return new[1:] != [pair[1]] and uses_pairs(tree.values)


def _inserted(container: JsonValue, key: str | None, new: JsonValue) -> JsonValue:
    if isinstance(container, list):
        index = len(container) if key in (None, "-") else as_number(key)
        if isinstance(index, int):
            return [*container[:index], new, *container[index:]]
    elif isinstance(container, dict):
        if key is not None:
            return container | {key: new}
        if isinstance(new, dict):
            return merged(container, new)
    raise BadCommand("it cannot be put there")
