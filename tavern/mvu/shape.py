"""The shape that start values imply: every object and list is closed, unless a mark opens it.

Marks are taken out of the values and kept by place. The items of a list share one place.
"""

from pydantic import JsonValue

from .paths import Steps, child_of, exists
from .values import Values, merged

Shape = dict[str, Values]

_OPEN_LIST = "$__META_EXTENSIBLE__$"
_MARKS = ("extensible", "recursiveExtensible", "required", "template")
_ROOT_MARKS = ("strictSet", "strictTemplate", "concatTemplateArray")


def place_of(root: JsonValue, steps: Steps) -> str:
    place = ""
    for step in steps:
        place = _below(place, None if isinstance(root, list) else step)
        root = child_of(root, step) if exists(root, (step,)) else None
    return place


def _below(place: str, key: str | None) -> str:
    return f"{place}/{'~*' if key is None else key.replace('~', '~0').replace('/', '~1')}"


def unmarked(value: JsonValue, place: str, shape: Shape) -> JsonValue:
    """The value without its marks, which are added to `shape`."""

    def keep(meta: JsonValue) -> None:
        known = _MARKS if place else _MARKS + _ROOT_MARKS
        if isinstance(meta, dict) and (marks := {k: meta[k] for k in known if k in meta}):
            shape[place] = shape.get(place, {}) | marks

    if isinstance(value, dict):
        keep(value.get("$meta"))
        return {k: unmarked(v, _below(place, k), shape) for k, v in value.items() if k != "$meta"}
    if not isinstance(value, list):
        return value
    items = []
    for item in value:
        if item == _OPEN_LIST:
            keep({"extensible": True})
        elif isinstance(item, dict) and item.get("$arrayMeta") is True and "$meta" in item:
            keep(item["$meta"])
        else:
            items.append(unmarked(item, _below(place, None), shape))
    return items


def without_place(shape: Shape, place: str) -> Shape:
    """Marks go with their key, except where the other items of a list share them."""
    if "~*" in place:
        return shape
    return {at: marks for at, marks in shape.items() if not f"{at}/".startswith(f"{place}/")}


def mark(shape: Shape, place: str, name: str) -> JsonValue:
    return shape.get(place, {}).get(name)


def is_open(shape: Shape, place: str) -> bool:
    parts = place.split("/")
    above = ("/".join(parts[: n + 1]) for n in range(len(parts)))
    opened = any(mark(shape, at, "recursiveExtensible") is True for at in above)
    return opened or mark(shape, place, "extensible") is True


def may_lose(shape: Shape, place: str, key: str) -> bool:
    required = mark(shape, place, "required")
    return is_open(shape, place) and not (isinstance(required, list) and key in required)


def with_template(shape: Shape, place: str, child: JsonValue) -> JsonValue:
    """A new child of that container, with the defaults that the container gives."""
    template = mark(shape, place, "template")
    if not isinstance(template, list) or isinstance(child, dict):
        return merged(template, child)
    if not isinstance(child, list):
        if mark(shape, "", "strictTemplate"):
            return child
        child = [child]
    appended = mark(shape, "", "concatTemplateArray") is not False
    return child + (template if appended else template[len(child) :])
