"""The owner's settings. Labels and help are in `messages/settings.toml`."""

import codecs
import json
import re
import shutil
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin
from unicodedata import normalize

from maibot_sdk import PluginConfigBase
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic.fields import FieldInfo

from .errors import UserError
from .messages import Language, Text
from .pasted_keys import models_without_keys

CONFIG_FILE = Path(__file__).with_name("config.toml")

# Each default that a release changed, as (section, key, the default before). Only ever append.
FORMER_DEFAULTS: list[tuple[str, str, object]] = [
    ("prompt", "reply_cap", 8192),
    ("models", "timeout_seconds", 300),
    ("models", "side_timeout_seconds", 60),
]
FIRST_RELEASE_KEYS = 49  # Its file spelt out every default, and has no `defaults_seen`.

_OFFSET = re.compile(r"(?:UTC|GMT)?(?:([+-]?)([0-9]{1,2})(?::?([0-9]{2}))?)?")
_NUMBER = re.compile(r"((?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?) ?([kw千万亿]?)")
_UNITS = {"": 1, "k": 1000, "千": 1000, "w": 10**4, "万": 10**4, "亿": 10**8}
_SWITCHES = {"开": True, "是": True, "关": False, "否": False}
_ID = re.compile(r"[\w:@.-]+", re.ASCII)


def describe(key: str, language: Language) -> tuple[str, str]:
    """A setting's label and help."""
    label, _, hint = Text(f"settings.{key}").render(language).partition("|")
    return label, hint


def setting(key: str, default: object, *, hidden: bool = False, **bounds: Any) -> Any:
    label, hint = describe(key, "zh")
    english = dict(zip(("label", "hint"), describe(key, "en"), strict=True))
    form: dict[str, Any] = {"label": label, "hint": hint, "i18n": {"en": english}}
    form |= {"placeholder": hint, "hidden": hidden}  # A field of a list item shows no hint.
    return Field(default, description=hint, json_schema_extra=form, **bounds)


@lru_cache(maxsize=8)
def _zone(offset: str) -> tzinfo | None:
    return datetime.strptime(offset, "%z").tzinfo if offset else None


def _checked_offset(offset: str) -> str:
    """`+8`, `UTC+8` and `8` all mean `+08:00`."""
    offset = normalize("NFKC", offset).replace(" ", "").replace("\N{MINUS SIGN}", "-").upper()
    if offset and (found := _OFFSET.fullmatch(offset)):
        offset = f"{found[1] or '+'}{int(found[2] or 0):02}:{found[3] or '00'}"
    _zone(offset)
    return offset


def _listed(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str | int | float) for item in values):
        raise ValueError("not a list of words")
    return [text for item in values if (text := str(item).strip())]


def _names(value: object) -> list[str]:
    return _listed([name for row in _listed(value) for name in re.split("[,，、;；]", row)])


def _ids(value: object) -> list[str]:
    # Refuses nothing: an empty list of allowed chats in its place would let everyone in.
    rows = value if isinstance(value, list) else [value]
    text = re.sub(r": +", ":", normalize("NFKC", ",".join(map(str, rows))))
    return re.findall(r"[^\s,、;]+", text)


def _number(text: str) -> object:
    """`64,000`, `64k` and `6.4万`. Anything else is left for the field to refuse."""
    if not (found := _NUMBER.fullmatch(text)):
        return text
    return Decimal(found[1].replace(",", "")) * _UNITS[found[2]]


Words = Annotated[list[str], BeforeValidator(_listed)]
Names = Annotated[list[str], BeforeValidator(_names)]
Ids = Annotated[list[str], BeforeValidator(_ids)]


