"""`/scene card`: choose who the bot plays, and how the story opens."""

from dataclasses import dataclass

from ...db.database import DatabaseReader
from ...db.library import LibraryItem
from ...errors import UserError
from ...messages import Text
from ...scene.actions.rights import Right
from ...scene.actions.stories import NewStory, StoryActions
from ...scene.outbox import Answer
from ...scene.story.assets import AssetLoader
from ...scene.story.turns import Turn
from ..command import CommandRequest, command
from ..lists import ListOption, asked_page, listing
from ..words import shortened
from .items import ItemCommands
from .scene import kept_lines, opening_lines

GREETINGS_OFFERED = 4  # After `card use`; `card greeting` lists them all.


@dataclass(frozen=True)
class CardCommands:
    """The `card` commands."""

    db: DatabaseReader
    assets: AssetLoader
    stories: StoryActions
    items: ItemCommands

    @command("card list", "列表", Right.LOOK, "cards.about_list", default=True)
    async def list_cards(self, request: CommandRequest) -> Answer:
        return await self.items.listed(request, "card", request.scene.choices.cards)

    @command("card use", "用 使用 选择", Right.SET_UP, "cards.about_use")
    async def use(self, request: CommandRequest) -> Answer:
        if not request.args:
            return await self.list_cards(request)
        return await self.use_card(request, await self.items.pick(request, "card"))

    async def use_card(self, request: CommandRequest, item: LibraryItem) -> Answer:
        story = await self.stories.use_card(request.actor, item)
        lines: list[Text | str] = [Text("cards.using", name=shortened(item.name))]
        card, books_on = await self.assets.library.card(item), request.scene.choices.lorebooks
        for book in await self.assets.library.items("lorebook"):
            if book.name == card.world and not card.book and book.id not in books_on:
                lines.append(Text("cards.has_world", name=book.name))
        if (n := len(story.greetings)) > 1:
            offered = listing(request, "greeting", _options(story.greetings[:GREETINGS_OFFERED]))
            key = "cards.more_greetings" if n > GREETINGS_OFFERED else "cards.other_greeting"
            lines += [*offered, Text(key, n=n)]
        return [*lines, *await self._begun(request, story)]

    @command("card greeting", "开场白 开场 greetings", Right.SET_UP, "cards.about_greeting")
    async def greeting(self, request: CommandRequest) -> Answer:
        if not (page := asked_page(request)):
            story = await self.stories.use_greeting(request.actor, number := request.number() or 0)
            return [Text("cards.greeting_chosen", n=number), *await self._begun(request, story)]
        if not (greetings := await self.stories.greetings(request.actor)):
            raise UserError("cards.no_greetings")
        lines = listing(request, "greeting", _options(greetings), page, Text("cards.greeting_list"))
        return [*lines, Text("cards.pick_greeting")]

    @command("card clear", "清除", Right.SET_UP, "cards.about_clear")
    async def clear(self, request: CommandRequest) -> Answer:
        if not request.scene.choices.cards:
            return Text("cards.none_in_use")
        story, name = (
            await self.stories.use_card(request.actor, None),
            self.assets.chat_port.persona.name,
        )
        return [Text("cards.cleared", name=name), *await self._begun(request, story)]

    @command("card delete", "删除", Right.STOCK, "cards.about_delete")
    async def delete(self, request: CommandRequest) -> Answer:
        return await self.items.delete(request, "card")

    async def _begun(self, request: CommandRequest, story: NewStory) -> list[Text | str]:
        """While the scene is off, its greeting waits for `on`."""
        if not request.scene.is_on:
            return [*kept_lines(story.kept), Text("cards.then_on")]
        greeting = await opening_lines(self.db, request.actor, story.first)
        return [*kept_lines(story.kept), *(greeting or [Text("cards.then_speak")])]


def _options(greetings: list[Turn]) -> list[ListOption[object]]:
    return [ListOption(str(number), turn.shown, turn) for number, turn in enumerate(greetings)]
