"""Lore that a v3 decorator puts among the chat's messages, apart from the layout's own."""

from dataclasses import replace

from ..assembler.blocks import Block
from .expansion.results import ExpandedTurn
from .inputs import TurnInputs


def lift_lore_in_chat(
    expanded: ExpandedTurn, inputs: TurnInputs
) -> tuple[ExpandedTurn, list[Block]]:
    """The turn without that lore, and its blocks."""
    count = inputs.earlier + len(expanded.history) + (not inputs.input)  # A nudge stands in.
    blocks = []
    for item in expanded.lore:
        if (entry := item.entry).place:
            depth = entry.depth if entry.place == "depth" else max(count - entry.depth, 0)
            # Some clients move a late system message to the top, and some refuse a prefill.
            is_reply = entry.role == "assistant" and depth > 0
            blocks.append(
                Block(
                    f"lore:{entry.key}",
                    "lore",
                    "assistant" if is_reply else "user",
                    item.text,
                    position="depth",
                    depth=depth,
                    order=0,
                    required=True,
                    label=entry.title,
                )
            )
    if blocks:
        expanded = replace(expanded, lore=[item for item in expanded.lore if not item.entry.place])
    return expanded, blocks
