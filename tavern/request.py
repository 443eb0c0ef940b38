"""What a preset says of a request beside its prompts: the framing texts and the samplers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..assembler.blocks import PostProcessing
from .lenient import as_flag, as_int, as_number, as_text

_POST_PROCESSING: dict[str, PostProcessing] = {
    "claude": "merge",
    "merge": "merge",
    "semi": "semi",
    "strict": "strict",
    "single": "single",
}


@dataclass(frozen=True)
class PresetFormats:
    """A preset's templates around the card, lore and chat, and its message options."""

    new_chat: str = ""
    new_example_chat: str = ""
    lore: str = ""
    scenario: str = ""
    personality: str = ""
    send_if_empty: str = ""
    squash_system_messages: bool = False
    names_behavior: int = 0
    post_processing: PostProcessing | None = None


@dataclass(frozen=True)
class SamplerParams:
    """A preset's sampler values and token limits. None is a value that it does not give."""

    temperature: float | None = None
    top_p: float | None = None
    frequency_penalty: float | None = None
    presence_penalty: float | None = None
    max_tokens: int | None = None
    max_context: int | None = None
    seed: int | None = None

    def request(self) -> dict[str, float]:
        """The fields that go into a request."""
        return {k: v for k, v in vars(self).items() if v is not None and k != "max_context"}


def read_formats(raw: Mapping[str, Any]) -> PresetFormats:
    return PresetFormats(
        new_chat=as_text(raw.get("new_chat_prompt")),
        new_example_chat=as_text(raw.get("new_example_chat_prompt")),
        lore=as_text(raw.get("wi_format")),
        scenario=as_text(raw.get("scenario_format")),
        personality=as_text(raw.get("personality_format")),
        send_if_empty=as_text(raw.get("send_if_empty")),
        squash_system_messages=as_flag(raw.get("squash_system_messages")),
        names_behavior=as_int(raw.get("names_in_completion") or raw.get("names_behavior"), 0),
        post_processing=_POST_PROCESSING.get(
            as_text(raw.get("custom_prompt_post_processing")).removesuffix("_tools")
        ),
    )


def read_params(raw: Mapping[str, Any]) -> SamplerParams:
    def at_least(least: int, field: str) -> int | None:
        value = as_int(raw.get(field), None)
        return value if value is not None and value >= least else None

    def sampler(field: str) -> float | None:
        value = as_number(raw.get(field), None)
        return int(value) if value is not None and value.is_integer() else value

    return SamplerParams(
        temperature=sampler("temperature"),
        top_p=sampler("top_p"),
        frequency_penalty=sampler("frequency_penalty"),
        presence_penalty=sampler("presence_penalty"),
        max_tokens=at_least(1, "openai_max_tokens"),
        max_context=at_least(1, "openai_max_context"),
        seed=at_least(0, "seed"),
    )
