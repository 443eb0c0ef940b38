"""Have the model draft a card from a sentence."""

from collections.abc import Awaitable
from dataclasses import dataclass

from ...db.library import LibraryItem
from ...tavern.card_drafts import drafted_card
from ..agents import Payer
from ..agents.agents import Agents
from ..ports import Sender
from ..reply import storable, without_thinking
from .actor import Actor
from .editing import EditingActions
from .rights import Right


@dataclass(frozen=True)
class CardDrafter:
    """One side call, whose card is kept as if it had been imported in that chat."""

    agents: Agents
    editing: EditingActions

    async def start(self, actor: Actor, idea: str) -> Awaitable[LibraryItem]:
        """Refuses at once. What it returns is slow, and is awaited once the scene is closed."""
        actor.require(Right.BRING)
        idea = await actor.vetted(idea)
        await self.agents.admit(actor.payer)
        return self._draft(actor.sender, idea, actor.payer)

    async def _draft(self, sender: Sender, idea: str, payer: Payer) -> LibraryItem:
        reply = await self.agents.ask("drafter", {"idea": idea}, payer)
        raw = drafted_card(storable(without_thinking(reply.text)))
        return await self.editing.create(sender, raw["data"]["name"], raw, payer.chat_id)
