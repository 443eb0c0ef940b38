"""Turn a scene on and off, and start a story in it."""

import asyncio
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...db import chats, library, players, stories, turns
from ...db.database import DatabaseReader
from ...db.library import LibraryItem
from ...errors import UserError
from ...messages import Text
from ..pictures.portraits import Portraits
from ..story.assets import AssetLoader, SceneAssets
from ..story.cast import recast, require_room
from ..story.choices import SceneChoices
from ..story.greetings import StoryOpenings, openings
from ..story.merging import copied
from ..story.scenes import scene_by_id
from ..story.shelf import TITLE_BYTES, clipped
from ..story.text import reader_between_turns
from ..story.timeline import begin_story, keep_place
from ..story.turns import Turn, append_turn, head_of
from ..turn.plan import TurnJob
from ..turn.schedule import TurnScheduler
from .actor import Actor
from .rights import Right
from .sharing import bring_in

ABSENT_SECONDS = 12 * 3600  # A new story leaves out whoever has neither joined nor played since.


@dataclass(frozen=True)
class NewStory:
    """A story that has just begun."""

    first: Turn
    greetings: list[Turn]  # All that it could have opened with.
    kept: str  # The save that holds the story before, if that had been played.


@dataclass(frozen=True)
class StoryActions:
    """Starts and stops play. Whatever gives a scene another character also begins another story."""

    db: DatabaseReader
    assets: AssetLoader
    scheduler: TurnScheduler
    portraits: Portraits

    async def turn_on(self, actor: Actor) -> Turn:
        """Returns the last turn of the story, which is begun if there is none."""
        opened, scene = actor.require(Right.RUN), actor.scene
        async with opened.transaction() as tx:
            await actor.take_seat(tx, join=bool(scene.solo))
        head = await head_of(self.db, scene.id)
        if head is None or await self._is_withheld_greeting(actor, head):
            head = (await self._begin(actor, await self._openings(actor))).first
        if not scene.is_on:
            async with opened.transaction() as tx:
                await chats.turn_on(tx, scene.id, actor.sender.id, actor.env.now().timestamp())
                await stories.give(tx, scene.id, actor.sender.id, if_unplayed=True)
            opened.scene = await scene_by_id(self.db, scene.id)
            self._ask_for_opening(actor, head)
        return head

    async def turn_off(self, actor: Actor) -> None:
        opened = actor.require(Right.RUN, playing=True)
        await self.scheduler.cancel_turn(opened, "failed")
        async with opened.transaction() as tx:
            await chats.turn_off(tx, opened.scene.id)
            await players.unjoin_all(tx, opened.scene.id)
        opened.scene = replace(opened.scene, is_on=False)

    async def new_story(self, actor: Actor, wish: str) -> NewStory:
        """With a wish, a schedule or no greeting, the model is asked to write the opening."""
        opened, wish = actor.require(Right.SET_UP), await actor.vetted(wish)
        async with opened.transaction() as tx:
            await actor.take_seat(tx)
            since = actor.env.now().timestamp() - ABSENT_SECONDS
            await players.unseat_absent(tx, actor.scene.id, since)
        offered = await self._openings(actor)
        if wish or actor.scene.choices.schedule or not (offered.greetings or offered.blank.cue):
            cue = Text("narrator.open_with", wish=wish) if wish else Text("narrator.open")
            offered = StoryOpenings([], replace(offered.blank, cue=cue.render(actor.env.language)))
        story = await self._begin(actor, offered)
        if wish:
            async with opened.transaction() as tx:
                begun = await stories.of_turn(tx, story.first.id)
                await stories.rename(tx, begun["id"], clipped(wish, TITLE_BYTES))
        await self.turn_on(actor)
        return story

    async def use_card(self, actor: Actor, card: LibraryItem | None) -> NewStory:
        """None is the bot's own character."""
        if card:
            await bring_in(actor, card)
        cards = (card.id,) if card else ()
        await actor.require(Right.SET_UP).choose(lambda choices: replace(choices, cards=cards))
        return await self._begin(actor, await self.openings(actor))

    async def add_card(self, actor: Actor, card: LibraryItem) -> SceneAssets:
        """The story goes on. Cards that cannot be played here give up their places."""
        actor.require(Right.SET_UP)
        self.scheduler.require_idle(actor.scene)
        now = await self.assets.load(actor.scene)
        if card.id in (present := [item.id for item in now.cards]):
            raise UserError("cast.is_here", name=card.name)
        parsed = [await self.assets.library.card(item) for item in (*now.cards, card)]
        names = [player.name for player in now.players]
        require_room(parsed, names, actor.env.settings.prompt.context_tokens)
        await bring_in(actor, card)
        assets = await self._go_on_with(actor, (*present, card.id))
        if actor.scene.is_on:
            self.portraits.show(actor.scene, card.id)
        return assets

    async def keep_cards(self, actor: Actor, cards: Sequence[LibraryItem]) -> SceneAssets:
        """The story goes on with only these of its cards."""
        actor.require(Right.SET_UP)
        self.scheduler.require_idle(actor.scene)
        return await self._go_on_with(actor, tuple(card.id for card in cards))

    async def _go_on_with(self, actor: Actor, cards: tuple[int, ...]) -> SceneAssets:
        """The change is a step of the story, so a save keeps it and `undo` takes it back."""
        opened, head = actor.require(Right.SET_UP), await head_of(self.db, actor.scene.id)
        scene = replace(actor.scene, choices=replace(actor.scene.choices, cards=cards))
        assets = await self.assets.load(scene, head.snapshot.seed if head else "")
        is_unseen = head and not (actor.scene.is_on or head.has_progress)
        if head and not is_unseen:
            turn = recast(head, assets.setup)
            reader = reader_between_turns(assets.setup, actor.env.now())
            variables = await asyncio.to_thread(reader.caught_up, turn)
            snapshot = replace(turn.snapshot, cards=cards, card_variables=variables)
            async with opened.transaction() as tx:
                await append_turn(tx, actor.scene.id, replace(turn.revised(), snapshot=snapshot))
        await opened.choose(lambda choices: replace(choices, cards=cards))
        if head and is_unseen:  # A greeting that waits for `on` is the first card's, as it is now.
            offered = await self._openings(actor)
            same = (head.snapshot.cards or ())[:1] == cards[:1]
            chosen = (head.take or 1) - 1 if same else 0
            await self._begin(actor, offered, chosen if chosen < len(offered.greetings) else 0)
        return assets

    async def openings(self, actor: Actor) -> StoryOpenings:
        """They name the players, so whoever asks in the chat takes a seat first."""
        async with actor.require(Right.SET_UP).transaction() as tx:
            if actor.sender.is_in_chat:
                await actor.take_seat(tx)
        return await self._openings(actor)

    async def use_greeting(self, actor: Actor, number: int) -> NewStory:
        offered = await self.openings(actor)
        greetings = offered.greetings
        if not 1 <= number <= len(greetings):
            key = "cards.no_such_greeting" if greetings else "cards.no_greetings"
            raise UserError(key, n=len(greetings))
        return await self._begin(actor, offered, number - 1)

    async def greet_again(self, actor: Actor) -> None:
        """A greeting that still waits for `on` follows a change of the player's name."""
        scene, head = actor.scene, await head_of(self.db, actor.scene.id)
        if scene.is_on or head is None or not head.reply or head.has_progress:
            return
        fresh, offered = await self._openings(actor), await turns.takes(self.db, head.move_id)
        if head.snapshot.cards == scene.choices.cards and len(fresh.greetings) == len(offered):
            await self._begin(actor, fresh, offered.index(head.id))

    async def copy_setup(
        self, actor: Actor, setup: SceneChoices, *, is_seen: bool
    ) -> NewStory | None:
        """Give a group a private set-up. Unless its players see that, it cannot end their story."""
        opened, scene = actor.require(Right.CONFIGURE), actor.scene
        restarts = setup.cards != scene.choices.cards and await turns.head_id(self.db, scene.id)
        if restarts and scene.is_on and not is_seen:
            raise UserError("group.copy_there", name=scene.chat.name)
        async with opened.transaction() as tx:
            await library.grant(tx, [*setup.cards, *setup.lorebooks], scene.chat.id)
        await opened.choose(lambda own: copied(setup, own))
        return await self._begin(actor, await self._openings(actor)) if restarts else None

    async def _is_withheld_greeting(self, actor: Actor, head: Turn) -> bool:
        if head.has_progress or not head.reply:
            return False
        return any(item.kind == "card" for item in (await self.assets.load(actor.scene)).withheld)

    async def _openings(self, actor: Actor) -> StoryOpenings:
        setup = (await self.assets.load(actor.scene, secrets.token_hex(4))).setup
        return await asyncio.to_thread(
            openings, setup, actor.env.now(), in_group=actor.scene.is_shared
        )

    async def _begin(self, actor: Actor, offered: StoryOpenings, chosen: int = 0) -> NewStory:
        opened = actor.require(Right.PLAY)
        await self.scheduler.cancel_turn(opened)
        # A deleted card that is imported again must not take over a story begun without it.
        existing = await library.in_use(self.db, actor.scene.choices.cards)
        cards = tuple(card for card in actor.scene.choices.cards if card in existing)
        if cards != actor.scene.choices.cards:
            await opened.choose(lambda choices: replace(choices, cards=cards))
        async with opened.transaction() as tx:
            kept = await keep_place(tx, actor.scene, actor.env)
            takes = offered.greetings or [offered.blank]
            first = await begin_story(tx, actor.scene, takes, chosen, actor.env.now())
        self._ask_for_opening(actor, first)
        return NewStory(first, offered.greetings, kept)

    def _ask_for_opening(self, actor: Actor, head: Turn) -> None:
        """As soon as the scene is on: the portrait, and the model's opening if one is owed."""
        if actor.scene.is_on and not head.depth:
            self.portraits.show(actor.scene)
        is_owed = head.cue and not head.reply
        if is_owed and actor.scene.is_on and not self.scheduler.is_writing(actor.scene):
            self.scheduler.start(actor.require(Right.PLAY), TurnJob(actor.payer))
