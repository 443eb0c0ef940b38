"""What is said when no model gives text: the cause, and for operators the next step."""

import re
from collections.abc import Sequence

from ...log import logger
from ...messages import Text
from ..ports import ModelError
from .calls import CallFailed, ModelCall, ModelRoute, Refusal
from .spending import Payer

DETAIL_CHARS = 200
_MAY_BE_ADDRESS = re.compile(r"\w\.\w|:[\d:/]|localhost", re.IGNORECASE)


def failure_notice(
    call: ModelCall,
    route: ModelRoute,
    failures: Sequence[ModelError],
    reply_cap: int,
    *,
    is_direct: bool,
) -> CallFailed:
    """The first failure is the one explained. The log gets all that an operator would."""
    error = failures[0]
    detail = _detail(error)
    is_capped = error.kind == "empty" and 0 < reply_cap <= call.params.get("max_tokens", 0)
    mend = "endpoint" if is_direct and error.kind in ("empty", "task") else "mend"
    step = error.advice or Text(
        "calls.mend_empty_capped" if is_capped else f"calls.{mend}_{error.kind}",
        name=route.model or route.task,
        setting=Text("calls.story_timeout" if call.is_patient else "calls.side_timeout"),
    )
    quoted = Text("calls.with_detail", step=step, detail=detail) if detail else step
    logger.warning("No answer for the {} ({}). {}", call.contract.agent, error, quoted.render("en"))
    cause = error.cause if isinstance(error, Refusal) else Text(f"calls.{error.kind}")
    if len(failures) > 1:
        cause = Text("calls.fallback_too", cause=cause)
    if call.payer.exempt:
        cause = Text("calls.with_step", cause=cause, step=with_detail(step, error, call.payer))
    elif error.kind in ("key", "network", "task"):
        cause = Text("calls.tell_owner", cause=cause)
    return CallFailed(call.failure_key, error.kind, cause)


def with_detail(step: Text, error: ModelError, operator: Payer) -> Text:
    """With the provider's own words, unless a group would learn an address from them."""
    detail = _detail(error)
    is_withheld = ":group:" in operator.chat_id and _MAY_BE_ADDRESS.search(detail)
    return (
        step if is_withheld or not detail else Text("calls.with_detail", step=step, detail=detail)
    )


def _detail(error: ModelError) -> str:
    return " ".join(error.detail.split())[:DETAIL_CHARS]
