"""The one stage in which macros and scripts run, in SillyTavern's sequence, for both layouts.

The sequence shows wherever one text reads a variable that another sets. Outside text stays escaped
until the end of `expand`.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ...assembler.blocks import Role
from ...errors import UserError
from ...tavern.examples import ExampleTurn, example_blocks, example_turns
from ...tavern.lore.book import LorePosition
from ...tavern.macros.engine import MacroEngine
from ...tavern.macros.inert import unescape_macros
from ...tavern.macros.limits import MacroLimitError
from ...tavern.macros.variables import GLOBAL, LOCAL
from ...tavern.request import PresetFormats
from ..inputs import NOTE_IN_CHAT, AuthorsNote, HistoryLine, PromptSetup, TurnInputs
from .cast import CastExpander, expander_for
from .entries import entries_on, final_text, first_pass, in_place, last_pass, override_for
from .fields import CastTexts, card_fields, cast_texts
from .lore import find_lore, texts_at
from .messages import MessageExpander
from .results import DepthInjection, ExpandedEntry, ExpandedFields, ExpandedLore, ExpandedTurn


@contextmanager
def refusing_past_limits() -> Iterator[None]:
    """Turn a macro limit that no preset entry caused into an error for the chat."""
    try:
        yield
    except MacroLimitError as error:
        raise UserError("macros.in_cast", cause=error.text) from None


@refusing_past_limits()
def expand(setup: PromptSetup, inputs: TurnInputs) -> ExpandedTurn:
    expander = expander_for(setup, inputs)
    engine, formats = expander.engine, setup.preset.preset.formats
    lines, stored = _lines(expander)
    expander.catch_up()
    cast = CastTexts()
    if isinstance(expander, CastExpander):
        history = expander.for_prompt(lines, has_input=bool(stored))
        cast = cast_texts(expander, history)
        fields, changing = card_fields(expander)
        found = cast.joined_to(find_lore(expander, history, fields, cast.lore))
        engine.outlets = cast.outlets | engine.outlets
    else:
        fields, changing = card_fields(expander)
        history = expander.for_prompt(lines, has_input=bool(stored))
        found = find_lore(expander, history, fields)
    lore, fields = found.entries, dict(found.fields)
    changing |= found.changing_fields
    placed = lore if setup.layout == "tavern" else []
    examples = cast.examples + _examples(engine, "" if setup.cast else fields["examples"], placed)
    note = _note(expander, lines, placed)
    # SillyTavern also expands the note to count its tokens, which a counter in it shows.
    counted = note.content if note and setup.layout == "tavern" else ""
    if note and note.position != NOTE_IN_CHAT:
        engine.expand(counted)
    markers = _marker_sources(engine, formats, fields, placed)
    prompts = _first_passes(expander)
    engine.variables.new_trace()
    markers = {key: engine.expand_again(text) for key, text in markers.items()}
    relative_note = engine.expand(note.content) if note else ""
    markers["personaDescription"] = engine.expand(engine.context.card["persona"])
    prompts = [in_place(engine, prompt, markers, fields, changing) for prompt in prompts]
    if note and note.position == NOTE_IN_CHAT and setup.layout == "tavern":
        note = replace(note, content=_injected(engine, note.content))
    elif note:
        note = replace(note, content=unescape_macros(relative_note))
    injections = _injections(expander, fields["depth_prompt"], placed, cast.injections)
    new_chat = unescape_macros(engine.expand(formats.new_chat))
    shows_examples = examples and any(p.entry.identifier == "dialogueExamples" for p in prompts)
    heading = unescape_macros(engine.expand(formats.new_example_chat)) if shows_examples else ""
    engine.expand(counted)
    return ExpandedTurn(
        prompts=[last_pass(engine, prompt) for prompt in prompts],
        markers={key: unescape_macros(text) for key, text in markers.items()},
        fields=_fields(expander, fields, markers),
        changing_fields=frozenset(changing),
        lore=[
            ExpandedLore(item.entry, final_text(engine, item.text), item.constant) for item in lore
        ],
        injections=injections,
        note=note if note and note.content else None,
        examples=examples,
        example_speakers=cast.example_speakers,
        example_heading=heading,
        new_chat=new_chat,
        history=history,
        stored=lines,
        input=stored,
        variables=expander.variables(LOCAL),
        global_variables=expander.variables(GLOBAL),
        card_variables=expander.card_variables(),
        timers=found.timers,
        lost_lore=found.lost,
        keyed_lore_tokens=found.keyed_tokens,
        problems=expander.problems,
    )


def _lines(expander: MessageExpander) -> tuple[list[HistoryLine], str]:
    """The chat as it is stored, with the input; and that input."""
    lines = list(expander.inputs.history)
    if not expander.inputs.earlier and (lines or expander.inputs.greets):
        lines[:1] = expander.opening(lines[0] if lines else None)
    expander.see(lines)
    stored = expander.stored_input(typed := expander.player_input())
    if typed:
        lines.append(HistoryLine("user", stored))
    expander.see(lines)
    return lines, stored


def _first_passes(expander: MessageExpander) -> list[ExpandedEntry]:
    entries = entries_on(expander.setup)
    texts = expander.card.render([e.content for e in entries], [e.name for e in entries])
    return [first_pass(expander.engine, *pair) for pair in zip(entries, texts, strict=True)]


def _examples(
    engine: MacroEngine, own: str, lore: Sequence[ExpandedLore]
) -> list[list[ExampleTurn]]:
    before = [engine.expand_field(text) for text in texts_at(lore, LorePosition.BEFORE_EXAMPLES)]
    after = [engine.expand_field(text) for text in texts_at(lore, LorePosition.AFTER_EXAMPLES)]
    return [
        example_turns(block, engine.context.user, engine.context.char)
        for text in (*reversed(before), own, *after)
        for block in example_blocks(unescape_macros(text))
    ]


def _marker_sources(
    engine: MacroEngine,
    formats: PresetFormats,
    fields: Mapping[str, str],
    lore: Sequence[ExpandedLore],
) -> dict[str, str]:
    def formatted(name: str, form: str) -> str:
        if fields[name] and form and not engine.context.tidy:
            return engine.expand(form)
        return fields[name]

    def wrapped(position: LorePosition) -> str:
        text = "\n".join(texts_at(lore, position))
        return formats.lore.replace("{0}", text) if text and formats.lore.strip() else text

    scenario = formatted("scenario", formats.scenario)
    return {
        "worldInfoBefore": wrapped(LorePosition.BEFORE),
        "worldInfoAfter": wrapped(LorePosition.AFTER),
        "charDescription": fields["description"],
        "charPersonality": formatted("personality", formats.personality),
        "scenario": scenario,
    }


def _fields(
    expander: MessageExpander, fields: Mapping[str, str], markers: Mapping[str, str]
) -> ExpandedFields:
    engine, setup = expander.engine, expander.setup
    in_main = setup.include_main and any(
        entry.identifier == "main" and override_for(engine, entry, fields)
        for entry in entries_on(setup)
    )
    return ExpandedFields(
        description=unescape_macros(markers["charDescription"]),
        personality=final_text(engine, fields["personality"]),
        scenario=final_text(engine, fields["scenario"]),
        persona=unescape_macros(markers["personaDescription"]),
        examples=final_text(engine, fields["examples"]),
        system_prompt="" if in_main else final_text(engine, fields["system_prompt"]),
        post_history_instructions=final_text(engine, fields["post_history_instructions"]),
    )


def _note(
    expander: MessageExpander, lines: Sequence[HistoryLine], lore: Sequence[ExpandedLore]
) -> AuthorsNote | None:
    """The note if it is due, with the lore around it. Its macros have not run yet."""
    inputs = expander.inputs
    note = replace(expander.setup.note or AuthorsNote(""), content=expander.engine.context.note)
    if note.interval != 1:
        moves = inputs.earlier // 2 + sum(line.role == "user" for line in lines)
        if note.interval <= 0 or not moves or moves % note.interval:
            return None
    above, below = texts_at(lore, LorePosition.ABOVE_NOTE), texts_at(lore, LorePosition.BELOW_NOTE)
    text = "\n".join(["\n".join(above), note.content.replace("\r\n", "\n"), "\n".join(below)])
    return replace(note, content=text.removeprefix("\n").removesuffix("\n"))


def _injections(
    expander: MessageExpander,
    own: str,
    lore: Sequence[ExpandedLore],
    of_cast: Sequence[DepthInjection],
) -> list[DepthInjection]:
    engine, prompt = expander.engine, expander.setup.card.depth_prompt
    injections = list(of_cast)
    if own:
        injections.append(DepthInjection("card", own, prompt.depth, prompt.role))
    slots: dict[tuple[int, Role], list[str]] = {}
    for item in lore:
        if item.entry.position is LorePosition.AT_DEPTH:
            slots.setdefault((item.entry.depth, item.entry.role), []).append(item.text)
    injections += [DepthInjection("lore", "\n".join(texts), *slot) for slot, texts in slots.items()]
    return [replace(item, text=_injected(engine, item.text)) for item in injections]


def _injected(engine: MacroEngine, text: str) -> str:
    """Expanded as it joins the history, and again as a message of it."""
    return unescape_macros(engine.expand_again(engine.expand(text.strip())))
