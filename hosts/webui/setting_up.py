"""Set up a chat: its card, lorebooks, length, point of view and note."""

from dataclasses import dataclass
from typing import Literal

from ...commands.handlers.cards import CardCommands
from ...commands.handlers.lore import switch_book
from ...commands.handlers.telling import TellingCommands
from ...db.library import ItemKind, LibraryItem
from ...messages import Text
from ...scene.actions.options import set_note
from ...scene.outbox import Outbox
from ...scene.story.assets import AssetLoader
from ...scene.story.choices import PointOfView
from ...scene.story.telling import reply_length
from ...unicode import folded
from .calls import ALL, RowSearch, Shown, changes, reads, still_there
from .chats import PageChats


@dataclass(frozen=True)
class SetupCalls:
    """What a chat has chosen, and the library that it chooses from."""

    chats: PageChats
    assets: AssetLoader
    outbox: Outbox
    cards: CardCommands
    telling: TellingCommands

    @reads
    async def setup(self, scene: int) -> Shown:
        place = await self.chats.scene(scene)
        choices = place.choices
        view = await self.assets.view(place, await self.assets.preset(choices.preset))
        cards, books = [await self.assets.library.items(kind) for kind in ("card", "lorebook")]
        return {
            "preset": [view.item.name, *view.names_on],
            "card": [item.name for key in choices.cards for item in cards if item.id == key],
            "lorebook": [item.name for item in books if item.id in choices.lorebooks],
            "length": reply_length(self.assets.env.settings, place),
            "pov": choices.pov or "off",
            "note": choices.note,
            "is_on": place.is_on,
        }

    @reads
    async def items(
        self, kind: Literal["preset", "card", "lorebook"], scene: int = 0, search: RowSearch = ALL
    ) -> Shown:
        place = await self.chats.scene(scene)
        if kind == "preset":
            items = await self.assets.presets()
            on = [(await self.assets.preset(place.choices.preset)).id] if scene else []
        else:
            items = await self.assets.library.items(kind)
            on = list(place.choices.cards if kind == "card" else place.choices.lorebooks)

        def row(item: LibraryItem) -> Shown:
            is_barred = item.is_adult and place.hides_adult and item.id not in on
            adult = Text("webui.adult") if is_barred else ""
            notes = [_whose(item), self.chats.when(item.imported_at), adult]
            shown = {"id": item.id, "name": item.name, "notes": notes}
            return {**shown, "on": item.id in on, "is_barred": is_barred}

        return search.rows(
            (item for item in items if search.finds(item.name, item.owner.partition(":")[2])),
            row,
            {
                "in_use": lambda item: (item.id not in on, -item.imported_at),
                "newest": lambda item: -item.imported_at,
                "name": lambda item: folded(item.name),
            },
        )

    @changes
    async def use_card(self, scene: int, item: int, sure: bool = False) -> Shown:
        """0 for none."""
        async with self.chats.request(scene) as request:
            if len(request.scene.choices.cards) > 1 and not sure:
                names = [card.name for card in (await self.assets.load(request.scene)).cards]
                return {"question": Text("webui.cast_sure", names=names)}
            if request.scene.is_on and not sure:
                return {"question": Text("webui.card_sure")}
            if item:
                answer = await self.cards.use_card(request, await self._item("card", item))
            else:
                answer = await self.cards.clear(request)
            if request.scene.is_on:  # Its players must hear that their story is another.
                self.outbox.say(request.chat, answer)
        return self.chats.answered(answer)

    @changes
    async def set_in_cast(self, scene: int, item: int, on: bool) -> Shown:
        """The story goes on."""
        card = await self._item("card", item)
        async with self.chats.request(scene) as request:
            answer = await (self.cards.add_card if on else self.cards.remove_card)(request, card)
            if request.scene.is_on:
                self.outbox.say(request.chat, answer)
        return self.chats.answered(answer)

    @changes
    async def use_lorebook(self, scene: int, item: int, on: bool) -> Shown:
        book = await self._item("lorebook", item)
        async with self.chats.request(scene) as request:
            return self.chats.answered(await switch_book(request, book, on))

    @changes
    async def set_length(self, scene: int, text: str) -> Shown:
        async with self.chats.request(scene, text.strip() or "off") as request:
            return self.chats.answered(await self.telling.length(request))

    @changes
    async def set_pov(self, scene: int, pov: PointOfView | Literal["off"]) -> Shown:
        async with self.chats.request(scene, pov) as request:
            return self.chats.answered(await self.telling.point_of_view(request))

    @changes
    async def set_note(self, scene: int, text: str) -> Shown:
        async with self.chats.request(scene) as request:
            await set_note(request.actor, text.strip())
        return self.chats.answered(Text("webui.stored"))

    async def _item(self, kind: ItemKind, item: int) -> LibraryItem:
        return still_there({i.id: i for i in await self.assets.library.items(kind)}.get(item))


def _whose(item: LibraryItem) -> Text | str:
    """Choosing a player's own file shows it to that chat, so it must not pass for the owner's."""
    key = "webui.players_shared" if item.is_shared else "webui.players_own"
    return Text(key, player=item.owner.partition(":")[2]) if item.owner else ""
