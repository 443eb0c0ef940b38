"""The lore of a turn: found, expanded, put through its scripts and cut to its room."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...assembler.tokens import estimate
from ...messages import Text
from ...tavern.lore.activation import BUDGET_SHARE, LoreActivation, activate
from ...tavern.lore.book import SCANNABLE, Lorebook, LoreDialect, LoreEntry, LorePosition
from ...tavern.lore.dialects import read_in
from ...tavern.lore.scan import LoreScanInput
from ...tavern.macros.inert import unescape_macros
from ...tavern.scripts import ScriptPlacement
from ..inputs import HistoryLine, PromptSetup
from .messages import MessageExpander
from .results import ExpandedLore, LostLore, TurnLore

# For each value of `@@position`: the card's field, and whether the lore stands before it.
_IN_FIELDS = {
    "before_desc": ("description", True),
    "after_desc": ("description", False),
    "personality": ("personality", False),
    "scenario": ("scenario", False),
}


def books_of(setup: PromptSetup) -> list[Lorebook]:
    """The scene's books, as its layout and its card's extensions read them."""
    dialect = LoreDialect(v3=setup.layout == "scene", templates=setup.in_play, mvu=setup.uses_mvu)
    return [read_in(book, dialect) for book in setup.books]


def find_lore(
    expander: MessageExpander, history: Sequence[HistoryLine], fields: Mapping[str, str]
) -> TurnLore:
    """Activate the turn's lore, and give the engine its outlets. The texts are still escaped."""
    if not (books := books_of(expander.setup)):
        return TurnLore([], fields, expander.inputs.timers)
    activated, active = _activate(expander, books, history, fields)
    scripted = [replace(item, text=_scripted(expander, item)) for item in active]
    kept, cut = _cut([item for item in scripted if item.text], expander.inputs.lore_excess)
    expander.engine.outlets = _outlets(kept)
    disabled = {name: "" for item in active for name in item.entry.disables}
    found = [
        item
        for item in kept
        if item.entry.position is not LorePosition.OUTLET and item.entry.place not in _IN_FIELDS
    ]
    lost = [LostLore(entry, estimate(entry.content), "share") for entry in activated.over_budget]
    lost += [LostLore(item.entry, estimate(item.text), "budget") for item in cut]
    keyed = sum(estimate(item.text) for item in kept if not item.entry.constant)
    return TurnLore(found, _with_lore(fields, kept) | disabled, activated.timers, lost, keyed)


def texts_at(lore: Sequence[ExpandedLore], position: LorePosition) -> list[str]:
    return [item.text for item in lore if item.entry.position is position]


def _activate(
    expander: MessageExpander,
    books: Sequence[Lorebook],
    history: Sequence[HistoryLine],
    fields: Mapping[str, str],
) -> tuple[LoreActivation, list[ExpandedLore]]:
    """With the active entries in output order. The macros of each have run once."""
    setup, inputs, engine = expander.setup, expander.inputs, expander.engine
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

    names = {"user": f"{setup.user}: ", "assistant": f"{setup.card.name}: ", "system": "System: "}
    share = BUDGET_SHARE
    if setup.uses_mvu:  # It rewrites SillyTavern's settings, and its cards are written for that.
        names, share = dict.fromkeys(names, ""), 1
    recent = history[max(0, len(history) - max(book.scan_depth for book in books)) :]
    activated = activate(
        books,
        LoreScanInput(
            [names[line.role] + line.content for line in recent],
            count=engine.context.messages,
            fields={name: unescape_macros(fields[name]) for name in SCANNABLE},
            character=setup.card.name,
            replies=(inputs.earlier + 1) // 2 + sum(line.role == "assistant" for line in history),
            is_full=inputs.earlier > 0,
        ),
        switches=setup.lore_switches,
        timers=inputs.timers,
        chance=inputs.chance,
        budget=(inputs.context_tokens - inputs.reply_tokens) * share,
        expand=expand,
        count_tokens=estimate,
        free_constants=setup.in_play,
    )
    expander.problems += [Text("macros.slow_key", key=key) for key in activated.slow_keys]
    return activated, [
        ExpandedLore(entry, escaped.get(text, text), _is_always_on(entry) and text not in changing)
        for entry, text in activated.entries
    ]


def _scripted(expander: MessageExpander, item: ExpandedLore) -> str:
    depth = item.entry.depth if item.entry.position is LorePosition.AT_DEPTH else None
    return expander.scripts.run(item.text, ScriptPlacement.LORE, "prompt", depth, outside=False)


def _cut(lore: list[ExpandedLore], tokens: int) -> tuple[list[ExpandedLore], list[ExpandedLore]]:
    """What stays and what goes, to save `tokens`. Keyed entries go before constant ones."""
    if tokens <= 0:
        return lore, []

    def standing(item: ExpandedLore) -> tuple[bool, bool, float]:
        expendable, place = item.entry.rank
        return not expendable, item.entry.constant, -place

    room = sum(estimate(item.text) for item in lore) - tokens
    cut = []
    for item in sorted(lore, key=standing, reverse=True):
        if (size := estimate(item.text)) <= room:
            room -= size
        else:
            cut.append(item)
    gone = set(map(id, cut))
    return [item for item in lore if id(item) not in gone], cut


def _outlets(lore: Sequence[ExpandedLore]) -> dict[str, str]:
    outlets: dict[str, list[str]] = {}
    for item in reversed(lore):
        if item.entry.position is LorePosition.OUTLET and item.entry.outlet:
            outlets.setdefault(item.entry.outlet, []).append(item.text)
    return {name: "\n".join(texts) for name, texts in outlets.items()}


def _with_lore(fields: Mapping[str, str], lore: Sequence[ExpandedLore]) -> dict[str, str]:
    joined = dict(fields)
    for place, (name, is_before) in _IN_FIELDS.items():
        if texts := [item.text for item in lore if item.entry.place == place]:
            parts = (*texts, joined[name]) if is_before else (joined[name], *texts)
            joined[name] = "\n".join(filter(None, parts))
    return joined


def _is_always_on(entry: LoreEntry) -> bool:
    comes_and_goes = entry.group or entry.cooldown or entry.only or entry.condition
    return entry.constant and entry.probability >= 100 and not comes_and_goes
