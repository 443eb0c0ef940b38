"""What an import says of a file: what is in it, and what cannot work here."""

from collections.abc import Sequence
from typing import cast

from ..assembler.tokens import estimate
from ..messages import Text
from ..preset_manager.compiled import CompiledPreset
from ..preset_manager.report import (
    OWN_MACROS,
    Report,
    amount,
    compiles,
    count_helper_scripts,
    report,
    some_of,
)
from ..tavern.cards import Card, card_fields
from ..tavern.lorebook import Lorebook, LoreEntry
from ..tavern.macros import has_template_code, unknown_macros
from ..tavern.scripts import Script
from .importing import Found


def report_on(found: Found) -> Report:
    match found.content:
        case CompiledPreset() as compiled:
            return report(compiled, in_group=False)
        case Card() as card:
            return _card(card, count_helper_scripts(card_fields(found.raw)))
        case Lorebook(entries=entries):
            active = [entry for entry in entries if entry.enabled]
            constant = sum(entry.constant for entry in active)
            summary = Text("lore.summary", n=len(entries), on=len(active), constant=constant)
            return Report(summary, [], _cannot_work(entries=entries))
        case list() as scripts if found.kind == "regex":
            summary = Text("importing.scripts", n=len(scripts))
            return Report(summary, [], _cannot_work(scripts=cast(list[Script], scripts)))
        case list() as lines:
            return Report(Text("importing.messages", n=len(lines)), [], [])
        case _:
            return Report(Text("importing.template"), [], [])


def _card(card: Card, helper_scripts: int) -> Report:
    entries = card.book.entries if card.book else ()
    texts = [card.description, card.personality, card.scenario, card.mes_example]
    parts = [Text("cards.size", tokens=amount(sum(map(estimate, texts))))]
    counts = {"greetings": len(card.greetings), "entries": len(entries)}
    parts += [Text(f"cards.{key}", n=n) for key, n in counts.items() if n]
    parts += [Text("importing.scripts", n=len(card.scripts))] if card.scripts else []
    warnings = _cannot_work([*texts, *card.greetings], entries, card.scripts, helper_scripts)
    if card.world and not card.book:
        warnings.append(Text("cards.world_apart", name=card.world[:40]))
    return Report(Text("importing.parts", parts=parts), [], warnings)


def _cannot_work(
    texts: Sequence[str] = (),
    entries: Sequence[LoreEntry] = (),
    scripts: Sequence[Script] = (),
    helper_scripts: int = 0,
) -> list[Text]:
    active = [entry for entry in entries if entry.enabled and entry.content]
    texts = [*texts, *(entry.content for entry in active)]
    counts = {
        "preset.helper_scripts": helper_scripts,
        "preset.templates": sum(map(has_template_code, texts)),
        "preset.broken_scripts": sum(not (s.disabled or compiles(s)) for s in scripts),
        "lore.keyless": sum(not (entry.constant or entry.keywords) for entry in active),
    }
    things = [Text(key, n=n) for key, n in counts.items() if n]
    if macros := {name: None for text in texts for name in unknown_macros(text, OWN_MACROS)}:
        things.append(Text("preset.unknown_macros", names=some_of(list(macros))))
    return [Text("preset.unsupported", things=things)] if things else []
