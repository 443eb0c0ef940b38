"""The `scene` layout's own words around the card, the players, the lore and the author's note."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from ...assembler.blocks import Block
from ...messages import Text
from ...tavern.lore.book import LorePosition
from ..expansion.results import ExpandedLore, ExpandedTurn
from ..inputs import NOTE_IN_CHAT, PromptSetup
from ..structure.directives import without_directives
from .pieces import LORE_MARKERS, NEAR_THE_END, EntryText, preset_blocks

LORE_PRIORITY = 70

_QUOTABLE = {  # By marker, the field, which has a macro of its name.
    "charDescription": "description",
    "charPersonality": "personality",
    "scenario": "scenario",
    "personaDescription": "persona",
}


def base_blocks(
    setup: PromptSetup, expanded: ExpandedTurn, pieces: Sequence[EntryText] = ()
) -> Iterator[Block]:
    """Part 2 of the system message: what stays the same from turn to turn.

    If the preset has tags or captions for the cast, that stands inside them, in the preset's order.
    """
    name = setup.card.name or Text("base_prompt.narrator")
    yield _block("task", "static", Text("base_prompt.task", character=name).render(setup.language))
    if system_prompt := expanded.fields.system_prompt.strip():
        yield _block("system_prompt", "card", system_prompt)
    cast = [piece for piece in pieces if piece.part == "cast"]
    cast = cast if any(piece.text for piece in cast) else []
    # Markers with the same number have none of the preset's text between them.
    numbers = accumulate(bool(piece.text) for piece in cast)
    placed = {p.entry.identifier: n for p, n in zip(cast, numbers, strict=True) if p.entry.marker}
    slots = _slots(setup, _less_quoted(expanded, pieces), name, placed)
    if "charDescription" not in placed:
        yield from slots.pop("charDescription")
    for piece in cast:
        is_slot = piece.entry.marker
        yield from slots[piece.entry.identifier] if is_slot else preset_blocks([piece], "cast")
    yield from (block for key, blocks in slots.items() if key not in placed for block in blocks)
    if expanded.note and expanded.note.position != NOTE_IN_CHAT:
        yield from _framed(setup, "note", "note", expanded.note.content)


def turn_blocks(
    setup: PromptSetup, expanded: ExpandedTurn, pieces: Sequence[EntryText]
) -> Iterator[Block]:
    """What is new this turn, or was written to stand near the newest message."""
    lore = _lore_by_place(expanded.lore)
    triggered = list(_lore(setup, "triggered", lore["triggered"]))
    for piece in pieces if triggered else ():
        if piece.part == "found":
            yield from triggered if piece.entry.marker else preset_blocks([piece], "found")
    if not any(piece.part == "found" for piece in pieces):
        yield from triggered
    yield from _lore(setup, "last", lore["last"])
    card_notes = [injection.text for injection in expanded.injections]
    card_notes.append(expanded.fields.post_history_instructions)
    yield from _framed(setup, "card_note", "card", "\n".join(card_notes))
    if expanded.note and expanded.note.position == NOTE_IN_CHAT:
        yield from _framed(setup, "note", "note", expanded.note.content)


def _lore_by_place(entries: Sequence[ExpandedLore]) -> dict[str, list[ExpandedLore]]:
    """Where each active entry goes: with the card, or in the last message."""
    places: dict[str, list[ExpandedLore]] = {"constant": [], "triggered": [], "last": []}
    for lore in entries:
        is_last = lore.entry.position is LorePosition.AT_DEPTH and lore.entry.depth <= NEAR_THE_END
        places["last" if is_last else "constant" if lore.constant else "triggered"].append(lore)
    places["last"].sort(key=lambda lore: -lore.entry.depth)
    return places


def _less_quoted(expanded: ExpandedTurn, pieces: Sequence[EntryText]) -> ExpandedTurn:
    """A field that the preset prints with a macro, in place of its marker, is not sent twice."""
    on = {prompt.entry.identifier for prompt in expanded.prompts}
    quoted = {
        field: ""
        for marker, field in _QUOTABLE.items()
        if marker not in on
        and any(
            f"{{{{{field}}}}}" in entry.content
            and part != "skipped"
            and getattr(expanded.fields, field).strip() in text
            for entry, text, part in pieces
        )
    }
    return replace(expanded, fields=replace(expanded.fields, **quoted))


def _slots(
    setup: PromptSetup, expanded: ExpandedTurn, name: str | Text, placed: Mapping[str, int]
) -> dict[str, list[Block]]:
    """What each marker stands for. Two share a block unless the preset's text parts them."""

    def parted(first: str, second: str) -> bool:
        return first in placed and second in placed and placed[first] != placed[second]

    fields, language = expanded.fields, setup.language
    about = [fields.description.strip()]
    personality = list(_framed(setup, "personality", "card", fields.personality))
    if not parted("charDescription", "charPersonality"):
        about, personality = [*about, *(block.content for block in personality)], []
    character = Text("base_prompt.character", name=name, text="\n".join(about).strip())
    players = Text("base_prompt.players", names=setup.user, text=f"\n{fields.persona}".rstrip())
    before, after = _lore_by_place(expanded.lore)["constant"], []
    if parted(*LORE_MARKERS):
        after = [lore for lore in before if lore.entry.position is not LorePosition.BEFORE]
        before = [lore for lore in before if lore.entry.position is LorePosition.BEFORE]
    elif "worldInfoAfter" in placed and "worldInfoBefore" not in placed:
        before, after = after, before
    return {
        "charDescription": [_block("character", "card", character.render(language))] * any(about),
        "charPersonality": personality,
        "scenario": list(_framed(setup, "scenario", "card", fields.scenario)),
        "personaDescription": [_block("players", "static", players.render(language))],
        "worldInfoBefore": list(_lore(setup, "constant", before)),
        "worldInfoAfter": list(_lore(setup, "after" if before else "constant", after)),
        # Budgeted before the history, or they would come and go and spoil the provider's cache.
        "dialogueExamples": list(
            _framed(setup, "examples", "card", fields.examples, required=False)
        ),
    }


def _lore(setup: PromptSetup, kind: str, entries: list[ExpandedLore]) -> Iterator[Block]:
    if text := "\n\n".join(without_directives(lore.text).strip() for lore in entries):
        content = Text("base_prompt.lore", text=text).render(setup.language)
        yield Block(f"lore:{kind}", "lore", "system", content, priority=LORE_PRIORITY, trim="start")


def _framed(
    setup: PromptSetup, key: str, source: str, text: str, *, required: bool = True
) -> Iterator[Block]:
    if text.strip():
        content = Text(f"base_prompt.{key}", text=text.strip()).render(setup.language)
        yield _block(key, source, content, required=required)


def _block(key: str, source: str, content: str, *, required: bool = True) -> Block:
    content = without_directives(content) if source == "card" else content
    return Block(f"base:{key}", source, "system", content, required=required)
