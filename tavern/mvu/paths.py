"""Paths into a tree, written as lodash writes them: `a.b[0]["c d"]`."""

import re
from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from .values import MAX_DEPTH, BadCommand, compact, too_deep

Steps = tuple[str, ...]

_STEP = re.compile(
    r"""\[\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')\s*\]"""
    r"""|(?<![^.])(?:"([^"]*)"|'([^']*)')(?![^.\[])"""
    r"|([^.\[\]]+)"
)
_INDEX = re.compile(r"[0-9]{1,9}")
MAX_PATH = 1000


def steps_of(path: str) -> Steps:
    if len(path) > MAX_PATH:
        return (path,)
    found = ((step.lastindex or 0, step) for step in _STEP.finditer(path))
    return tuple(re.sub(r"\\(.)", r"\1", s[n]) if n <= 2 else s[n] for n, s in found)


def path_of(steps: Sequence[str]) -> str:
    parts = (f".{s}" if re.fullmatch(r"[^.\[\]\"']+", s) else f"[{compact(s)}]" for s in steps)
    return "".join(parts).removeprefix(".")


def index_of(step: str) -> int | None:
    return int(step) if _INDEX.fullmatch(step) else None


def child_of(node: JsonValue, step: str) -> JsonValue:
    """Raises `LookupError` if there is none."""
    if isinstance(node, dict):
        return node[step]
    if isinstance(node, list) and (index := index_of(step)) is not None:
        return node[index]
    raise KeyError(step)


def node_at(root: JsonValue, steps: Steps) -> JsonValue:
    """Raises `LookupError` if there is none."""
    for step in steps:
        root = child_of(root, step)
    return root


def exists(root: JsonValue, steps: Steps) -> bool:
    try:
        node_at(root, steps)
    except LookupError:
        return False
    return True


def steps_in(root: JsonValue, path: str) -> Steps:
    """The steps that a path means in this tree, where a key such as `Mr. Fox` may hold dots."""
    rest, steps = steps_of(path), list[str]()
    while rest:
        taken = 1
        if isinstance(root, dict):
            lengths = range(1, min(len(rest), MAX_DEPTH) + 1)
            taken = next((n for n in lengths if ".".join(rest[:n]) in root), 1)
        step, rest = ".".join(rest[:taken]), rest[taken:]
        steps.append(step)
        root = child_of(root, step) if exists(root, (step,)) else None
    return tuple(steps)


def value_at(values: Mapping[str, JsonValue], path: str, default: JsonValue = None) -> JsonValue:
    """What lodash's `get` gives. An empty path means everything."""
    if path in values:
        return values[path]
    root = dict(values)
    steps = steps_in(root, path)
    if exists(root, steps):
        return node_at(root, steps)
    if steps[-1] == "length" and exists(root, steps[:-1]):
        parent = node_at(root, steps[:-1])
        return len(parent) if isinstance(parent, list | str) else default
    return default


def with_node(root: JsonValue, steps: Steps, new: JsonValue) -> JsonValue:
    """A tree with `new` at that place, and with any containers that were missing on the way."""
    if not steps:
        return new
    if len(steps) > MAX_DEPTH:
        raise too_deep()
    step, rest, index = steps[0], steps[1:], index_of(steps[0])
    if root is None:
        root = [] if index == 0 else {}
    if isinstance(root, dict) and step != "__proto__":
        return root | {step: with_node(root.get(step), rest, new)}
    if isinstance(root, list):
        index = len(root) if step == "-" else index
        if index is not None and index <= len(root):
            old = root[index] if index < len(root) else None
            return [*root[:index], with_node(old, rest, new), *root[index + 1 :]]
    raise BadCommand(f"there is no place for {step}")


def without_node(root: JsonValue, steps: Steps) -> JsonValue:
    """A tree without that key or item, which exists."""
    parent, last = node_at(root, steps[:-1]), steps[-1]
    if isinstance(parent, list):
        parent = parent[: int(last)] + parent[int(last) + 1 :]
    elif isinstance(parent, dict):
        parent = {key: item for key, item in parent.items() if key != last}
    return with_node(root, steps[:-1], parent)
