"""How much of a request repeats the start of the one before, which a provider can cache."""

from bisect import bisect_left
from collections.abc import Sequence

from .blocks import Block, Message, PlacedBlock
from .tokens import estimate

RECENT_MESSAGES = 8  # A change among so many of the last messages spoils little.
BULKY_SHARE = 0.05


def repeated_share(old: Sequence[Message], new: Sequence[Message]) -> float:
    """Of the new request's estimated tokens."""
    before, now = _written(old), _written(new)
    lengths = range(1, len(now) + 1)
    same = bisect_left(lengths, True, key=lambda length: not before.startswith(now[:length]))
    return estimate(now[:same]) / max(1, estimate(now))


def spoiler(old: Sequence[PlacedBlock], new: Sequence[PlacedBlock]) -> Block | None:
    """The block that does most to keep the repeated start short. None if it is only the history.

    That is one that changed or moved far from the end, or else a bulky one after the first change.
    """
    pairs = enumerate(zip(old, new, strict=False))
    at = next((n for n, (a, b) in pairs if a.block.content != b.block.content), None)
    if at is None:
        return None
    rest = new[at:]
    if sum(each.block.position == "history" for each in rest) > RECENT_MESSAGES:
        suspects = [rest[0].block, old[at].block]
    else:
        least = BULKY_SHARE * sum(each.tokens for each in new)
        suspects = [x.block for x in sorted(rest, key=lambda x: -x.tokens) if x.tokens >= least]
    return next((block for block in suspects if block.position != "history"), None)


def _written(messages: Sequence[Message]) -> str:
    return "".join(f"{message['role']}\n{message['content']}\n" for message in messages)
