"""What an import says of a file: what is in it, what works here, and what does not."""

from collections.abc import Callable, Iterator, Sequence

from ...assembler.tokens import estimate
from ...messages import Text
from ...preset_manager.compiled import CompiledPreset
from ...preset_manager.mechanisms import FileMechanisms, whole_names
from ...preset_manager.phrases import amount
from ...preset_manager.report import ImportReport, report
from ...tavern.card_pictures import MAX_PICTURE_BYTES
from ...tavern.cards import CharacterCard
from ...tavern.chatlog import ChatLog
from ...tavern.helper_scripts import uses_mvu
from ...tavern.lore.book import Lorebook, LoreEntry
from ...tavern.lore.dialects import is_unsupported
from .recognition import RecognisedFile

ROOM = 0.9  # The share of the context that is left beside a preset, a move and its reply.


def report_on(
    found: RecognisedFile, context_tokens: int, count_openings: Callable[[CharacterCard], int]
) -> ImportReport:
    match found.content:
        case CompiledPreset() as compiled:
            return report(compiled, in_group=False, context_tokens=context_tokens)
        case CharacterCard() as card:
            read = _card(card, context_tokens, count_openings(card))
            if found.picture and found.picture.is_too_big:
                read.warnings.append(Text("cards.picture_too_big", limit=MAX_PICTURE_BYTES >> 20))
            return read
        case Lorebook() as book:
            return _lorebook(book, context_tokens)
        case list() as scripts:
            used = FileMechanisms(scripts=scripts)
            summary = Text("importing.scripts", n=len(scripts))
            return ImportReport(summary, used.notes(), list(used.warnings()))
        case ChatLog() as log:
            return report_on_log(log)
        case _:
            return ImportReport(Text("importing.template"), [], [])


def report_on_log(log: ChatLog) -> ImportReport:
    hidden = log.lines.hidden_count
    notes = [Text("importing.log_hidden", n=hidden)] if hidden else []
    broken = Text("importing.log_broken", n=len(log.broken), first=min(log.broken, default=0))
    summary = Text("importing.messages", n=len(log.lines))
    return ImportReport(summary, notes, [broken] if log.broken else [])


def _card(card: CharacterCard, context_tokens: int, openings: int) -> ImportReport:
    entries = card.book.entries if card.book else ()
    active = [entry for entry in entries if entry.enabled]
    fields = [card.description, card.personality, card.scenario]
    parts = [Text("cards.size", tokens=amount(_always_sent([*fields, card.mes_example], entries)))]
    counts = {"greetings": openings, "entries": len(entries)}
    parts += [Text(f"cards.{key}", n=n) for key, n in counts.items() if n]
    parts += [Text("importing.scripts", n=len(card.scripts))] if card.scripts else []
    parts += [Text("cards.for_groups", n=len(card.group_greetings))] if card.group_greetings else []
    fields += [card.system_prompt, card.post_history_instructions, card.depth_prompt.content]
    used = FileMechanisms(
        texts=[*fields, card.mes_example, *(entry.content for entry in active)],
        scripts=card.scripts,
        helper_scripts=card.helper_scripts,
        greetings=card.greetings,
        uses_mvu=uses_mvu(card.helper_scripts, [card.book] if card.book else [], card.greetings),
    )
    notes = used.notes(_always_on(active))
    if stubs := len(card.greetings) - openings:
        notes.append(Text("cards.stubs_skipped", n=stubs) if openings else Text("cards.only_stubs"))
    warnings = [*_lore_warnings(entries, fields, context_tokens), *used.warnings()]
    if card.world and not card.book:
        warnings.insert(0, Text("cards.world_apart", name=whole_names([card.world])))
    return ImportReport(Text("importing.parts", parts=parts), notes, warnings)


def _lorebook(book: Lorebook, context_tokens: int) -> ImportReport:
    active = [entry for entry in book.entries if entry.enabled]
    summary = Text(
        "lore.summary", n=len(book.entries), on=len(active), constant=len(book.constants)
    )
    texts = [entry.content for entry in active]
    used = FileMechanisms(texts, uses_mvu=uses_mvu((), [book]))
    warnings = [*_lore_warnings(book.entries, [], context_tokens), *used.warnings()]
    return ImportReport(summary, used.notes(), warnings)


def _always_on(active: Sequence[LoreEntry]) -> list[Text]:
    count = sum(entry.constant for entry in active)
    return [Text("mechanisms.always_on", n=count)] if count else []


def _lore_warnings(
    entries: Sequence[LoreEntry], fields: Sequence[str], context_tokens: int
) -> Iterator[Text]:
    if names := [entry.title for entry in entries if is_unsupported(entry)]:
        yield Text("mechanisms.special_entries", names=whole_names(names))
    active = [entry for entry in entries if entry.enabled]
    if (tokens := _always_sent(fields, entries)) > ROOM * context_tokens:
        yield Text("mechanisms.too_big", tokens=amount(tokens), context=amount(context_tokens))
    if any("getwi" in entry.content for entry in active):
        return  # A template may fetch any entry by its title.
    if count := sum(bool(e.content) and not (e.constant or e.keywords) for e in active):
        yield Text("mechanisms.keyless", n=count)


def _always_sent(fields: Sequence[str], entries: Sequence[LoreEntry]) -> int:
    """In tokens. Many cards keep all that they say in always-on lore."""
    lore = (e.content for e in entries if e.enabled and e.constant and not e.blocked)
    return sum(estimate(_without_code(text)) for text in (*fields, *lore))


def _without_code(text: str) -> str:
    first, *rest = text.split("<%")
    return first + "".join(part.rpartition("%>")[2] for part in rest)
