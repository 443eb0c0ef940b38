"""Hold the parameters that a model wrote against a tool's schema."""

from collections.abc import Iterator, Mapping
from typing import Any

Schema = Mapping[str, Any]

MAX_REFERENCES = 4  # Followed in a row: they may form a circle.


def misnamed(parameters: Mapping[str, Any], schema: Schema) -> list[str]:
    """Unknown names, if a known one is missing: servers ignore them, and act on the default."""
    known = schema.get("properties") or {}
    if schema.get("additionalProperties") or all(name in parameters for name in known):
        return []
    return [name for name in parameters if name not in known]


def without_nulls(value: Any, schema: Schema, root: Schema) -> Any:
    """Models write null for "not given". It stays only where the schema allows it."""
    forms = list(_forms(schema, root))
    if isinstance(value, list):
        items: Schema = next((form["items"] for form in forms if "items" in form), {})
        return [without_nulls(item, items, root) for item in value]
    if not isinstance(value, Mapping):
        return value
    known = {name: s for form in forms for name, s in (form.get("properties") or {}).items()}
    return {
        name: without_nulls(item, known.get(name, {}), root)
        for name, item in value.items()
        if item is not None or any(map(_allows_null, _forms(known.get(name, {}), root)))
    }


def _forms(schema: object, root: Schema, depth: int = 0) -> Iterator[Schema]:
    """The alternatives that a schema offers."""
    if not isinstance(schema, Mapping) or depth > MAX_REFERENCES:
        yield {}
    elif "$ref" in schema:
        target: object = root
        for step in str(schema["$ref"]).split("/")[1:]:
            target = target.get(step) if isinstance(target, Mapping) else None
        yield from _forms(target, root, depth + 1)
    elif choices := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        for choice in choices:
            yield from _forms(choice, root, depth + 1)
    else:
        yield schema


def _allows_null(form: Schema) -> bool:
    fits = "null" in form.get("type", "null") and None in form.get("enum", [form.get("const")])
    return fits or bool(form.get("nullable"))
