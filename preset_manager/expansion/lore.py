"""The lore of a turn: found, expanded, put through its scripts and cut to its room."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from ...assembler.tokens import estimate
from ...messages import Text
from ...tavern.lore.activation import BUDGET_SHARE, LoreActivation, activate
from ...tavern.lore.book import SCANNABLE, Lorebook, LoreEntry, LorePosition
from ...tavern.lore.scan import LoreScanInput
from ...tavern.macros.inert import unescape_macros
from ...tavern.scripts import ScriptPlacement
from ..inputs import HistoryLine
from .messages import MessageExpander
from .results import ExpandedLore, LostLore, TurnLore

# For each value of `@@position`: the card's field, and whether the lore stands before it.
_IN_FIELDS = {
    "before_desc": ("description", True),
    "after_desc": ("description", False),
    "personality": ("personality", False),
    "scenario": ("scenario", False),
}


def find_lore(
    expander: MessageExpander,
    history: Sequence[HistoryLine],
    fields: Mapping[str, str],
    of_cast: Sequence[ExpandedLore] = (),
) -> TurnLore:
    """Activate the turn's lore, and give the engine its outlets. The texts are still escaped.

    What the cards of a cast have found for themselves joins it before the scripts and the cut.
    """
    if not ((books := expander.setup.books) or of_cast):
        return TurnLore([], fields, expander.inputs.timers)
    activated, active = _activate(expander, books, history, fields)
    if of_cast:
        active = sorted([*of_cast, *active], key=lambda item: item.entry.order)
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
    joined = _with_lore(fields, kept) | disabled
    passing = (item.entry.place for item in kept if not item.constant)
    changing = frozenset(_IN_FIELDS[place][0] for place in passing if place in _IN_FIELDS)
    return TurnLore(found, joined, activated.timers, lost, keyed, changing)


def texts_at(lore: Sequence[ExpandedLore], position: LorePosition) -> list[str]:
    return [item.text for item in lore if item.entry.position is position]


def _activate(
    expander: MessageExpander,
    books: Sequence[Lorebook],
    history: Sequence[HistoryLine],
    fields: Mapping[str, str],
) -> tuple[LoreActivation, list[ExpandedLore]]:
    """With the active entries in output order. The macros of each have run once.

    As in SillyTavern, the scan and its budget see a template's source, and no printed variable.
    """
    setup, inputs, engine = expander.setup, expander.inputs, expander.engine
    escaped: dict[str, str] = {}
    changing: set[str] = set()

    def expand(source: str) -> str:
        if expander.card.is_scripted(source):
            return engine.context.with_names(source)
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
    recent = history[max(0, len(history) - max((b.scan_depth for b in books), default=0)) :]
    activated = activate(
        books,
        LoreScanInput(
            [names[line.role] + line.content for line in recent],
            count=engine.context.messages,
            fields={name: unescape_macros(fields[name]) for name in SCANNABLE},
            character=setup.card.name,
            replies=(inputs.earlier + 1) // 2 + sum(line.role == "assistant" for line in history),
            is_full=inputs.earlier > 0,
            cast=[member.setup.card.name for member in setup.cast],
        ),
        switches=setup.lore_switches,
        timers=inputs.timers,
        chance=inputs.chance,
        budget=(inputs.context_tokens - inputs.reply_tokens) * share * setup.lore_share,
        expand=expand,
        count_tokens=estimate,
        free_constants=setup.in_play,
        holds=cache(lambda entry: expander.card.holds(entry.condition)),
    )
    expander.problems += [Text("macros.slow_key", key=key) for key in activated.slow_keys]
    active = [
        ExpandedLore(entry, escaped.get(text, text), _is_always_on(entry) and text not in changing)
        for entry, text in activated.entries
    ]
    return activated, _rendered(expander, active)


def _rendered(expander: MessageExpander, lore: list[ExpandedLore]) -> list[ExpandedLore]:
    """All go in together, because a template's block may open in one entry and close in another."""
    waiting = [expander.card.is_scripted(item.entry.content) for item in lore]
    if not any(waiting):
        return lore
    sources = [x.entry.content if waits else x.text for x, waits in zip(lore, waiting, strict=True)]
    texts = expander.card.render(sources, [item.entry.title for item in lore])
    rendered = []
    for item, waits, source in zip(lore, waiting, texts, strict=True):
        text = expander.engine.expand(source) if waits else source
        is_constant = item.constant and not waits and text == item.text
        rendered.append(ExpandedLore(item.entry, text if text.strip() else "", is_constant))
    return rendered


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
