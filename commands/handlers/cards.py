"""Who the bot and the player are in the story, and how it opens."""

from dataclasses import dataclass

from ...db import players
from ...db.database import DatabaseReader
from ...db.library import LibraryItem
from ...db.players import Player
from ...errors import UserError
from ...library.library import Library
from ...messages import Text
from ...scene.actions.options import set_note
from ...scene.actions.rights import Right
from ...scene.actions.seats import SeatActions
from ...scene.actions.stories import NewStory, StoryActions
from ...scene.outbox import Answer
from ...scene.ports import ChatPort
from ...scene.story.turns import Turn, head_of
from ...unicode import folded
from ..command import CommandRequest, command
from ..lists import ListOption, asked_page, listing, pick_strictly
from ..personas import name_and_description
from ..words import NONE_WORDS, number_in, shortened
from .items import ItemCommands
from .scene import kept_lines, opening_lines

GREETINGS_OFFERED = 4  # After `card use`; `card greeting` lists them all.


@dataclass(frozen=True)
class CardCommands:
    """The `card` commands, `me` and `note`."""

    db: DatabaseReader
    library: Library
    chat_port: ChatPort
    stories: StoryActions
    seats: SeatActions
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
        lines += await self._linked_book(request, item)
        if (n := len(story.greetings)) > 1:
            offered = listing(request, "greeting", _options(story.greetings[:GREETINGS_OFFERED]))
            key = "cards.more_greetings" if n > GREETINGS_OFFERED else "cards.other_greeting"
            lines += [*offered, Text(key, n=n)]
        return [*lines, *await self._begun(request, story)]

    @command("card add", "加入 加 添加", Right.SET_UP, "cast.about_add")
    async def add(self, request: CommandRequest) -> Answer:
        if not request.args:
            raise UserError("cast.add_which")
        return await self.add_card(request, await self.items.pick(request, "card"))

    async def add_card(self, request: CommandRequest, item: LibraryItem) -> Answer:
        head = await head_of(self.db, request.scene.id)
        if not (request.scene.choices.cards or (head and head.has_progress)):
            return await self.use_card(request, item)
        setup, name = (await self.stories.add_card(request.actor, item)).setup, shortened(item.name)
        said = Text("cast.takes_over", name=name, bot=self.stories.assets.chat_port.persona.name)
        if setup.cast:
            said = Text("cast.added", name=name, names=setup.card.name, first=setup.cast[-1].name)
        return [said, *await self._linked_book(request, item)]

    @command("card remove", "移除 退场 移出", Right.SET_UP, "cast.about_remove")
    async def remove(self, request: CommandRequest) -> Answer:
        assets = await self.stories.assets.load(request.scene)
        if not (cards := assets.cards):
            return Text("cast.nobody_to_remove")
        if not request.args and len(cards) < len(request.scene.choices.cards):
            await self.stories.keep_cards(request.actor, cards)
            return Text("cast.now", names=assets.setup.card.name)
        options = [ListOption(str(item.id), item.name, item) for item in cards]
        which = Text("cast.remove_which", names=[shortened(item.name) for item in cards])
        called = [m.id for m in assets.setup.cast if folded(request.args) in map(folded, m.names)]
        if called:
            item = next(item for item in cards if item.id == called[0])
        elif number_in(request.args) and request.session.kind != "card":  # It is in no list.
            return which
        else:
            item = pick_strictly(request, "card", options, request.args, which)
        return await self.remove_card(request, item)

    async def remove_card(self, request: CommandRequest, item: LibraryItem) -> Answer:
        cards = (await self.stories.assets.load(request.scene)).cards
        if not (others := [card for card in cards if card.id != item.id]):
            raise UserError("cast.last_one", name=shortened(item.name))
        left = await self.stories.keep_cards(request.actor, others)
        return Text("cast.removed", name=shortened(item.name), names=left.setup.card.name)

    async def _linked_book(self, request: CommandRequest, item: LibraryItem) -> list[Text]:
        card, books_on = await self.library.card(item), request.scene.choices.lorebooks
        return [
            Text("cards.has_world", name=book.name)
            for book in await self.items.shown(request, "lorebook")
            if book.name == card.world and not card.book and book.id not in books_on
        ]

    @command("card greeting", "开场白 开场 greetings", Right.SET_UP, "cards.about_greeting")
    async def greeting(self, request: CommandRequest) -> Answer:
        if not (page := asked_page(request)):
            number = request.number() or 0
            story = await self.stories.use_greeting(request.actor, number)
            return [Text("cards.greeting_chosen", n=number), *await self._begun(request, story)]
        if not (greetings := (await self.stories.openings(request.actor)).greetings):
            raise UserError("cards.no_greetings")
        lines = listing(request, "greeting", _options(greetings), page, Text("cards.greeting_list"))
        return [*lines, Text("cards.pick_greeting")]

    @command("card clear", "清除", Right.SET_UP, "cards.about_clear")
    async def clear(self, request: CommandRequest) -> Answer:
        if not request.scene.choices.cards:
            return Text("cards.none_in_use")
        begun = await self._begun(request, await self.stories.use_card(request.actor, None))
        return [Text("cards.cleared", name=self.chat_port.persona.name), *begun]

    @command("card share", "公开 分享 共享", Right.STOCK, "cards.about_share")
    async def share(self, request: CommandRequest) -> Answer:
        return await self.items.share(request, "card")

    @command("card unshare", "收回 取消公开", Right.STOCK, "cards.about_unshare")
    async def unshare(self, request: CommandRequest) -> Answer:
        return await self.items.unshare(request, "card")

    @command("card delete", "删除", Right.BRING, "cards.about_delete")
    async def delete(self, request: CommandRequest) -> Answer:
        return await self.items.delete(request, "card")

    @command("me", "我是 我 人设", Right.PLAY, "cast.about_me")
    async def me(self, request: CommandRequest) -> Answer:
        known = await players.player(self.db, request.chat.id, request.sender.id)
        if request.args:
            return await self._rename(request, known)
        if not known:
            return Text("cast.nobody")
        persona = shortened(known.persona, 100) or Text("scene.none")
        return Text("cast.you_are", name=known.name, persona=persona)

    @command("note", "注释 作者注释 备注", Right.SET_UP, "cast.about_note")
    async def note(self, request: CommandRequest) -> Answer:
        old = request.scene.choices.note
        if request.args:
            await set_note(request.actor, "" if request.means_none() else request.args)
        note = request.scene.choices.note
        lost = [Text("cast.old_note", text=old)] if old not in note else []
        if not note:
            return [Text("cast.no_note"), *lost]
        key = "cast.noted" if request.args else "cast.note_is"
        return [Text(key, note=shortened(note, 200)), *lost]

    async def _rename(self, request: CommandRequest, known: Player | None) -> Answer:
        name, words = name_and_description(request.args)
        if folded(request.args) in ("clear", "清除"):
            if not known:
                return Text("cast.nobody")
            name, words = known.name, request.args
        description = "" if folded(words) in NONE_WORDS else words or None
        player = await self.seats.rename(request.actor, name, description)
        lines = [Text("cast.renamed", name=player.name)]
        if player.persona:
            lines.append(Text("cast.described", persona=shortened(player.persona, 100)))
        if known and known.persona not in player.persona:
            lines.append(Text("cast.old_persona", text=known.persona))
        return lines

    async def _begun(self, request: CommandRequest, story: NewStory) -> list[Text | str]:
        """While the scene is off, its greeting waits for `on`."""
        if not request.scene.is_on:
            return [*kept_lines(story.kept), Text("cards.then_on")]
        greeting = await opening_lines(self.db, request.actor, story.first)
        return [*kept_lines(story.kept), *(greeting or [Text("cards.then_speak")])]


def _options(greetings: list[Turn]) -> list[ListOption[object]]:
    return [ListOption(str(number), turn.shown, turn) for number, turn in enumerate(greetings)]
