"""Several cards in one scene: their set-up, who may join, and whose a turn's variables are."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from ...assembler.tokens import estimate
from ...db.library import LibraryItem
from ...errors import UserError
from ...messages import Text, render
from ...preset_manager.inputs import OF_A_CARD, CardVariables, CastMember, PromptSetup, prefix_of
from ...preset_manager.speaking import addressed_in, parts_of
from ...tavern.cards import CharacterCard
from ...tavern.lore.book import Lorebook
from ..reply import SidePanel, Trailer, clean
from .players import name_key, plain_name
from .scripts import SceneScript, running
from .secrets import is_secret
from .turns import Turn, TurnSnapshot

MAX_CAST = 6
CARDS_SHARE = 0.5  # Of the context: what the texts that are always sent may take.

_SETS_VARIABLE = re.compile(r"\{\{(?:set|add|inc|dec)(?:global)?var::([^:{}]+)", re.IGNORECASE)

T = TypeVar("T")


def with_cast(
    setup: PromptSetup,
    cards: Sequence[tuple[LibraryItem, CharacterCard]],
    scripts: Sequence[SceneScript],
) -> PromptSetup:
    """`setup` as it would be for the first card alone, shared out among all."""

    def owner(book: Lorebook) -> int:
        """The card that links it. Start values need a tree, so such a book goes with the first."""
        linked = (item.id for item, card in cards if card.world == book.name)
        return next(linked, cards[0][0].id if book.start_values else 0)

    cast: list[CastMember] = []
    for item, card in cards:
        own = replace(
            setup,
            card=card,
            card_id=item.id,
            lorebooks=[book for book in setup.lorebooks if owner(book) == item.id],
            scripts=running([script for script in scripts if script.item.id == item.id]),
            lore_share=1 / len(cards),
        )
        name = plain_name(own.char) or plain_name(item.name)
        if any(name_key(name) == name_key(member.name) for member in cast):  # Renamed since.
            name = f"{name}{len(cast) + 1}"
        cast.append(CastMember(name, own))
    about = (
        f"{member.name}\n{card.description}\n{card.personality}".replace("{{char}}", member.name)
        for member, (_, card) in zip(cast, cards, strict=True)
    )
    names = render([member.name for member in cast], setup.language)
    return replace(
        setup,
        card=CharacterCard(name=names, description="\n".join(about)),
        card_id=0,
        cast=cast,
        lorebooks=[book for book in setup.lorebooks if not owner(book)],
        scripts=running([script for script in scripts if script.item.kind != "card"]),
    )


def require_room(
    cards: Sequence[CharacterCard], players: Iterable[str], context_tokens: int
) -> None:
    """Refuses the last card of this cast if it cannot play with the others."""
    *others, new = cards
    if len(cards) > MAX_CAST:
        raise UserError("cast.too_many", limit=MAX_CAST)
    names = {name_key(name) for name in (new.name, new.nickname) if name}
    if names & {name_key(name) for card in others for name in (card.name, card.nickname)}:
        raise UserError("cast.same_name", name=new.name)
    if taken := [name for name in players if name_key(name) in names]:
        raise UserError("cast.players_name", name=taken[0])
    if others and sum(map(_always_sent, cards)) > context_tokens * CARDS_SHARE:
        raise UserError("cast.no_room", name=new.name)


def _always_sent(card: CharacterCard) -> int:
    texts = (card.description, card.personality, card.scenario, card.system_prompt)
    return sum(map(estimate, (*texts, card.post_history_instructions, card.depth_prompt.content)))


def cast_rule(setup: PromptSetup, *, keeps_variables: bool) -> list[Text]:
    if not setup.cast:
        return []
    first, narrator = setup.cast[0].name, Text("cast.narrator")
    rules = [Text("cast.rule", names=setup.card.name, first=first, narrator=narrator)]
    return rules + [Text("cast.rule_variables", first=first)] * keeps_variables


def named_panels(
    panels: Sequence[SidePanel], displayed: str, cast: Sequence[CastMember]
) -> list[SidePanel]:
    """Each that was written in a card's part of the reply has its name in the title."""
    named = list(panels)
    for part in parts_of(displayed, cast) if panels else ():
        if part.speaker and part.label:
            for panel in clean(f"{part.label}\n{part.body}").panels:
                if panel in named and not panel.choices:
                    title = f"{part.speaker.name} {panel.title}".strip()
                    named[named.index(panel)] = replace(panel, title=title)
    return named


