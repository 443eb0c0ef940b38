"""The window: the end of the story that a turn reads. Memory recalls from the turns before it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...assembler.budget import cost
from ...db.database import DatabaseReader
from ...preset_manager.inputs import HistoryLine
from ..agents.prompts import AssembledPrompt
from ..story.turns import Turn, history_of

MAX_TURNS = 2000  # For presets whose scripts shorten old messages, which then always fit.
NEW_PRESET_TURNS = 500
# A step leaves the history a share of its room. Only well below that has the room itself grown.
ROOMY = 0.7


@dataclass(frozen=True)
class HistoryWindow:
    """The latest turns of a story, as many as are offered to the prompt."""

    start: int  # The depth of its first turn.
    lines: Sequence[tuple[int, HistoryLine]]  # Each with its depth.

    def first_sent(self, prompt: AssembledPrompt) -> int:
        """Where the next turn's window starts."""
        if not (dropped := prompt.assembly.history_dropped) or not self.lines:
            return self.start
        return self.lines[dropped][0] if dropped < len(self.lines) else self.lines[-1][0] + 1


async def window_after(
    db: DatabaseReader, scene_id: int, before: Turn, *, same_preset: bool
) -> HistoryWindow:
    start = before.window_start
    # A new preset changes the budget and the regex scripts, so start the window again.
    if not same_preset:
        start = min(start, before.depth - NEW_PRESET_TURNS)
    if before.depth - start > MAX_TURNS:
        start = before.depth - MAX_TURNS // 2
    start = max(start, 0)
    return HistoryWindow(start, await history_of(db, scene_id, start, before))


async def widened(
    db: DatabaseReader, scene_id: int, before: Turn, window: HistoryWindow, prompt: AssembledPrompt
) -> HistoryWindow:
    """With the earlier turns that fit again, because the context grew or something big has left."""
    earliest = max(0, before.depth - MAX_TURNS // 2)
    if window.start <= earliest or not (tokens := _tokens_to_take_back(prompt)):
        return window
    start, unread, page = window.start, window.start, 1
    while tokens > 0 and unread > earliest:
        first = max(earliest, unread - page)
        for depth, line in reversed(await history_of(db, scene_id, first, unread - 1)):
            tokens -= cost(line.content, "", prompt.rules)
            start = depth if tokens >= 0 else start
        unread, page = first, page * 8
    if tokens > 0:
        start = earliest
    return HistoryWindow(
        start, [*await history_of(db, scene_id, start, window.start - 1), *window.lines]
    )


def _tokens_to_take_back(prompt: AssembledPrompt) -> int:
    """Half a step stays free, so that the next turns start alike."""
    rules, assembly = prompt.rules, prompt.assembly
    if assembly.history_dropped:
        return 0
    free = rules.context_tokens - rules.reply_tokens - assembly.tokens
    if not (step := rules.history_step):
        return free
    used = sum(cost(b.content, b.name, rules) for b in prompt.blocks if b.source == "history")
    room = used + free
    return int(free - room * step / 2) if used < room * (1 - step) * ROOMY else 0
