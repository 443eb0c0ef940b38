"""Every setting and its default. Labels and help are in `messages/settings.toml`."""

from collections.abc import Mapping
from datetime import tzinfo
from typing import Any, Literal, get_origin
from unicodedata import normalize

from maibot_sdk import PluginConfigBase
from pydantic import ConfigDict, Field, ValidationInfo, field_validator, model_validator

from ..messages import Language, Text
from ..pasted_keys import models_without_keys
from .defaults import FORMER_DEFAULTS
from .spelling import SWITCHES, Ids, Names, Offset, Words, as_number, zone_of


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
            return as_number(word)
        if kind is bool:
            return SWITCHES.get(word, word)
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
    utc_offset: Offset = setting("utc_offset", "")

    @property
    def zone(self) -> tzinfo | None:
        return zone_of(self.utc_offset)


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


def is_listed(identity: str, listed: list[str]) -> bool:
    """An owner may write "10001" or "qq:10001" for the id "qq:10001" or "qq:private:10001"."""
    identity = identity.lower()  # An OpenID is in capitals.
    platform, *_, number = identity.split(":")
    return not {identity, number, f"{platform}:{number}"}.isdisjoint(map(str.lower, listed))
