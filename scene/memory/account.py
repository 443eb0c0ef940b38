"""When a scene ends, tell the bot's everyday self what its own character has just played."""

import asyncio
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from ...db import everyday, turns
from ...db.database import DatabaseReader
from ...messages import Text
from ...settings import Environment
from ..agents import Payer
from ..everyday import EverydayPort, or_else
from ..story.opening import SceneOpener
from ..story.scenes import Scene
from ..story.shelf import ListedStory, ShownTurn, stories_of, turns_of
from ..story.turns import turn_by_id
from ..tasks import BackgroundTasks
from .recap import Recapper

MOST_TURNS = 60
_NO_TAGS = str.maketrans("<>", "‹›")  # The host marks who says what with tags.


@dataclass
class SceneAccounts:
    """Gives each turn's account once. It reads only what the whole chat has read."""

    db: DatabaseReader
    opener: SceneOpener
    recapper: Recapper
    port: EverydayPort | None
    env: Environment
    work: BackgroundTasks
    _locks: WeakValueDictionary[int, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def give_later(self, scene: Scene, payer: Payer) -> None:
        """A solo scene has none: the bot would bring it up with the whole group."""
        if self.port and not scene.solo:
            self.work.start(self._give(self.port, scene, payer))

    async def _give(self, port: EverydayPort, scene: Scene, payer: Payer) -> None:
        async with self._locks.setdefault(scene.id, asyncio.Lock()):
            if not (played := await self._untold(scene)):
                return
            story = await self.recapper.briefly(played, payer, self.env.language)
            if not all([await turns.exists(self.db, turn.id) for turn in played]):
                return  # It was erased meanwhile.
            text = Text("everyday.account", story=story.translate(_NO_TAGS))
            if await or_else(port.tell(scene.chat, text.render(self.env.language)), False):
                async with self.opener.open(scene) as opened, opened.transaction() as tx:
                    await everyday.set_told(tx, scene.id, max(turn.id for turn in played))

    async def _untold(self, scene: Scene) -> list[ShownTurn]:
        told_id = await everyday.told_id(self.db, scene.id)
        played: list[ShownTurn] = []
        for story in await stories_of(self.db, scene.id, self.env.language):
            if story.head_id > told_id and len(played) < MOST_TURNS:
                played[:0] = await self._untold_of(story, told_id)
        return played[-MOST_TURNS:]

    async def _untold_of(self, story: ListedStory, told_id: int) -> list[ShownTurn]:
        """Nothing of an imported log, or of a story that began with a card or has just had one."""
        fresh = await everyday.written_after(self.db, story.id, told_id)
        last = await turns_of(self.db, story, story.turns - MOST_TURNS + 1, MOST_TURNS)
        for turn_id in (await everyday.first_turn(self.db, story.id), *(t.id for t in last)):
            if (await turn_by_id(self.db, turn_id)).snapshot.cards != ():
                return []
        return [turn for turn in last if turn.id in fresh and not turn.is_hidden]
