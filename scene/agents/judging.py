"""Decide whether a model's answer is one, what of it is kept, and whether it was cut off."""

from dataclasses import replace

from ..ports import Completion, Failure, Finish
from ..reply import without_thinking
from ..reply.loops import without_loops
from ..reply.notices import notice_in
from ..reply.sequels import ends_whole
from ..reply.tokens import without_tokens
from .calls import ModelCall

OVERRUN_TOKENS = 8  # Some providers count a few tokens past the limit.


def judged(call: ModelCall, answer: Completion) -> tuple[Completion, Failure | None]:
    """The answer less its special tokens, tool calls and loops, and why it failed if it did."""
    if answer.finish == "filter":
        return answer, "filtered"
    text, has_ended = without_tokens(answer.text, call.prefill)
    text, has_looped = without_loops(text)
    finish: Finish = "stop" if has_ended or has_looped else _finish(call, answer)
    kept = replace(answer, text=text, finish=finish)
    said = without_thinking(text, call.prefill)
    if call.contract.agent == "doctor":  # A probe leaves no room to think, and asks for no story.
        return kept, notice_in(said) if said or finish == "length" else "empty"
    if not said:  # The narrator has thinking that was cut off finished.
        return kept, None if call.is_story and finish == "length" and text.strip() else "empty"
    return kept, notice_in(said)


def _finish(call: ModelCall, answer: Completion) -> Finish:
    """MaiBot gives no reason, but its count of tokens shows a reply that reached the limit."""
    limit = call.params.get("max_tokens")
    if answer.finish != "unknown" or not limit or answer.completion_tokens < limit:
        return answer.finish
    # Far past it, the count includes thinking that the provider does not hold to the limit.
    is_past = answer.completion_tokens > limit + OVERRUN_TOKENS
    return "unknown" if is_past and ends_whole(answer.text) else "length"
