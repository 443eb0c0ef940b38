"""What MaiBot did within one call. It reports only the end, so this goes by its settings."""

from collections.abc import Sequence
from itertools import takewhile
from math import ceil

from ...messages import Text
from ...scene.ports import Failure
from .model_config import HostModel

OUR_TIMEOUT = "E_TIMEOUT"
HARD_TIMEOUT = "硬超时"
RELAY_TIMEOUTS = ("code: 504", "code: 524")
_REPEATED: tuple[Failure, ...] = ("timeout", "empty", "network", "rate", "server")


def requests_of_failure(
    tried: Sequence[HostModel], kind: Failure, cause: str, seconds: float
) -> list[str]:
    """The model of each request. MaiBot gives up only when every model has failed."""
    if OUR_TIMEOUT in cause:
        return [name for name, _ in takewhile(lambda r: r[1] <= seconds, _silent_requests(tried))]
    if HARD_TIMEOUT in cause:
        return [name for name, _ in _silent_requests(tried)]
    return [
        model.name
        for model in tried
        for _ in range(min(model.tries, 1 + int(seconds / model.pause)) if kind in _REPEATED else 1)
    ]


def requests_before_answer(tried: Sequence[HostModel], answered: str, seconds: float) -> list[str]:
    """The model of each request that must have timed out, for an answer to come so late."""
    others_first = sorted(tried, key=lambda model: model.name == answered)
    if any(model.name == answered and seconds < model.hard_timeout for model in tried):
        others_first = others_first[-1:]
    begun = [name for name, start in _silent_requests(others_first) if start <= seconds]
    return begun[:-1]


def timeout_advice(tried: Sequence[HostModel], task: str, cause: str) -> Text | None:
    """The settings that ended the wait. None if it was the plugin's own."""
    if OUR_TIMEOUT in cause:
        return None
    steps = []
    if HARD_TIMEOUT in cause:
        seconds = f"{tried[0].hard_timeout:g}" if tried else "?"
        steps.append(Text("calls.raise_hard_timeout", task=task, seconds=seconds))
    if not any(sign in cause for sign in RELAY_TIMEOUTS):
        binding = {m.provider: m.timeout for m in tried if m.timeout < m.hard_timeout}
        steps += [Text("calls.raise_timeout", name=n, seconds=f"{s:g}") for n, s in binding.items()]
    if silent := [model.name for model in tried if not model.streams]:
        steps.append(Text("calls.turn_on_streaming", names=silent))
    return Text("calls.in_maibot", steps=steps) if steps else Text("calls.relay_gave_up")


def _silent_requests(tried: Sequence[HostModel]) -> list[tuple[str, float]]:
    """Each request, with its start, if none is answered. One that streams is never silent."""
    requests, start = [], 0.0
    for model in tried:
        each = model.hard_timeout if model.streams else model.timeout + model.pause
        tries = min(model.tries, ceil(model.hard_timeout / each))
        requests += [(model.name, start + n * each) for n in range(tries)]
        start += min(model.hard_timeout, model.tries * each)
    return requests
