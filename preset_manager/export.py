"""Write a preset as a file for SillyTavern, with one chat's switches and edits."""

from typing import Any

from ..tavern.lenient import as_int
from ..tavern.preset import BUILT_IN, ORDER_ID, identified_prompts, prompt_fields
from .compiled import CompiledPreset
from .selection import EntrySelection, switched


def export_preset(compiled: CompiledPreset, selection: EntrySelection) -> dict[str, Any]:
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
        for entry in switched(compiled, selection)
    ]
    fields = prompt_fields(preset.raw)
    orders = [
        *_other_orders(fields.get("prompt_order")),
        {"character_id": ORDER_ID, "order": order},
    ]
    return {**fields, "prompts": prompts, "prompt_order": orders}


def _other_orders(orders: object) -> list[dict[str, Any]]:
    return [
        item
        for item in (orders if isinstance(orders, list) else [])
        if isinstance(item, dict) and "order" in item
        if as_int(item.get("character_id"), 0) != ORDER_ID
    ]