class SettingsSection(PluginConfigBase):
    """A section of the settings. MaiBot's form shows each one's docstring to the owner."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _as_meant(cls, value: object, info: ValidationInfo) -> object:
        kind = cls.model_fields[str(info.field_name)].annotation
        if kind in (int, float) and isinstance(value, bool):
            raise ValueError("not a number")
        if not isinstance(value, str):
            return value
        word = normalize("NFKC", value).strip().lower()
        if kind in (int, float):
            return _number(word)
        if kind is bool:
            return _SWITCHES.get(word, word)
        return word if get_origin(kind) is Literal else value


class PluginSettings(SettingsSection):
    """总开关和语言。The main switch and the language."""

    __ui_label__ = describe("plugin", "zh")[0]
    enabled: bool = setting("enabled", True)
    # Never raised: MaiBot would rewrite every owner's file, with every default spelt out.
    config_version: str = setting("config_version", "1.0.0", hidden=True)
    defaults_seen: int = setting("defaults_seen", len(FORMER_DEFAULTS), hidden=True)
    language: Language = setting("language", "zh")


class AccessSettings(SettingsSection):
    """谁是管理员，谁能玩。Who is an operator, and who may play."""

    __ui_label__ = describe("access", "zh")[0]
    operators: Ids = setting("operators", [])
    chats: Ids = setting("chats", [])
    players: Ids = setting("players", [])
    player_files: bool = setting("player_files", False)


class PlaySettings(SettingsSection):
    """群里的回合，和消息怎么发。Rounds in a group, and how messages are sent."""

    __ui_label__ = describe("play", "zh")[0]
    prefix: str = setting("prefix", "")
    round_seconds: float = setting("round_seconds", 60, ge=0)
    active_minutes: float = setting("active_minutes", 10, ge=0)
    slow_seconds: float = setting("slow_seconds", 40, gt=0)
    group_length: int = setting("group_length", 300, ge=0)
    message_chars: int = setting("message_chars", 1500, ge=100)
    forward_after: int = setting("forward_after", 2, ge=1)
    pictures: bool = setting("pictures", True)
    utc_offset: Annotated[str, AfterValidator(_checked_offset)] = setting("utc_offset", "")

    @property
    def zone(self) -> tzinfo | None:
        return _zone(self.utc_offset)


class PromptSettings(SettingsSection):
    """提示词的布局和大小。The prompt's layout and size."""

    __ui_label__ = describe("prompt", "zh")[0]
    layout: Literal["scene", "tavern"] = setting("layout", "scene")
    include_main: bool = setting("include_main", True)
    include_guidelines: bool = setting("include_guidelines", True)
    include_style: bool = setting("include_style", True)
    context_tokens: int = setting("context_tokens", 64_000, ge=1000)
    reply_floor: int = setting("reply_floor", 1024, ge=1)
    reply_cap: int = setting("reply_cap", 0, ge=0)
    temperature_cap: float = setting("temperature_cap", 2.0, ge=0)
    prefill: bool = setting("prefill", True)
    post_processing: bool = setting("post_processing", True)
    state: Literal["auto", "inline", "planner", "off"] = setting("state", "auto")
    trace_turns: int = setting("trace_turns", 200, ge=0)


class ModelPrice(SettingsSection):
    """一个模型的价格。What one model costs."""

    model: str = setting("price_model", "")
    input: float = setting("price_input", 0.0, ge=0)
    output: float = setting("price_output", 0.0, ge=0)
    cached: float = setting("price_cached", 0.0, ge=0)


class EndpointSettings(SettingsSection):
    """一个直连接口。One model that is called directly."""

    name: str = setting("endpoint_name", "")
    model: str = setting("endpoint_model", "")
    provider: str = setting("endpoint_provider", "")
    url: str = setting("endpoint_url", "")
    key: str = setting("endpoint_key", "", repr=False)
    kind: Literal["auto", "openai", "anthropic"] = setting("endpoint_kind", "auto")

    @model_validator(mode="before")
    @classmethod
    def _key_in_place(cls, written: Any) -> object:
        """A key that was pasted as the kind leaves that blank."""
        if not isinstance(written, Mapping):
            return written
        mended: Any = models_without_keys({"endpoints": written})
        return {name: value for name, value in mended["endpoints"].items() if value != ""}

    @property
    def label(self) -> str:
        return self.name.strip() or self.model.strip()


class ModelSettings(SettingsSection):
    """用哪些模型。Which models are called."""

    __ui_label__ = describe("models", "zh")[0]
    story_task: str = setting("story_task", "replyer", min_length=1)
    side_task: str = setting("side_task", "planner", min_length=1)
    choices: Names = setting("choices", [])
    fallback: str = setting("fallback", "")
    timeout_seconds: float = setting("timeout_seconds", 0, ge=0)
    side_timeout_seconds: float = setting("side_timeout_seconds", 0, ge=0)
    currency: str = setting("currency", "¥")
    prices: list[ModelPrice] = setting("prices", [])
    endpoints: list[EndpointSettings] = setting("endpoints", [])

    @model_validator(mode="before")
    @classmethod
    def _keys_in_place(cls, written: object) -> object:
        return models_without_keys(written)


class LimitSettings(SettingsSection):
    """用量上限。Limits on turns and tokens."""

    __ui_label__ = describe("limits", "zh")[0]
    player_turns_per_minute: int = setting("player_turns_per_minute", 12, ge=0)
    chat_turns_per_minute: int = setting("chat_turns_per_minute", 30, ge=0)
    bot_turns_per_minute: int = setting("bot_turns_per_minute", 300, ge=0)
    player_tokens_per_day: int = setting("player_tokens_per_day", 3_000_000, ge=0)
    chat_tokens_per_day: int = setting("chat_tokens_per_day", 6_000_000, ge=0)
    bot_tokens_per_day: int = setting("bot_tokens_per_day", 20_000_000, ge=0)
    calls_at_once: int = setting("calls_at_once", 16, ge=1)
    input_chars: int = setting("input_chars", 5000, ge=1)
    waiting_posts: int = setting("waiting_posts", 10, ge=1)


