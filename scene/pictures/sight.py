"""Take in a player's pictures, and give a turn either them or their descriptions."""

import asyncio
from base64 import b64decode
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ...db import post_pictures, posts
from ...db.database import DatabaseReader
from ...db.post_pictures import PostPicture
from ...db.posts import Post
from ...errors import UserError
from ...log import logger
from ...messages import Text
from ...settings import Environment
from ..agents import Payer
from ..agents.agents import DESCRIBER, Agents
from ..agents.spending import LimitReached
from ..outbox import Outbox
from ..ports import IncomingMessage, IncomingPicture
from ..reply import escape_markers, storable, without_thinking
from ..story.opening import SceneOpener
from ..story.players import unlabelled
from ..story.scenes import Scene
from .shrinking import shrunk

IN_ONE_TURN = 4
DESCRIPTION_CHARS = 600
BLIND_NOTE_SECONDS = 3600

_BRACKETS = str.maketrans("[]{}<>", "()()‹›")


@dataclass(frozen=True)
class MovePictures:
    """What the narrator gets of a move's pictures."""

    shown: Sequence[bytes] = ()
    described: Sequence[tuple[str, str]] = ()  # A post's id, and words in the place of a picture.
    mark: str = ""  # What stands for its pictures at the end of a post.
    notes: Sequence[Text] = ()

    def in_post(self, post: Post) -> Post:
        own = [words for message_id, words in self.described if message_id == post.message_id]
        return (
            replace(post, text=post.text.removesuffix(self.mark) + " ".join(own)) if own else post
        )

    def after(self, move: str) -> str:
        """For a move that is stored, and may have been answered by a model that saw them."""
        return "\n".join([move, *(words for _, words in self.described if words not in move)])


@dataclass(frozen=True)
class Sight:
    """Gives a turn its move's pictures. Later turns get only a description, or a mark."""

    db: DatabaseReader
    opener: SceneOpener
    agents: Agents
    outbox: Outbox
    env: Environment

    @property
    def mark(self) -> str:
        return Text("pictures.mark").render(self.env.language)

    async def take(self, scene: Scene, message: IncomingMessage) -> list[PostPicture]:
        """Those of its pictures that can be played. The chat is told of any other."""
        sent = message.pictures[:IN_ONE_TURN]
        if not (
            any(picture.description for picture in sent)
            or await self.agents.sees("narrator", scene.choices.model)
            or await self.agents.sees(DESCRIBER)
        ):
            self._say_blind(scene)
            return []
        read = [await asyncio.to_thread(_read, message.id, picture) for picture in sent]
        taken = [picture for picture in read if picture.jpeg]
        if len(taken) < max(1, len(sent)):
            self.outbox.say_once(scene.chat, Text("pictures.unreadable"), seconds=10)
        elif len(sent) < len(message.pictures):
            self.outbox.say_once(scene.chat, Text("pictures.too_many", limit=IN_ONE_TURN))
        return taken

    async def of_move(
        self, scene: Scene, payer: Payer, move: Sequence[Post] | int, *, may_show: bool
    ) -> MovePictures:
        """`move` is new posts, or the id of a move that is answered again."""
        own = await posts.of_move(self.db, move) if isinstance(move, int) else move
        pictures = await post_pictures.of_posts(self.db, scene.id, [p.message_id for p in own])
        if not pictures:
            return MovePictures()
        pictures, unseen = pictures[:IN_ONE_TURN], pictures[IN_ONE_TURN:]
        if unseen:
            self.outbox.say_once(scene.chat, Text("pictures.too_many", limit=IN_ONE_TURN))
        shown = []
        if may_show and await self.agents.sees("narrator", scene.choices.model):
            shown = [picture.jpeg for picture in pictures]
        else:
            pictures = [await self._described(scene, payer, picture) for picture in pictures]
            if missed := [picture for picture in pictures if not picture.description]:
                self._say_blind(scene)
                unseen += missed
        described = [
            (p.message_id, Text("pictures.described", text=p.description).render(self.env.language))
            for p in pictures
            if p.description
        ]
        notes = [Text("pictures.unseen")] if unseen else []
        return MovePictures(shown, described, self.mark, notes)

    async def _described(self, scene: Scene, payer: Payer, picture: PostPicture) -> PostPicture:
        """The description is stored at once, so that a retry does not pay again."""
        if picture.description or not await self.agents.sees(DESCRIBER):
            return picture
        try:
            answer = await self.agents.ask(DESCRIBER, {}, payer, pictures=[picture.jpeg])
        except LimitReached:
            raise
        except UserError as error:
            logger.warning("Scene {} goes on without a picture: {}", scene.id, error)
            return picture
        description = _inert(without_thinking(answer.text, ""))
        async with self.opener.open(scene) as opened, opened.transaction() as tx:
            await post_pictures.set_description(tx, picture.id, description)
        return replace(picture, description=description)

    def _say_blind(self, scene: Scene) -> None:
        self.outbox.say_once(scene.chat, Text("scene.blind"), seconds=BLIND_NOTE_SECONDS)


def _read(message_id: str, picture: IncomingPicture) -> PostPicture:
    jpeg = b""
    with suppress(ValueError):
        jpeg = shrunk(b64decode(picture.base64))
    return PostPicture(message_id, jpeg, _inert(picture.description))


def _inert(description: str) -> str:
    """A picture can hold writing. This keeps it in its brackets, as no speaker, tag or macro."""
    line = unlabelled(storable(description))[:DESCRIPTION_CHARS]
    return escape_markers(line.translate(_BRACKETS))
