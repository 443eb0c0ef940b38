"""A tree, or what changed in it, as lines for a phone."""

from collections import Counter
from collections.abc import Iterator

from pydantic import JsonValue

from ...messages import Language, Text, render
from .paths import Steps
from .printing import public
from .values import Values, as_pair, compact, uses_pairs

LINE = 40  # Characters of a list that still goes on one line.
CHANGE = 60  # Characters of a value in a line about its change.
_INDENT = "　"  # QQ drops plain spaces at the start of a line.


def tree_lines(values: Values, language: Language) -> list[str]:
    return list(_lines(_readable(values, uses_pairs(values)), language))


def changed_lines(before: Values, after: Values, language: Language) -> list[str]:
    pairs = uses_pairs(before) or uses_pairs(after)
    changes = _changes(_readable(before, pairs), _readable(after, pairs), (), language)
    return [change.render(language) for change in changes]


def _readable(values: Values, pairs: bool) -> JsonValue:
    return _undescribed(public(values)) if pairs else public(values)


def _undescribed(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {k: _undescribed(p[0] if (p := as_pair(v)) else v) for k, v in value.items()}
    return list(map(_undescribed, value)) if isinstance(value, list) else value


def _lines(value: JsonValue, language: Language) -> Iterator[str]:
    if isinstance(value, list):
        value = {str(number): item for number, item in enumerate(value)}
    for key, item in value.items() if isinstance(value, dict) else ():
        words = _words(item, language)
        if not (item and isinstance(item, dict | list)) or (_is_flat(item) and len(words) <= LINE):
            yield Text("mvu.line", name=key, value=words).render(language)
            continue
        yield Text("mvu.line", name=key, value="").render(language).rstrip()
        if isinstance(item, list) and _is_flat(item):
            yield from (f"{_INDENT}· {_words(part, language)}" for part in item)
        else:
            yield from (_INDENT + line for line in _lines(item, language))


def _is_flat(value: JsonValue) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)


def _words(value: JsonValue, language: Language) -> str:
    if isinstance(value, bool):
        return (Text("mvu.yes") if value else Text("mvu.no")).render(language)
    if value in (None, "", [], {}):
        return Text("mvu.nothing").render(language)
    if isinstance(value, dict):
        parts = [f"{key} {_words(item, language)}" for key, item in value.items()]
        return Text("mvu.group", parts=parts).render(language)
    if isinstance(value, list):
        return render([_words(item, language) for item in value], language)
    return " ".join(value.split()) if isinstance(value, str) else compact(value)


def _changes(old: JsonValue, new: JsonValue, steps: Steps, language: Language) -> Iterator[Text]:
    def short(value: JsonValue) -> str:
        words = _words(value, language)
        return words if len(words) <= CHANGE else f"{words[: CHANGE - 1]}…"

    if compact(old) == compact(new):  # To Python, 1 equals true.
        return
    name = "·".join(steps)
    if isinstance(old, dict) and isinstance(new, dict):
        for key, item in new.items():
            if key in old:
                yield from _changes(old[key], item, (*steps, key), language)
            else:
                yield Text("mvu.added", name="·".join((*steps, key)), value=short(item))
        yield from (Text("mvu.removed", name="·".join((*steps, k))) for k in old if k not in new)
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) == len(new) and not _is_flat(new):
            for index, (was, now) in enumerate(zip(old, new, strict=True)):
                yield from _changes(was, now, (*steps, str(index)), language)
            return
        gained, lost = _beyond(new, old), _beyond(old, new)
        if gained:
            yield Text("mvu.gained", name=name, value=short(gained))
        if lost:
            yield Text("mvu.lost", name=name, value=short(lost))
        if not (gained or lost):
            yield Text("mvu.line", name=name, value=short(new))
    elif len(was := short(old)) + len(now := short(new)) > CHANGE:
        yield Text("mvu.line", name=name, value=now)
    else:
        yield Text("mvu.changed", name=name, old=was, new=now)


def _beyond(items: list[JsonValue], others: list[JsonValue]) -> list[JsonValue]:
    """The items that `others` lacks. A second of the same counts."""
    spare = Counter(map(compact, others))
    found = []
    for item in items:
        spare[key := compact(item)] -= 1
        if spare[key] < 0:
            found.append(item)
    return found
