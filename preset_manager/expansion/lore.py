"""The lore of a turn: found, expanded and put through its scripts."""

from collections.abc import Mapping, Sequence

from ...assembler.tokens import estimate
from ...messages import Text
from ...tavern.lore.activation import BUDGET_SHARE, Timers, activate
from ...tavern.lore.book import SCANNABLE, LoreEntry, LorePosition
from ...tavern.lore.scan import LoreScanInput
from ...tavern.macros.inert import unescape_macros
from ...tavern.scripts import ScriptPlacement
from ..inputs import HistoryLine
from .messages import MessageExpander
from .results import ExpandedLore


def find_lore(
    expander: MessageExpander, history: Sequence[HistoryLine], fields: Mapping[str, str]
) -> tuple[list[ExpandedLore], Timers]:
    """Activate the turn's lore, and give the engine its outlets. The texts are still escaped."""
    setup, inputs, engine = expander.setup, expander.inputs, expander.engine
    books = [book for book in (setup.card.book, *setup.lorebooks) if book]
    if not books:
        return [], {}
    escaped: dict[str, str] = {}
    changing: set[str] = set()

    def expand(source: str) -> str:
        trace = engine.variables.new_trace()
        text = engine.expand(source)
        if (plain := unescape_macros(text)) != text:
            escaped[plain] = text
        if trace.changing:
            changing.add(plain)
        return plain

    names = {"user": setup.user, "assistant": setup.card.name, "system": "System"}
    recent = history[max(0, len(history) - max(book.scan_depth for book in books)) :]
    activated = activate(
        books,
        LoreScanInput(
            [f"{names[line.role]}: {line.content}" for line in recent],
            count=engine.context.messages,
            fields={name: unescape_macros(fields[name]) for name in SCANNABLE},
            character=setup.card.name,
        ),
        switches=setup.lore_switches,
        timers=inputs.timers,
        chance=inputs.chance,
        budget=(inputs.context_tokens - inputs.reply_tokens) * BUDGET_SHARE,
        expand=expand,
        count_tokens=estimate,
    )
    expander.problems += [Text("macros.slow_key", key=key) for key in activated.slow_keys]
    found = []
    outlets: dict[str, list[str]] = {}
    for entry, plain in activated.entries:
        depth = entry.depth if entry.position is LorePosition.AT_DEPTH else None
        text = escaped.get(plain, plain)
        text = expander.scripts.run(text, ScriptPlacement.LORE, "prompt", depth, outside=False)
        if text and entry.position is LorePosition.OUTLET:
            outlets.setdefault(entry.outlet, []).append(text)
        elif text:
            found.append(ExpandedLore(entry, text, _is_always_on(entry) and plain not in changing))
    engine.outlets = {name: "\n".join(texts[::-1]) for name, texts in outlets.items() if name}
    return found, activated.timers


def texts_at(lore: Sequence[ExpandedLore], position: LorePosition) -> list[str]:
    return [item.text for item in lore if item.entry.position is position]


def _is_always_on(entry: LoreEntry) -> bool:
    return entry.constant and entry.probability >= 100 and not (entry.group or entry.cooldown)
