"""What an import says of a file: what is in it, and what cannot work here."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from ...assembler.tokens import estimate
from ...messages import Text
from ...preset_manager.compiled import CompiledPreset
from ...preset_manager.phrases import amount
from ...preset_manager.report import Report, report
from ...preset_manager.unsupported import unsupported
from ...tavern.cards import Card, card_fields
from ...tavern.lore.book import Lorebook, LoreEntry
from ...tavern.scripts import Script
from .recognition import Found


def report_on(found: Found) -> Report:
    match found.content:
        case CompiledPreset() as compiled:
            return report(compiled, in_group=False)
        case Card() as card:
            return _card(card, card_fields(found.raw))
        case Lorebook(entries=entries):
            active = [entry for entry in entries if entry.enabled]
            constant = sum(entry.constant for entry in active)
            summary = Text("lore.summary", n=len(entries), on=len(active), constant=constant)
            return Report(summary, [], unsupported(_contents(entries), more=_keyless(entries)))
        case list() as scripts if found.kind == "regex":
            summary = Text("importing.scripts", n=len(scripts))
            return Report(summary, [], unsupported(scripts=cast(list[Script], scripts)))
        case list() as lines:
            return Report(Text("importing.messages", n=len(lines)), [], [])
        case _:
            return Report(Text("importing.template"), [], [])


def _card(card: Card, fields: Mapping[str, Any]) -> Report:
    entries = card.book.entries if card.book else ()
    texts = [card.description, card.personality, card.scenario, card.mes_example]
    parts = [Text("cards.size", tokens=amount(sum(map(estimate, texts))))]
    counts = {"greetings": len(card.greetings), "entries": len(entries)}
    parts += [Text(f"cards.{key}", n=n) for key, n in counts.items() if n]
    parts += [Text("importing.scripts", n=len(card.scripts))] if card.scripts else []
    texts += [*card.greetings, *_contents(entries)]
    warnings = unsupported(texts, card.scripts, fields, _keyless(entries))
    if card.world and not card.book:
        warnings.append(Text("cards.world_apart", name=card.world[:40]))
    return Report(Text("importing.parts", parts=parts), [], warnings)


def _contents(entries: Sequence[LoreEntry]) -> list[str]:
    return [entry.content for entry in entries if entry.enabled]


def _keyless(entries: Sequence[LoreEntry]) -> list[Text]:
    """Entries that nothing can wake."""
    count = sum(e.enabled and bool(e.content) and not (e.constant or e.keywords) for e in entries)
    return [Text("lore.keyless", n=count)] if count else []