def sole_speaker(reply: str, move: str, cast: Sequence[CastMember]) -> CastMember | None:
    """The one card that the reply names or, if it names nobody, that the move addresses."""
    parts = [part for part in parts_of(reply, cast) if part.label]
    named = {part.speaker.id: part.speaker for part in parts if part.speaker}
    speakers = [*named.values()] if parts else addressed_in(move, cast)
    return speakers[0] if len(speakers) == 1 else None


def as_speakers(
    trailer: Trailer, speaker: CastMember, cast: Sequence[CastMember], known: Collection[str]
) -> Trailer:
    """With the speaker's name before each variable that the story keeps by character.

    Any other stays shared: nothing tells a card's mood from the hour, or from a player's purse.
    """

    def owned(name: str) -> str:
        own = f"{speaker.name}_{name}"
        is_by_card = name not in known and any(f"{m.name}_{name}" in known for m in cast)
        is_free = own not in trailer.variables and not is_secret(name)
        return own if is_free and (own in known or is_by_card) else name

    return replace(trailer, variables={owned(n): value for n, value in trailer.variables.items()})


def recast(turn: Turn, setup: PromptSetup) -> Turn:
    """With its variables where this cast looks for them.

    A card that plays alone has them to itself. In a cast, and while it is away, they are under its
    id. A turn may be older than the cast that goes on from it, so this is done when one is read.
    """
    snapshot = turn.snapshot
    old, new, played = snapshot.card_variables.holder, setup.card_id, snapshot.cards
    if old is None:
        first = setup.cast[0].id if setup.cast else new
        if played and len(played) > 1:  # The others were not there to play.
            old = new
        elif not setup.cast and (not played or new in (0, *played)):
            return turn
        else:
            old = played[0] if played else first
    elif old == new:
        return turn
    return replace(turn, snapshot=_handed_over(snapshot, old, new, _set_by_preset(setup)))


def _set_by_preset(setup: PromptSetup) -> set[str]:
    """These macro variables are no card's, and stay where they are."""
    preset = setup.preset.preset
    texts = [entry.content for entry in preset.entries.values()]
    texts += [script.replace for script in (*preset.scripts, *preset.extension_scripts)]
    return {name.strip() for text in texts for name in _SETS_VARIABLE.findall(text)}


def _handed_over(snapshot: TurnSnapshot, old: int, new: int, presets: set[str]) -> TurnSnapshot:
    def trees(kept: CardVariables) -> CardVariables:
        cast = {key: replace(own, name="") for key, own in kept.cast.items()}
        if old:
            cast[old] = CardVariables(kept.tree, kept.others)
        return replace(cast.pop(new, CardVariables()), cast=cast, holder=new)

    def moved(values: Mapping[str, T]) -> dict[str, T]:
        if old:
            stay = presets | {name for name in values if name.startswith(OF_A_CARD)}
            values = {n if n in stay else prefix_of(old) + n: v for n, v in values.items()}
        own = {n: value for n, value in values.items() if new and n.startswith(prefix_of(new))}
        rest = {name: value for name, value in values.items() if name not in own}
        return rest | {name.removeprefix(prefix_of(new)): value for name, value in own.items()}

    def signed(values: Mapping[str, T]) -> dict[str, T]:
        return {
            sign + name: value
            for sign in dict.fromkeys(key[0] for key in values)
            for name, value in moved({k[1:]: v for k, v in values.items() if k[0] == sign}).items()
        }

    if cut := snapshot.cut:
        cut = replace(
            cut, variables=signed(cut.variables), card_variables=trees(cut.card_variables)
        )
    return replace(
        snapshot,
        variables=moved(snapshot.variables),
        global_variables=moved(snapshot.global_variables),
        story_variables=tuple(signed(dict.fromkeys(snapshot.story_variables))),
        overwritten=signed(snapshot.overwritten),
        card_variables=trees(snapshot.card_variables),
        cut=cut,
    )
