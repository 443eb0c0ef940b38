"""The one stage in which macros and scripts run, in SillyTavern's sequence, for both layouts.

The sequence shows wherever one text reads a variable that another sets. Until the end of `expand`,
every text keeps the guards that make outside text inert.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ...assembler.blocks import Role
from ...errors import UserError
from ...tavern.examples import ExampleTurn, example_blocks, example_turns
from ...tavern.lore.book import Position
from ...tavern.macros.engine import Engine
from ...tavern.macros.inert import reveal
from ...tavern.macros.limits import MacroLimitError
from ...tavern.macros.variables import GLOBAL, LOCAL
from ...tavern.request import Formats
from ...tavern.spaces import trim
from ..inputs import NOTE_IN_CHAT, Line, Moment, Note, Setup
from .chat import Chat
from .entries import entries_on, first_pass, in_place, last_pass, override_for, settled
from .lore import find_lore, texts_at
from .results import Expanded, Fields, Injection, Lore


@contextmanager
def refusing_past_limits() -> Iterator[None]:
    try:
        yield
    except MacroLimitError as error:
        raise UserError("macros.in_cast", cause=error.text) from None


@refusing_past_limits()
def expand(setup: Setup, moment: Moment) -> Expanded:
    chat = Chat(setup, moment)
    engine, formats = chat.engine, setup.preset.preset.formats
    lines, stored = _lines(chat)
    fields = {name: engine.expand_field(trim(text)) for name, text in engine.world.card.items()}
    history = chat.for_prompt(lines, has_input=bool(stored))
    lore, timers = find_lore(chat, history, fields)
    placed = lore if setup.layout == "tavern" else []
    examples = _examples(engine, fields["examples"], placed)
    note = _note(chat, lines, placed)
    # SillyTavern also expands the note to count its tokens, which a counter in it shows.
    counted = note.content if note and setup.layout == "tavern" else ""
    if note and note.position != NOTE_IN_CHAT:
        engine.expand(counted)
    markers = _marker_sources(engine, formats, fields, placed)
    prompts = [first_pass(engine, entry) for entry in entries_on(setup)]
    engine.variables.new_trace()
    markers = {key: engine.expand_again(text) for key, text in markers.items()}
    relative_note = engine.expand(note.content) if note else ""
    markers["personaDescription"] = engine.expand(engine.world.card["persona"])
    prompts = [in_place(engine, prompt, markers, fields) for prompt in prompts]
    if note and note.position == NOTE_IN_CHAT and setup.layout == "tavern":
        note = replace(note, content=_injected(engine, note.content))
    elif note:
        note = replace(note, content=reveal(relative_note))
    injections = _injections(chat, fields["depth_prompt"], placed)
    new_chat = reveal(engine.expand(formats.new_chat))
    shows_examples = examples and any(p.entry.identifier == "dialogueExamples" for p in prompts)
    heading = reveal(engine.expand(formats.new_example_chat)) if shows_examples else ""
    engine.expand(counted)
    return Expanded(
        prompts=[last_pass(engine, prompt) for prompt in prompts],
        markers={key: reveal(text) for key, text in markers.items()},
        fields=_fields(chat, fields, markers),
        lore=[Lore(item.entry, settled(engine, item.text), item.constant) for item in lore],
        injections=injections,
        note=note if note and note.content else None,
        examples=examples,
        example_heading=heading,
        new_chat=new_chat,
        history=history,
        stored=lines,
        input=stored,
        variables=_kept(chat, LOCAL),
        global_variables=_kept(chat, GLOBAL),
        timers=timers,
        problems=chat.problems,
    )


def _lines(chat: Chat) -> tuple[list[Line], str]:
    """The chat as it is stored, with the input; and that input."""
    lines = list(chat.moment.history)
    if not chat.moment.earlier:
        lines[:1] = chat.opening(lines[0] if lines else None)
    chat.see(lines)
    stored = chat.stored_input(words := chat.words())
    if words:
        lines.append(Line("user", stored))
    chat.see(lines)
    return lines, stored


def _examples(engine: Engine, own: str, lore: Sequence[Lore]) -> list[list[ExampleTurn]]:
    before = [engine.expand_field(text) for text in texts_at(lore, Position.BEFORE_EXAMPLES)]
    after = [engine.expand_field(text) for text in texts_at(lore, Position.AFTER_EXAMPLES)]
    return [
        example_turns(block, engine.world.user, engine.world.char)
        for text in (*reversed(before), own, *after)
        for block in example_blocks(reveal(text))
    ]


def _marker_sources(
    engine: Engine, formats: Formats, fields: Mapping[str, str], lore: Sequence[Lore]
) -> dict[str, str]:
    def formatted(name: str, form: str) -> str:
        if fields[name] and form and not engine.world.tidy:
            return engine.expand(form)
        return fields[name]

    def wrapped(position: Position) -> str:
        text = "\n".join(texts_at(lore, position))
        return formats.lore.replace("{0}", text) if text and formats.lore.strip() else text

    scenario = formatted("scenario", formats.scenario)
    return {
        "worldInfoBefore": wrapped(Position.BEFORE),
        "worldInfoAfter": wrapped(Position.AFTER),
        "charDescription": fields["description"],
        "charPersonality": formatted("personality", formats.personality),
        "scenario": scenario,
    }


def _fields(chat: Chat, fields: Mapping[str, str], markers: Mapping[str, str]) -> Fields:
    engine, setup = chat.engine, chat.setup
    in_main = setup.include_main and any(
        entry.identifier == "main" and override_for(engine, entry, fields)
        for entry in entries_on(setup)
    )
    return Fields(
        description=reveal(markers["charDescription"]),
        personality=settled(engine, fields["personality"]),
        scenario=settled(engine, fields["scenario"]),
        persona=reveal(markers["personaDescription"]),
        examples=settled(engine, fields["examples"]),
        system_prompt="" if in_main else settled(engine, fields["system_prompt"]),
        post_history_instructions=settled(engine, fields["post_history_instructions"]),
    )


def _note(chat: Chat, lines: Sequence[Line], lore: Sequence[Lore]) -> Note | None:
    """The note if it is due, with the lore around it. Its macros have not run yet."""
    moment = chat.moment
    note = replace(chat.setup.note or Note(""), content=chat.engine.world.note)
    if note.interval != 1:
        inputs = moment.earlier // 2 + sum(line.role == "user" for line in lines)
        if note.interval <= 0 or not inputs or inputs % note.interval:
            return None
    above, below = (texts_at(lore, side) for side in (Position.ABOVE_NOTE, Position.BELOW_NOTE))
    text = "\n".join(["\n".join(above), note.content.replace("\r\n", "\n"), "\n".join(below)])
    return replace(note, content=text.removeprefix("\n").removesuffix("\n"))


def _injections(chat: Chat, own: str, lore: Sequence[Lore]) -> list[Injection]:
    engine, prompt = chat.engine, chat.setup.card.depth_prompt
    injections = []
    if own:
        injections.append(Injection("card", own, prompt.depth, prompt.role))
    slots: dict[tuple[int, Role], list[str]] = {}
    for item in lore:
        if item.entry.position is Position.AT_DEPTH:
            slots.setdefault((item.entry.depth, item.entry.role), []).append(item.text)
    injections += [Injection("lore", "\n".join(texts), *slot) for slot, texts in slots.items()]
    return [replace(item, text=_injected(engine, item.text)) for item in injections]


def _injected(engine: Engine, text: str) -> str:
    """Expanded as it joins the history, and again as a message of it."""
    return reveal(engine.expand_again(engine.expand(text.strip())))


def _kept(chat: Chat, scope: str) -> dict[str, str]:
    """In play the guards stay, so that outside text is still inert on the next turn."""
    values = chat.engine.variables.scope(scope)
    return values if chat.setup.in_play else {name: reveal(text) for name, text in values.items()}
