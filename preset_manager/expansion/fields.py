"""A card's own texts for one turn, and those of a cast joined under their names."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...messages import Text
from ...tavern.examples import ExampleTurn, example_blocks, example_turns
from ...tavern.macros.inert import escape_macros, unescape_macros
from ...tavern.spaces import trim
from ..inputs import CastMember, HistoryLine
from .cast import CastExpander
from .lore import find_lore
from .messages import MessageExpander
from .results import DepthInjection, ExpandedLore, TurnLore

# The card's texts that a prompt may hold. A persona is a player's, and is never a template.
_TEMPLATE_FIELDS = (
    *("system_prompt", "description", "personality", "scenario", "examples"),
    *("depth_prompt", "post_history_instructions"),
)
_OVERRIDES = ("system_prompt", "post_history_instructions")
_JOINED = ("description", "personality", "scenario", "examples", *_OVERRIDES)


def card_fields(expander: MessageExpander) -> tuple[dict[str, str], set[str]]:
    """The card's texts after their templates and macros, and the names of those that change."""
    engine, context = expander.engine, expander.engine.context
    sources = {name: context.card[name] for name in _TEMPLATE_FIELDS}
    texts = expander.card.render([*sources.values()], [context.char] * len(sources))
    card = {**context.card, **dict(zip(sources, texts, strict=True))}
    engine.context = replace(context, card=card)
    fields, changing = {}, set()
    for name, text in card.items():
        # SillyTavern runs every greeting on every turn, which would reset its variables.
        if not (expander.setup.in_play and name.startswith("greeting")):
            trace = engine.variables.new_trace()
            fields[name] = engine.expand_field(trim(text))
            if trace.changing or text != context.card[name]:
                changing.add(name)
    return fields, changing


@dataclass
class CastTexts:
    """What the cards of a cast bring to a prompt, each expanded as itself. Empty for one card."""

    lore: list[ExpandedLore] = field(default_factory=list)
    found: list[TurnLore] = field(default_factory=list)
    outlets: dict[str, str] = field(default_factory=dict)
    injections: list[DepthInjection] = field(default_factory=list)
    examples: list[list[ExampleTurn]] = field(default_factory=list)
    example_speakers: dict[int, str] = field(default_factory=dict)

    def joined_to(self, shared: TurnLore) -> TurnLore:
        every = (*self.found, shared)
        return replace(
            shared,
            timers={name: end for each in every for name, end in each.timers.items()},
            lost=[lost for each in every for lost in each.lost],
            changing_fields=frozenset().union(*(each.changing_fields for each in every)),
        )


def cast_texts(expander: CastExpander, history: Sequence[HistoryLine]) -> CastTexts:
    """It also makes the cards' joined fields those that the preset's markers and macros print."""
    cast = CastTexts()
    texts: dict[str, list[str]] = {name: [] for name in _JOINED}
    for member in expander.setup.cast:
        own = expander.members[member.id]
        fields, changing = card_fields(own)
        found = find_lore(own, history, fields)
        cast.found.append(replace(found, changing_fields=found.changing_fields | changing))
        cast.lore += [replace(x, text=_named(member, own, x.text)) for x in found.entries]
        for name, text in own.engine.outlets.items():
            earlier = cast.outlets.get(name, "")
            cast.outlets[name] = f"{earlier}\n{_named(member, own, text)}".strip()
        for name, joined in texts.items():
            joined.append(_named(member, own, found.fields[name]))
        if note := _named(member, own, found.fields["depth_prompt"]):
            prompt = member.setup.card.depth_prompt
            cast.injections.append(DepthInjection("card", note, prompt.depth, prompt.role))
        for block in example_blocks(unescape_macros(found.fields["examples"])):
            cast.example_speakers[len(cast.examples)] = member.name
            cast.examples.append(example_turns(block, member.setup.user, member.setup.char))
    card = {name: "\n\n".join(filter(None, joined)) for name, joined in texts.items()}
    # One card cannot replace the preset's prompt for all, so it adds to it.
    card |= {name: "{{original}}\n" + card[name] for name in _OVERRIDES if card[name]}
    context = expander.engine.context
    expander.engine.context = replace(context, card={**context.card, **card})
    return cast


def _named(member: CastMember, own: MessageExpander, text: str) -> str:
    """With no macro left for the cast's engine to read as its own."""
    if not (text := own.engine.expand(text, original="").strip()):
        return ""
    named = Text("cast.own_text", name=escape_macros(member.name), text=text)
    return named.render(member.setup.language)
