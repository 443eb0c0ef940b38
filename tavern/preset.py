"""Chat-completion presets and prompt-manager exports, read as leniently as they are written."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..errors import UserError
from .lenient import Role, as_flag, as_int, as_mapping, as_text
from .request import PresetFormats, SamplerParams, read_formats, read_params
from .scripts import RegexScript, read_scripts
from .secrets import embedded_json, without_secrets

MAX_ENTRIES = 5000
ORDER_ID = 100001  # The `character_id` of the order that SillyTavern uses,
STOCK_ORDER_ID = 100000  # and of the one that it leaves in every file.

FACTORY_ORDER = (
    "main",
    "worldInfoBefore",
    "personaDescription",
    "charDescription",
    "charPersonality",
    "scenario",
    "enhanceDefinitions",
    "nsfw",
    "worldInfoAfter",
    "dialogueExamples",
    "chatHistory",
    "jailbreak",
)
BUILT_IN = frozenset(FACTORY_ORDER)
MARKERS = BUILT_IN - {"main", "nsfw", "jailbreak", "enhanceDefinitions"}

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "model": "assistant"}
_OLD_FIELDS = {"main_prompt": "main", "nsfw_prompt": "nsfw", "jailbreak_prompt": "jailbreak"}
_TEXT_COMPLETION_FIELDS = frozenset(
    {"temp", "rep_pen", "sampler_order", "samplers", "tail_free_sampling"}
    | {"input_sequence", "story_string", "instruct"}
)


@dataclass(frozen=True)
class PresetEntry:
    """One prompt of a preset."""

    identifier: str
    name: str
    content: str = ""
    role: Role = "system"
    enabled: bool = False  # As the order has it; the prompt's own flag means nothing.
    marker: bool = False  # It stands for the card, the lore or the history.
    called_marker: bool = False  # The file says so, although it may be an entry of its own.
    injected: bool = False  # It goes into the history, at `depth`.
    depth: int = 4
    order: int = 100
    forbid_overrides: bool = False
    triggered: bool = True  # False if it is only for a swipe, an impersonation and the like.
    lost: bool = False  # SillyTavern runs its macros and then never sends it.


@dataclass(frozen=True, eq=False)
class Preset:
    """A chat-completion preset as its file has it: entries, order, samplers and scripts."""

    name: str
    # By identifier: those of `order`, then the rest as in the file.
    entries: Mapping[str, PresetEntry]
    order: tuple[str, ...]  # Identifiers, switched on or not. Each is in `entries`, once.
    has_order: bool  # If false, `order` is SillyTavern's factory order.
    formats: PresetFormats
    params: SamplerParams
    scripts: tuple[RegexScript, ...]
    extension_scripts: tuple[RegexScript, ...]  # Those that only an extension of SillyTavern runs.
    raw: Mapping[str, Any]  # The whole file, less its secrets.


def is_preset(raw: Any) -> bool:
    """True for text-completion presets too, so that `parse_preset` can say why it refuses one."""
    return isinstance(raw, dict) and (
        "prompts" in prompt_fields(raw)
        or "prompt_order" in raw
        or not raw.keys().isdisjoint({*_OLD_FIELDS, *_TEXT_COMPLETION_FIELDS})
    )


def parse_preset(raw: Any, name: str) -> Preset:
    if not is_preset(raw):
        raise UserError("preset.not_a_preset")
    raw = _modernised(raw)
    _check_prompts(raw)
    raw = without_secrets(raw)
    written: dict[str, PresetEntry] = {}
    for identifier, prompt in identified_prompts(raw):
        written.setdefault(identifier, _entry(identifier, prompt))
    # SillyTavern supplies the built-in prompts that a file leaves out.
    known = {key: PresetEntry(key, key, marker=key in MARKERS) for key in FACTORY_ORDER} | written
    listed = _switches(prompt_fields(raw).get("prompt_order"), known)
    switches = listed or {key: key != "enhanceDefinitions" for key in FACTORY_ORDER}
    entries = {key: replace(known[key], enabled=on) for key, on in switches.items()}
    entries |= {key: entry for key, entry in written.items() if key not in switches}
    scripts = tuple(read_scripts(_dig(raw, "extensions", "regex_scripts")))
    return Preset(
        name=name,
        entries=entries,
        order=tuple(switches),
        has_order=bool(listed),
        formats=read_formats(raw),
        params=read_params(raw),
        scripts=scripts,
        extension_scripts=tuple(_extension_scripts(raw, entries, scripts)),
        raw=raw,
    )


def prompt_fields(raw: Mapping[str, Any]) -> Mapping[str, Any]:
    """The object that holds `prompts` and `prompt_order`: a prompt-manager export nests it."""
    data = raw.get("data")
    return data if "prompts" not in raw and isinstance(data, dict) else raw


def identified_prompts(raw: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, prompt in enumerate(prompt_fields(raw)["prompts"], 1):
        if isinstance(prompt, dict):
            yield as_text(prompt.get("identifier")) or f"entry-{number}", prompt


def _modernised(raw: dict[str, Any]) -> dict[str, Any]:
    """Presets from before the prompt manager keep three prompts in fields of their own."""
    texts = {key: as_text(raw[field]) for field, key in _OLD_FIELDS.items() if raw.get(field)}
    if not texts:
        return raw
    prompts = list(map(as_mapping, raw["prompts"])) if isinstance(raw.get("prompts"), list) else []
    for key, text in texts.items():
        blank = {"identifier": key, "name": key, "system_prompt": True, "role": "system"}
        old = next((prompt for prompt in prompts if prompt.get("identifier") == key), blank)
        prompts = [prompt for prompt in prompts if prompt is not old]
        prompts.insert(0, {**old, "content": text})
    kept = {key: value for key, value in raw.items() if key not in _OLD_FIELDS}
    return kept | {"prompts": prompts}


def _check_prompts(raw: Mapping[str, Any]) -> None:
    prompts = prompt_fields(raw).get("prompts")
    if prompts is None and not _TEXT_COMPLETION_FIELDS.isdisjoint(raw):
        raise UserError("preset.text_completion")
    if not isinstance(prompts, list) or not any(isinstance(prompt, dict) for prompt in prompts):
        raise UserError("preset.no_prompts")
    if len(prompts) > MAX_ENTRIES:
        raise UserError("preset.too_many_entries", limit=MAX_ENTRIES)


def _entry(identifier: str, prompt: Mapping[str, Any]) -> PresetEntry:
    injected = as_int(prompt.get("injection_position"), 0) == 1
    depth = as_int(prompt.get("injection_depth"), None)
    triggers = prompt.get("injection_trigger")
    if injected:
        lost = depth is None or not (prompt.get("role") or identifier in MARKERS)
    else:
        lost = identifier not in BUILT_IN and as_flag(prompt.get("system_prompt"))
    return PresetEntry(
        identifier=identifier,
        name=as_text(prompt.get("name")).strip() or identifier,
        content=as_text(prompt.get("content")),
        role=_ROLES.get(as_text(prompt.get("role")).lower(), "system"),
        marker=identifier in MARKERS,
        called_marker=as_flag(prompt.get("marker")),
        injected=injected,
        depth=4 if depth is None else max(depth, 0),
        order=as_int(prompt.get("injection_order"), 100),
        forbid_overrides=as_flag(prompt.get("forbid_overrides")),
        triggered=not (isinstance(triggers, list) and triggers) or "normal" in triggers,
        lost=lost,
    )


def _switches(orders: Any, known: Mapping[str, PresetEntry]) -> dict[str, bool]:
    """The first order that names a known prompt: 100001, another list, 100000, bare items."""
    if isinstance(orders, dict):
        orders = [orders]
    if not isinstance(orders, list):
        return {}
    lists = [item for item in orders if isinstance(_dig(item, "order"), list)]
    ranks = {ORDER_ID: -1, STOCK_ORDER_ID: 1}
    lists.sort(key=lambda item: ranks.get(as_int(item.get("character_id"), 0), 0))
    for items in [*(item["order"] for item in lists), orders]:
        switches: dict[str, bool] = {}
        for item in items:
            if (identifier := as_text(_dig(item, "identifier"))) in known:
                switches.setdefault(identifier, as_flag(item.get("enabled")))
        if switches:
            return switches
    return {}


def _extension_scripts(
    raw: Mapping[str, Any], entries: Mapping[str, PresetEntry], own: Sequence[RegexScript]
) -> list[RegexScript]:
    """An extension keeps its scripts in several places, and the copies need not agree."""
    places = [_dig(raw, "extensions", "SPreset")]
    places += [embedded_json(entry.content) for entry in entries.values() if not entry.enabled]
    known, names = set(own), {script.name for script in own}
    found = []
    for place in places:
        scripts = read_scripts(_dig(place, "RegexBinding", "regexes") or place)
        for script in scripts:
            if script not in known and script.name not in names:
                known.add(script)
                found.append(script)
        names.update(script.name for script in scripts)
    return found


def _dig(value: Any, *path: str) -> Any:
    for key in path:
        value = as_mapping(value).get(key)
    return value
