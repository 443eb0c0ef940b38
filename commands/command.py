"""A row of the command table."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from ..scene.outbox import Answer
from .request import CommandRequest, Rank


@dataclass(frozen=True)
class Command:
    path: str  # "undo" or "preset use". The aliases of "preset" and its like are in `table.py`.
    aliases: tuple[str, ...]  # For the last word of the path. The first is the Chinese one.
    rank: Rank
    run: Callable[[CommandRequest], Awaitable[Answer]]
    # A catalog key whose text is "arguments|summary", as "<文风>|换文风" or "|撤回上一步".
    about: str
    short: tuple[str, ...] = ()  # Words that stand for the whole path; the Chinese one first.
    default: bool = False  # Runs when only the first word of the path is typed.
