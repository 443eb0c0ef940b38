"""Lore outranks all the history but its end. Past that, whole entries go, and somebody is told."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import ceil

from ...assembler.blocks import AssemblyRules, Block, CutBlock
from ...assembler.budget import cost, kept_room
from ...errors import UserError
from ...log import logger
from ...messages import Text
from ...preset_manager.draft import PromptDraft, draft_prompt
from ...preset_manager.inputs import PromptSetup, TurnInputs
from ..agents.prompts import AssembledPrompt

KEPT_MESSAGES = 4  # Two exchanges.
MAX_CUTS = 3  # Cutting an entry may save less than its size, if the prompt did not hold all of it.
SIZE_STEP = 10_000  # A notice is said again whenever its text changes.


def draft_to_fit(
    setup: PromptSetup,
    moment: TurnInputs,
    in_force: Callable[[AssemblyRules], AssemblyRules],
    *,
    for_operator: bool,
) -> PromptDraft:
    """`in_force` gives the sizes and the token scale by which the prompt will be assembled."""
    draft = whole = draft_prompt(setup, moment)
    if not setup.all_books:
        return draft
    rules = replace(in_force(draft.rules), kept_messages=KEPT_MESSAGES)
    for _ in range(MAX_CUTS):
        room = rules.context_tokens - rules.reply_tokens - kept_room(draft.blocks, rules)
        if (excess := _fixed_tokens(draft, rules) - room) <= 0:
            break
        moment = replace(moment, lore_excess=moment.lore_excess + ceil(excess / rules.token_scale))
        draft = draft_prompt(setup, moment)
    problems = draft.problems
    if lacks_constant_lore(draft):
        notice = Text("lore.too_big", needed=_context_needed(whole, rules))
        logger.warning("{}", notice.render("en"))
        problems = [*problems, notice if for_operator else Text("lore.too_big_ask")]
    return replace(
        draft, problems=problems, rules=replace(draft.rules, kept_messages=KEPT_MESSAGES)
    )


@contextmanager
def refusing_plainly(*, for_operator: bool) -> Iterator[None]:
    """If not even the required blocks fit, only an operator and the log hear of settings."""
    try:
        yield
    except UserError as error:
        if for_operator or error.text.key not in ("assembler.too_big", "assembler.input_too_big"):
            raise
        logger.warning("{}", error)
        raise UserError(f"{error.text.key}_ask", **error.text.values) from None


def lacks_constant_lore(draft: PromptDraft) -> bool:
    """An entry that its author marked as the first to go is no loss to speak of."""
    return any(lost.entry.constant and not lost.entry.rank[0] for lost in draft.lost_lore)


def with_lost_lore(prompt: AssembledPrompt, draft: PromptDraft) -> AssembledPrompt:
    """The entries that never became blocks join the cuts, for the trace."""
    cuts = [
        CutBlock(
            Block(entry.key, "lore", "system", "", label=entry.title),
            "dropped",
            reason,
            ceil(tokens * prompt.rules.token_scale),
        )
        for entry, tokens, reason in draft.lost_lore
        if tokens
    ]
    return replace(prompt, assembly=replace(prompt.assembly, cuts=[*prompt.assembly.cuts, *cuts]))


def _fixed_tokens(draft: PromptDraft, rules: AssemblyRules) -> int:
    """Of the lore, and of all that it may not push out."""
    return sum(
        cost(block.content, block.name, rules)
        for block in draft.blocks
        if block.required
        or block.source == "lore"
        or (block.position == "depth" and rules.stop_at_overflow)
    )


def _context_needed(whole: PromptDraft, rules: AssemblyRules) -> int:
    """For the card, this reply and two earlier ones. Keyed lore would make it vary by the turn."""
    card = _fixed_tokens(whole, rules) - whole.keyed_lore_tokens * rules.token_scale
    needed = max(card + 3 * rules.reply_tokens, rules.context_tokens + 1)
    return ceil(needed / SIZE_STEP) * SIZE_STEP