class MemorySettings(SettingsSection):
    """长期记忆。Recall and summaries."""

    __ui_label__ = describe("memory", "zh")[0]
    recall_tokens: int = setting("recall_tokens", 1500, ge=0)
    summary_turns: int = setting("summary_turns", 10, ge=0)
    vectors: bool = setting("vectors", True)


class ToolServerSettings(SettingsSection):
    """一个 MCP 服务。One MCP server."""

    name: str = setting("server_name", "")
    command: str = setting("server_command", "")
    args: Words = setting("server_args", [], repr=False)
    env: Words = setting("server_env", [], repr=False)
    url: str = setting("server_url", "", repr=False)
    headers: Words = setting("server_headers", [], repr=False)
    tools: Names = setting("server_tools", [])


class ToolSettings(SettingsSection):
    """模型能用的工具。The tools that the model may use."""

    __ui_label__ = describe("tools", "zh")[0]
    rounds: int = setting("rounds", 3, ge=1)
    call_seconds: float = setting("call_seconds", 30, gt=0)
    servers: list[ToolServerSettings] = setting("servers", [])


class Settings(SettingsSection):
    """All of `config.toml`."""

    plugin: PluginSettings = Field(default_factory=PluginSettings)
    access: AccessSettings = Field(default_factory=AccessSettings)
    play: PlaySettings = Field(default_factory=PlaySettings)
    prompt: PromptSettings = Field(default_factory=PromptSettings)
    models: ModelSettings = Field(default_factory=ModelSettings)
    limits: LimitSettings = Field(default_factory=LimitSettings)
    memory: MemorySettings = Field(default_factory=MemorySettings)
    tools: ToolSettings = Field(default_factory=ToolSettings)


def with_mended_defaults(written: Mapping[str, Any]) -> dict[str, Any]:
    """The written settings, less those that only repeat a default which has changed since.

    MaiBot's form saves every value, and with them how many of `FORMER_DEFAULTS` it knew. A file
    written by hand holds only what the owner chose.
    """
    sections = {name: dict(keys) for name, keys in written.items() if isinstance(keys, Mapping)}
    seen = sections.get("plugin", {}).get("defaults_seen")
    if not isinstance(seen, int):
        is_spelt_out = sum(map(len, sections.values())) > FIRST_RELEASE_KEYS / 2
        seen = 0 if is_spelt_out else len(FORMER_DEFAULTS)
    as_saved = {(name, key): value for name, key, value in reversed(FORMER_DEFAULTS[seen:])}
    for (name, key), default in as_saved.items():
        if sections.get(name, {}).get(key) == default:
            del sections[name][key]
    if "plugin" in sections:
        sections["plugin"]["defaults_seen"] = max(seen, len(FORMER_DEFAULTS))
    return {**written, **sections}


def _decoded(data: bytes) -> str:
    """Any encoding that Notepad offers on a Chinese Windows."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("gb18030")


def mend_encoding(path: Path) -> None:
    """Save a settings file again as plain UTF-8, which is all that MaiBot reads."""
    with suppress(OSError, ValueError):  # MaiBot names what is wrong with the file.
        data = path.read_bytes()
        if (plain := _decoded(data).encode()) != data:
            tomllib.loads(plain.decode())  # Not a wrong guess, nor a file that is half saved.
            draft = path.with_name(f".{path.name}.new")
            draft.touch()
            shutil.copymode(path, draft)
            draft.write_bytes(plain)
            draft.replace(path)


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


def read_written(path: Path) -> dict[str, Any]:
    try:
        return with_mended_defaults(tomllib.loads(_decoded(path.read_bytes())))
    except UnicodeDecodeError:
        raise UserError("settings.encoding", file=path.name) from None
    except tomllib.TOMLDecodeError as error:
        raise UserError("settings.broken", file=path.name, cause=error) from None


def read_settings(path: Path, earlier: Settings | None = None) -> tuple[Settings, list[Text]]:
    """The settings in a file, and what in it was wrong and so ignored."""
    values, problems = usable(read_written(path), earlier or Settings())
    return Settings.model_validate(values), [problem.text for problem in problems]


def problems_in(path: Path, in_force: Settings) -> list[Text]:
    """What is wrong in a settings file, which may have been broken since the host read it."""
    try:
        return read_settings(path, in_force)[1]
    except UserError as error:
        return [error.text]


def is_listed(identity: str, listed: list[str]) -> bool:
    """An owner may write "10001" or "qq:10001" for the id "qq:10001" or "qq:private:10001"."""
    identity = identity.lower()  # An OpenID is in capitals.
    platform, *_, number = identity.split(":")
    return not {identity, number, f"{platform}:{number}"}.isdisjoint(map(str.lower, listed))


@dataclass(frozen=True)
class Environment:
    """The owner's settings and the time in their zone, each read afresh at every use."""

    read_settings: Callable[[], Settings]
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)

    @property
    def settings(self) -> Settings:
        return self.read_settings()

    @property
    def language(self) -> Language:
        return self.settings.plugin.language

    def now(self) -> datetime:
        return self.clock().astimezone(self.settings.play.zone)
