"""Find the wrong values among those written, and say what each setting takes."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from ..messages import Text
from .sections import AccessSettings, ModelPrice, PlaySettings, SettingsSection

_ID = re.compile(r"[\w:@.-]+", re.ASCII)


@dataclass(frozen=True)
class SettingProblem:
    """Something written that cannot be used."""

    key: str  # "prompt.context_tokens", or "models.prices.2.input".
    written: str = field(repr=False)  # Only to compare. It may be a secret.
    cause: Text
    outcome: Text | str = ""

    @property
    def text(self) -> Text:
        if not self.outcome:
            return self.cause
        return Text("settings.wrong_in_file", cause=self.cause, outcome=self.outcome)


def usable(
    written: Mapping[str, Any], earlier: SettingsSection, path: str = ""
) -> tuple[dict[str, Any], list[SettingProblem]]:
    """What was written, with the earlier value in place of each wrong one, and what was wrong."""
    section, before = type(earlier), earlier.model_dump()
    values, problems = {}, []
    for name, value in written.items():
        if not (about := section.model_fields.get(name)):
            problems.append(SettingProblem(path + name, "", Text("settings.unknown_key", key=name)))
            continue
        key, old, found = path + name, getattr(earlier, name), list[SettingProblem]()
        if isinstance(old, SettingsSection) and isinstance(value, Mapping):
            value, found = usable(value, old, f"{key}.")
        elif (row := _row_type(about)) and isinstance(value, list):
            value, found = _usable_rows(value, row, old, key)
        try:
            read = getattr(section.model_validate({name: value}), name)
        except ValidationError:
            kept = Text("settings.list_stays")
            if about.repr and not isinstance(old, list | SettingsSection):
                kept = Text("settings.stays", value=json.dumps(old, ensure_ascii=False))
            found = [SettingProblem(key, repr(value), _cause(key, about, _wanted(about)), kept)]
            value = before[name]
        else:
            is_ids = section is AccessSettings and isinstance(read, list)
            if is_ids and not all(map(_ID.fullmatch, read)):
                cause = _cause(key, about, Text("settings.wants_ids"))
                found = [SettingProblem(key, repr(read), cause, Text("settings.fits_nobody"))]
        values[name] = value
        problems += found
    return values, problems


def _usable_rows(
    rows: list[Any], kind: type[SettingsSection], earlier: list[SettingsSection], key: str
) -> tuple[list[Any], list[SettingProblem]]:
    """A row is known by its first field. A new price that is wrong must not count as free."""
    first, kept, problems = next(iter(kind.model_fields)), [], []
    for number, row in enumerate(rows, 1):
        if isinstance(row, Mapping):
            twin = next((old for old in earlier if getattr(old, first) == row.get(first)), None)
            row, found = usable(row, twin or kind(), f"{key}.{number}.")
            if found and not twin and kind is ModelPrice:
                problems += [replace(p, outcome=Text("settings.row_unused")) for p in found]
                continue
            problems += found
        kept.append(row)
    return kept, problems


def _row_type(about: FieldInfo) -> type[SettingsSection] | None:
    kinds = (kind for kind in get_args(about.annotation) if isinstance(kind, type))
    return next((kind for kind in kinds if issubclass(kind, SettingsSection)), None)


def _cause(key: str, about: FieldInfo, wanted: Text) -> Text:
    form: Any = about.json_schema_extra
    zh, en = (form["label"], form["i18n"]["en"]["label"]) if form else (key, key)
    return Text("settings.wrong_value", zh=zh, en=en, key=key, wanted=wanted)


def _wanted(about: FieldInfo) -> Text:
    """What a field takes, said from its type and bounds."""
    kind = about.annotation
    if kind in (int, float):
        (bound,) = about.metadata or [None]
        if hasattr(bound, "gt"):
            return Text("settings.wants_positive")
        key = "settings.wants_whole" if kind is int else "settings.wants_number"
        return Text(key, least=getattr(bound, "ge", 0))
    if kind is bool or get_origin(kind) is Literal:
        return Text("settings.wants_one_of", choices=get_args(kind) or ("true", "false"))
    if kind is str:
        is_zone = about is PlaySettings.model_fields["utc_offset"]
        return Text("settings.wants_zone" if is_zone else "settings.wants_text")
    return Text("settings.wants_list" if get_origin(kind) is list else "settings.wants_section")
