"""Room to think and time to answer: how long a reply may be, and how long it is waited for."""

from dataclasses import replace

from ...settings import PromptSettings, Settings
from ..ports import ModelCatalog, ModelLimits
from .calls import ModelCall, ModelRoute
from .spending import USUAL_REPLY_TOKENS

# Where neither the owner nor the host gives a time.
STORY_SECONDS, SIDE_SECONDS = 300, 60


def reply_limit(owner: PromptSettings, *asked: int) -> int:
    """The largest of the limits, within the owner's cap."""
    return min(largest := max(asked), owner.reply_cap or largest)


def reserved_for_reply(owner: PromptSettings, asked: int = USUAL_REPLY_TOKENS) -> int:
    """What a reply takes from the context.

    A limit is no forecast: presets ask for 65,000 tokens so that thinking is never cut, and to
    keep all that free would leave no history.
    """
    return reply_limit(owner, min(asked, USUAL_REPLY_TOKENS), owner.reply_floor)


def limits_of(catalog: ModelCatalog, route: ModelRoute) -> ModelLimits:
    return catalog.limits.get((route.task, route.model), ModelLimits())


def with_room(call: ModelCall, limits: ModelLimits, owner: PromptSettings) -> ModelCall:
    """With the host's reply limit if that is larger. A cap in the story's contract still binds."""
    if not (largest := reply_limit(owner, call.params.get("max_tokens") or 0, limits.reply_tokens)):
        return call
    params = {**call.params, "max_tokens": largest}
    return replace(call, params=call.contract.params(params) if call.is_story else params)


def seconds_for(call: ModelCall, limits: ModelLimits, settings: Settings) -> float:
    """The owner's time, else all that the host may take: it cannot be told to stop trying."""
    if call.is_patient:
        return settings.models.timeout_seconds or limits.seconds or STORY_SECONDS
    return settings.models.side_timeout_seconds or limits.seconds or SIDE_SECONDS
