"""Write a preset as a file for SillyTavern, with one chat's tuning, and read ours back."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ValidationError, ValidatorFunctionWrapHandler, field_validator

from ..tavern.lenient import as_int, as_mapping
from ..tavern.preset import BUILT_IN, ORDER_ID, identified_prompts, prompt_fields
from .compiled import CompiledPreset
from .selection import EntrySelection, Layout, switched

EXTENSION = "maibot_scene"  # Our key under `extensions`, which SillyTavern keeps and ignores.


class ExportedTuning(BaseModel, strict=True):
    """What of a tuned preset SillyTavern's format has no place for."""

    layout: Layout | None = None
    length: int | None = None
    pov: Literal["first", "second", "third"] | None = None
    style: str | None = None  # The chosen entry, which may not look like a style.
    move_changing: bool | None = None
    keep_order: bool | None = None

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_unset(cls, value: object, read: ValidatorFunctionWrapHandler) -> object:
        """Anybody may have written the file, and one bad field is no reason to lose the rest."""
        try:
            return read(value)
        except ValidationError:
            return None


def exported_tuning(raw: object) -> ExportedTuning | None:
    """None unless the file is somebody's tuned preset."""
    ours = as_mapping(as_mapping(raw).get("extensions")).get(EXTENSION)
    return ExportedTuning.model_validate(dict(ours)) if isinstance(ours, Mapping) else None


def export_preset(
    compiled: CompiledPreset, selection: EntrySelection, tuning: ExportedTuning | None = None
) -> dict[str, Any]:
    """A prompt-manager export becomes a whole preset. All other fields stay as they were."""
    preset = compiled.preset
    edits = {key: text for key, text in selection.edits if key in preset.entries}
    prompts = []
    for identifier, prompt in identified_prompts(preset.raw):
        # Without this flag SillyTavern would drop the prompt, which is sent here.
        flag = {} if identifier in BUILT_IN else {"system_prompt": False}
        edit = {"content": edits.pop(identifier)} if identifier in edits else {}
        prompts.append({**flag, **prompt, "identifier": identifier, **edit})
    # SillyTavern would fill a built-in prompt that is missing with a text of its own.
    written = {prompt["identifier"] for prompt in prompts}
    prompts += [
        {"identifier": key, "name": key, "system_prompt": True}
        | ({"marker": True} if entry.marker else {"role": "system", "content": edits.get(key, "")})
        for key, entry in preset.entries.items()
        if key not in written
    ]
    order = [
        {"identifier": entry.identifier, "enabled": entry.enabled}
        for entry in switched(compiled, selection, (tuning and tuning.layout) or "scene")
    ]
    fields = prompt_fields(preset.raw)
    orders = [
        *_other_orders(fields.get("prompt_order")),
        {"character_id": ORDER_ID, "order": order},
    ]
    if tuning:
        ours = {EXTENSION: tuning.model_dump(exclude_none=True)}
        fields = {**fields, "extensions": {**as_mapping(fields.get("extensions")), **ours}}
    return {**fields, "prompts": prompts, "prompt_order": orders}


def _other_orders(orders: object) -> list[dict[str, Any]]:
    return [
        item
        for item in (orders if isinstance(orders, list) else [])
        if isinstance(item, dict) and "order" in item
        if as_int(item.get("character_id"), 0) != ORDER_ID
    ]
