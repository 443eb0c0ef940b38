"""The `scene` layout's own words around the card, the players, the lore and the author's note."""

from collections.abc import Iterator

from ...assembler.blocks import Block
from ...messages import Text
from ..expansion.results import ExpandedLore, ExpandedTurn
from ..inputs import NOTE_IN_CHAT, PromptSetup

LORE_PRIORITY = 70


def base_blocks(setup: PromptSetup, expanded: ExpandedTurn) -> Iterator[Block]:
    """Part 2 of the system message: what stays the same from turn to turn."""
    fields, language = expanded.fields, setup.language
    name = setup.card.name or Text("base_prompt.narrator")
    yield _block("task", "static", Text("base_prompt.task", character=name).render(language))
    if fields.system_prompt.strip():
        yield _block("system_prompt", "card", fields.system_prompt.strip())
    about = [fields.description.strip()]
    if fields.personality.strip():
        about.append(Text("base_prompt.personality", text=fields.personality).render(language))
    if any(about):
        character = Text("base_prompt.character", name=name, text="\n".join(about).strip())
        yield _block("character", "card", character.render(language))
    yield from _framed(setup, "scenario", "card", fields.scenario)
    persona = f"\n{fields.persona}".rstrip()
    players = Text("base_prompt.players", names=setup.user, text=persona)
    yield _block("players", "static", players.render(language))
    yield from _lore(setup, "constant", [lore for lore in expanded.lore if lore.constant])
    # Budgeted before the history, or they would come and go and spoil the provider's cache.
    yield from _framed(setup, "examples", "card", fields.examples, required=False)
    if expanded.note and expanded.note.position != NOTE_IN_CHAT:
        yield from _framed(setup, "note", "note", expanded.note.content)


def turn_blocks(setup: PromptSetup, expanded: ExpandedTurn) -> Iterator[Block]:
    """What is new this turn, or was written to stand near the newest message."""
    yield from _lore(setup, "triggered", [lore for lore in expanded.lore if not lore.constant])
    card_notes = [injection.text for injection in expanded.injections]
    card_notes.append(expanded.fields.post_history_instructions)
    yield from _framed(setup, "card_note", "card", "\n".join(card_notes))
    if expanded.note and expanded.note.position == NOTE_IN_CHAT:
        yield from _framed(setup, "note", "note", expanded.note.content)


def _lore(setup: PromptSetup, kind: str, entries: list[ExpandedLore]) -> Iterator[Block]:
    if text := "\n\n".join(lore.text.strip() for lore in entries):
        content = Text("base_prompt.lore", text=text).render(setup.language)
        yield Block(f"lore:{kind}", "lore", "system", content, priority=LORE_PRIORITY, trim="start")


def _framed(
    setup: PromptSetup, key: str, source: str, text: str, *, required: bool = True
) -> Iterator[Block]:
    if text.strip():
        content = Text(f"base_prompt.{key}", text=text.strip()).render(setup.language)
        yield _block(key, source, content, required=required)


def _block(key: str, source: str, content: str, *, required: bool = True) -> Block:
    return Block(f"base:{key}", source, "system", content, required=required)
