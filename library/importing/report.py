"""What an import says of a file: what is in it, and what cannot work here."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from ...assembler.tokens import estimate
from ...messages import Text
from ...preset_manager.compiled import CompiledPreset
from ...preset_manager.phrases import amount
from ...preset_manager.report import ImportReport, report
from ...preset_manager.unsupported import unsupported
from ...tavern.cards import CharacterCard, card_fields
from ...tavern.lore.book import Lorebook, LoreEntry
from ...tavern.scripts import RegexScript
from .recognition import RecognisedFile


def report_on(found: RecognisedFile) -> ImportReport:
    match found.content:
        case CompiledPreset() as compiled:
            return report(compiled, in_group=False)
        case CharacterCard() as card:
            return _card(card, card_fields(found.raw))
        case Lorebook(entries=entries):
            active = [entry for entry in entries if entry.enabled]
            constant = sum(entry.constant for entry in active)
            summary = Text("lore.summary", n=len(entries), on=len(active), constant=constant)
            warnings = unsupported(_contents(entries), more=_keyless(entries))
            return ImportReport(summary, [], warnings)
        case list() as scripts if found.kind == "regex":
            summary = Text("importing.scripts", n=len(scripts))
            return ImportReport(summary, [], unsupported(scripts=cast(list[RegexScript], scripts)))
        case list() as lines:
            return ImportReport(Text("importing.messages", n=len(lines)), [], [])
        case _:
            return ImportReport(Text("importing.template"), [], [])


def _card(card: CharacterCard, fields: Mapping[str, Any]) -> ImportReport:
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
    return ImportReport(Text("importing.parts", parts=parts), [], warnings)


def _contents(entries: Sequence[LoreEntry]) -> list[str]:
    return [entry.content for entry in entries if entry.enabled]


def _keyless(entries: Sequence[LoreEntry]) -> list[Text]:
    """Entries that nothing can wake."""
    count = sum(e.enabled and bool(e.content) and not (e.constant or e.keywords) for e in entries)
    return [Text("lore.keyless", n=count)] if count else []
