"""A person's correction of one value, typed on a phone."""

import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches

from pydantic import JsonValue

from ...errors import UserError
from ...unicode import folded
from ..javascript.ports import MvuScripts
from .documents import UnreadableDocument, plain_scalar, read_document
from .editing import SchemaEditor, editor_for
from .paths import MAX_PATH, Steps, exists, node_at
from .shape import mark
from .tree import VariableTree
from .values import BadCommand, as_number, as_pair, is_number, uses_pairs

NAMED = 5  # Paths in one refusal.
_DIVIDER = re.compile(r"[./·。\[\]\"']+")
_YES_OR_NO = dict.fromkeys(("true", "yes", "on", "1", "是", "开", "真"), True)
_YES_OR_NO |= dict.fromkeys(("false", "no", "off", "0", "否", "关", "假"), False)


def has_path(tree: VariableTree, path: str) -> bool:
    """Whether the path, or its last keys alone, name a value."""
    return bool(_matches(tree, path))


def set_path(tree: VariableTree, path: str, typed: str, scripts: MvuScripts | None) -> VariableTree:
    """The tree with that value changed, or removed if nothing was typed. Raises `UserError`."""
    editor, typed = editor_for(scripts), typed.strip()
    has_schema = isinstance(editor, SchemaEditor)
    if not (steps := _only_match(tree, path)):
        *above, key = _DIVIDER.split(path.strip().rstrip("]\"'"))
        parent = _only_match(tree, ".".join(above))
        if typed and key and (parent or not _plain(".".join(above))):
            with suppress(BadCommand):
                new = editor.insert(tree, parent, key, _guessed(typed))
                if new.values != tree.values:  # A schema drops the keys that it does not know.
                    return new
        raise _unknown(tree, path)
    name, old = ".".join(steps), node_at(tree.values, steps)
    try:
        if not typed:
            return editor.remove(tree, steps)
        plain = has_schema or mark(tree.shape, "", "strictSet") or not uses_pairs(tree.values)
        if not plain and (pair := as_pair(old)):
            old, steps = pair[0], (*steps, "0")
        return editor.put(tree, steps, _like(old, typed, name))
    except BadCommand:
        if typed:
            raise UserError("mvu.refused", path=name) from None
        raise UserError("mvu.must_stay", path=name) from None


def _plain(path: str) -> str:
    plain = _DIVIDER.sub(".", ".".join(folded(path).split())).strip(".")
    return "" if plain == "stat_data" else plain.removeprefix("stat_data.")


def _places(value: JsonValue, steps: Steps = ()) -> Iterator[Steps]:
    if isinstance(value, list):
        value = {str(index): item for index, item in enumerate(value)}
    if isinstance(value, dict):
        for key, item in value.items():
            yield (*steps, key)
            yield from _places(item, (*steps, key))


def _matches(tree: VariableTree, path: str) -> list[Steps]:
    """The places with this path, or else those whose path ends in it."""
    if exists(tree.values, exact := tuple(path.split("."))):
        return [exact]
    if not (wanted := _plain(path)):
        return []
    places = [(steps, _plain(".".join(steps))) for steps in _places(tree.values)]
    whole = [steps for steps, name in places if name == wanted]
    return whole or [steps for steps, name in places if name.endswith(f".{wanted}")]


def _only_match(tree: VariableTree, path: str) -> Steps:
    found = _matches(tree, path)
    if len(found) > 1:
        raise UserError("mvu.several", path=path, paths=[".".join(s) for s in found[:NAMED]])
    return found[0] if found else ()


def _unknown(tree: VariableTree, path: str) -> UserError:
    path = path[:MAX_PATH]
    names = [".".join(steps) for steps in _places(tree.values) if not steps[-1].isdigit()]
    if near := get_close_matches(path, names, NAMED, cutoff=0.5):
        return UserError("mvu.unknown_but_near", path=path, paths=near)
    return UserError("mvu.unknown", path=path)


def _guessed(typed: str) -> JsonValue:
    if typed.startswith(("{", "[")):
        with suppress(UnreadableDocument):
            return read_document(typed, repair=False)
    return plain_scalar(typed)


def _like(old: JsonValue, typed: str, name: str) -> JsonValue:
    """What was typed, as a value of the kind that is there now."""
    if isinstance(old, str):
        return "" if typed in ('""', "''", "“”") else typed
    if isinstance(old, bool):
        if folded(typed) not in _YES_OR_NO:
            raise UserError("mvu.needs_yes_or_no", path=name)
        return _YES_OR_NO[folded(typed)]
    if is_number(old):
        if (number := as_number(folded(typed))) is None:
            raise UserError("mvu.needs_number", path=name)
        return number
    new = _guessed(typed)
    if isinstance(old, list) and not isinstance(new, list):
        if any(isinstance(item, dict | list) for item in old):
            raise UserError("mvu.needs_part", path=name, example=f"{name}.0")
        words = filter(None, map(str.strip, re.split("[,，、]", typed.strip("[]"))))
        return [word if old and isinstance(old[0], str) else plain_scalar(word) for word in words]
    if isinstance(old, dict) and not isinstance(new, dict):
        raise UserError("mvu.needs_part", path=name, example=f"{name}.{next(iter(old), '…')}")
    return new
