"""Have the model suggest a player's next moves, from what the chat has read and nothing else."""

from collections.abc import Awaitable
from dataclasses import dataclass

from ...db import players
from ...errors import UserError
from ...messages import Language, Text
from ..agents.agents import Agents
from ..menus.forms import choices_at, form_in_hand
from ..menus.suggestions import MoveOffer, MoveOffers
from ..reply.suggestions import suggested_moves
from ..story.players import plain_name
from ..story.shelf import ShownTurn, current_story, turns_of
from ..story.turns import last_turn
from ..turn.schedule import TurnScheduler
from .actor import Actor, SceneAccess
from .rights import Right

RECENT_TURNS = 6
REPLY_CHARS = 1500  # Its end, where the story stands.


@dataclass(frozen=True)
class MoveSuggester:
    """Suggests moves with one side call, which counts as a turn against the limits."""

    agents: Agents
    access: SceneAccess
    scheduler: TurnScheduler
    offers: MoveOffers

    async def start(self, actor: Actor) -> Awaitable[tuple[str, MoveOffer]]:
        """Refuses at once. What it returns is slow, and gives the player's name with the offer."""
        db, scene, env = actor.require(Right.PLAY, playing=True).db, actor.scene, actor.env
        self.scheduler.require_idle(scene)
        head, sender = await last_turn(db, scene.id), actor.sender
        if await form_in_hand(db, scene.id, sender.id, head, env.now().timestamp(), env.language):
            raise UserError("suggest.in_form")
        story = await current_story(db, scene.id, env.language)
        shown = (
            await turns_of(db, story, story.turns - RECENT_TURNS, RECENT_TURNS + 1) if story else []
        )
        lines = [
            line for turn in shown if not turn.is_hidden for line in _lines(turn, env.language)
        ]
        if not lines:
            raise UserError("suggest.nothing_yet")
        player = await players.player(db, scene.chat.id, sender.id)
        name = player.name if player else plain_name(sender.name)
        await self.agents.admit(actor.payer)
        return self._suggest(actor, name, head.id, "\n".join(lines))

    async def _suggest(
        self, asker: Actor, name: str, turn_id: int, story: str
    ) -> tuple[str, MoveOffer]:
        scene, language = asker.scene, asker.env.language
        inputs = {"turns": story, "player": Text("suggest.asker", name=name).render(language)}
        answer = await self.agents.ask("suggester", inputs, asker.payer)
        if not (moves := suggested_moves(answer.text, is_cut=answer.finish == "length")):
            raise UserError("suggest.no_list")
        async with self.access.enter(scene, asker.sender) as actor:
            head = await last_turn(actor.require(Right.PLAY, playing=True).db, scene.id)
            if head.id != turn_id:
                raise UserError("suggest.lapsed")
            choices = len(choices_at(head, language))
            return name, self.offers.make(scene.id, actor.sender.id, turn_id, choices, moves)


def _lines(turn: ShownTurn, language: Language) -> list[str]:
    said = turn.post_lines(language)
    return [*said, turn.reply[-REPLY_CHARS:]] if turn.reply else said
