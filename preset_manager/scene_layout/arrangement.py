"""The `scene` layout: one system message in four parts, the history, then the player's input."""

from collections.abc import Sequence
from dataclasses import replace

from ...assembler.blocks import HISTORY_STEP, AssemblyRules, Block
from ...log import logger
from ...messages import Text
from ..expansion.results import ExpandedTurn
from ..inputs import HistoryLine, PromptSetup, TurnInputs
from ..selection import styles_on
from ..structure.directives import without_directives
from ..structure.tags import reversed_name
from ..structure.traits import is_guide
from .base_prompt import base_blocks, turn_blocks
from .caching import blocks_of_fields, tail_room
from .parts import sort_into_parts
from .pieces import HISTORY, INPUT, EntryText, around, preset_blocks


def arrange(
    setup: PromptSetup, inputs: TurnInputs, expanded: ExpandedTurn
) -> tuple[list[Block], AssemblyRules]:
    room = tail_room(setup, inputs)
    pieces = sort_into_parts(setup, expanded, room)
    base = list(base_blocks(setup, expanded, pieces))
    late = blocks_of_fields(() if room is None else expanded.changing_fields)
    _log_counts(setup, pieces)
    before_history, last_rules = around(pieces, "closing", HISTORY)
    before_input, after_input = around(pieces, "input", INPUT)
    system = [
        *preset_blocks(pieces, "main"),
        *(block for block in base if block.id not in late),
        *(replace(block, role="system", position="relative") for block in inputs.standing),
        *preset_blocks(pieces, "guidelines"),
        *preset_blocks(pieces, "style"),
        *before_history,
    ]
    # These open the last user message, so that a provider can cache everything above them.
    passing = [
        replace(block, role="user", position="depth", depth=1)
        for block in (
            *last_rules,
            *(block for block in base if block.id in late),
            *preset_blocks(pieces, "late"),
            *turn_blocks(setup, expanded, pieces),
            *inputs.passing,
        )
    ]
    *history, move = _conversation(setup, inputs, expanded)
    framed = [*(b.content for b in before_input), move.content, *(b.content for b in after_input)]
    rules = AssemblyRules(
        inputs.context_tokens, inputs.reply_tokens, merge="same_role", history_step=HISTORY_STEP
    )
    return [*system, *history, replace(move, content="\n".join(framed)), *passing], rules


def _conversation(setup: PromptSetup, inputs: TurnInputs, expanded: ExpandedTurn) -> list[Block]:
    """It always ends with a user message, so this layout suits providers that refuse a prefill."""
    history = list(map(_less_directives, expanded.history, expanded.stored))
    lines = history[:-1] if inputs.input else history
    blocks = []
    for number, line in enumerate(lines, inputs.earlier):
        role, content = line.role, line.content
        if role == "system" and content:
            # Some clients would move a system message to the top, out of its place in the story.
            role = "user"
            content = Text("base_prompt.narration", text=content).render(setup.language)
        key = f"history:{number}"
        blocks.append(Block(key, "history", role, content, position="history", trim="start"))
    sent = history[-1].content if inputs.input else ""
    nudge = Text("base_prompt.go_on" if lines else "base_prompt.begin").render(setup.language)
    words = next(text for text in (sent, expanded.input, inputs.input, nudge) if text.strip())
    return [*blocks, Block("input", "input", "user", words, position="history", required=True)]


def _less_directives(line: HistoryLine, stored: HistoryLine) -> HistoryLine:
    """Less what a script added for a tool that merges messages, such as `</a>…<a>` around one."""
    if line.content == stored.content:
        return line
    text = without_directives(line.content)
    if name := reversed_name(text):
        text = text.strip().partition(">")[2].removesuffix(f"<{name}>").strip()
    return HistoryLine(line.role, text)


def _log_counts(setup: PromptSetup, pieces: Sequence[EntryText]) -> None:
    sent = {p.entry.identifier: p.entry for p in pieces if p.text and p.part != "skipped"}
    styles = styles_on(setup.preset, setup.selection) if setup.include_style else ()
    main = sent.pop("main", None)
    for style in styles:
        sent.pop(style.identifier, None)
    guides = sum(is_guide(entry.name) for entry in sent.values())
    logger.info(
        "Preset {!r}, {} mode: main={}, guidelines={}, style={}, other={}",
        setup.preset.name,
        "prompt_order" if setup.preset.preset.has_order else "name-matching",
        int(main is not None),
        guides,
        len(styles),
        len(sent) - guides,
    )
