"""What is said when no model gives text: the cause, and for operators the next step."""

import re
from collections.abc import Sequence

from ...log import logger
from ...messages import Text
from ..ports import ModelError
from .calls import CallFailed, ModelCall, ModelRoute

DETAIL_CHARS = 200
_MAY_BE_ADDRESS = re.compile(r"\w\.\w|:[\d:/]|localhost", re.IGNORECASE)


def failure_notice(
    call: ModelCall, route: ModelRoute, failures: Sequence[ModelError], reply_cap: int
) -> CallFailed:
    """The first failure is the one explained. The log gets all that an operator would."""
    error = failures[0]
    detail = " ".join(error.detail.split())[:DETAIL_CHARS]
    is_capped = error.kind == "empty" and 0 < reply_cap <= call.params.get("max_tokens", 0)
    step = error.advice or Text(
        "calls.mend_empty_capped" if is_capped else f"calls.mend_{error.kind}",
        name=route.model or route.task,
        setting="timeout_seconds" if call.is_patient else "side_timeout_seconds",
    )
    quoted = Text("calls.with_detail", step=step, detail=detail) if detail else step
    logger.warning("No answer for the {} ({}). {}", call.contract.agent, error, quoted.render("en"))
    cause = Text(f"calls.{error.kind}")
    if len(failures) > 1:
        cause = Text("calls.fallback_too", cause=cause)
    if call.payer.exempt:
        is_withheld = ":group:" in call.payer.chat_id and _MAY_BE_ADDRESS.search(detail)
        cause = Text("calls.with_step", cause=cause, step=step if is_withheld else quoted)
    elif error.kind in ("key", "network", "task"):
        cause = Text("calls.tell_owner", cause=cause)
    key = "calls.story_failed" if call.is_story else "calls.side_failed"
    return CallFailed(key, error.kind, cause)
