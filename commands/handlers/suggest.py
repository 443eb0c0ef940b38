"""`/scene suggest`: three next moves for a player who is stuck."""

from dataclasses import dataclass

from ...messages import Text
from ...scene.actions.rights import Right
from ...scene.actions.suggesting import MoveSuggester
from ...scene.outbox import Answer, Outbox
from ..command import CommandRequest, command


@dataclass(frozen=True)
class SuggestCommands:
    """`suggest`."""

    suggester: MoveSuggester
    outbox: Outbox

    @command("suggest", "建议 提示 灵感 hint", Right.PLAY, "suggest.about")
    async def suggest(self, request: CommandRequest) -> Answer:
        asked = await self.suggester.start(request.actor)

        async def offered() -> Answer:
            name, offer = await asked
            lines = [f"{n} {move}" for n, move in enumerate(offer.moves, offer.first_number)]
            if request.chat.is_group:
                return [Text("suggest.for_player", name=name), *lines, Text("suggest.in_group")]
            return [Text("suggest.title"), *lines, Text("state.how_to_choose")]

        self.outbox.say_later(request.chat, offered())
        return None
