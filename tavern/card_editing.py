"""Read and change the texts of a card's JSON. All else in it stays as its author wrote it."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from ..errors import UserError
from .cards import card_fields, parse_card
from .lenient import as_mapping, as_text

FIELDS = (
    "description",
    "personality",
    "scenario",
    "first_mes",
    "mes_example",
    "system_prompt",
    "post_history_instructions",
    "depth_prompt",
    "creator_notes",
)
GREETING = "greeting"  # With a number from 2 on, it names an alternate greeting.

_V2_EMPTY: dict[str, Any] = {
    **{name: "" for name in FIELDS if name != "depth_prompt"},
    "alternate_greetings": [],
    "tags": [],
    "creator": "",
    "character_version": "",
    "extensions": {},
}
_OPTIONAL = ("character_book", "nickname", "group_only_greetings")


def card_texts(raw: Mapping[str, Any]) -> dict[str, str]:
    """Each of `FIELDS`, then `greeting2` and so on."""
    fields = card_fields(raw)
    note = as_mapping(as_mapping(fields.get("extensions")).get("depth_prompt"))
    texts = {name: fields.get(name) for name in FIELDS} | {"depth_prompt": note.get("prompt")}
    texts |= {f"{GREETING}{n}": text for n, text in enumerate(_alternates(fields), 2)}
    return {name: as_text(text).replace("\r", "") for name, text in texts.items()}


def with_text(raw: Mapping[str, Any], field: str, text: str) -> dict[str, Any]:
    """The greeting after the last may be set too, which adds it."""
    fields = card_fields(raw)
    alternates = _alternates(fields)
    places = {f"{GREETING}{place + 2}": place for place in range(len(alternates) + 1)}
    if field in places:
        alternates[places[field] : places[field] + 1] = [text]
        return with_field(raw, "alternate_greetings", alternates)
    if field == "depth_prompt":
        extensions = as_mapping(fields.get("extensions"))
        note = {"depth": 4, "role": "system", **as_mapping(extensions.get(field)), "prompt": text}
        return with_field(raw, "extensions", {**extensions, field: note})
    if field not in FIELDS:
        raise UserError("card_editing.no_field")
    return with_field(raw, field, text)


def with_field(raw: Mapping[str, Any], name: str, value: object) -> dict[str, Any]:
    """Many cards hold a field twice, for old programs and for new. Both copies change."""
    if not isinstance(data := raw.get("data"), Mapping):
        return {**raw, name: value}
    return {**raw, **({name: value} if name in raw else {}), "data": {**data, name: value}}


def as_specified(raw: Mapping[str, Any]) -> dict[str, Any]:
    """As version 2 or 3, with every field under `data`, where SillyTavern looks for it."""
    fields = card_fields(raw)
    known = {name: fields[name] for name in (*_V2_EMPTY, *_OPTIONAL) if name in fields}
    data = deepcopy(_V2_EMPTY) | known | {**as_mapping(raw.get("data"))}
    data["name"] = data.get("name") or parse_card(raw).name
    is_v3 = raw.get("spec") == "chara_card_v3"
    return {**raw, **({} if is_v3 else {"spec": "chara_card_v2", "spec_version": "2.0"}), "data": data}


def _alternates(fields: Mapping[str, Any]) -> list[Any]:
    listed = fields.get("alternate_greetings")
    return list(listed) if isinstance(listed, list) else [listed] if listed else []
