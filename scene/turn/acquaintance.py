"""What the bot's own character brings into a story's opening from its everyday chat."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from ...db import everyday, stories
from ...db.database import DatabaseReader
from ...messages import Text
from ..everyday import EverydayPort, or_else
from ..ports import Chat
from ..reply import escape_markers
from ..story.opening import SceneOpener
from ..story.players import plain_name, unlabelled
from ..story.scenes import Scene
from ..story.shelf import clipped
from ..story.turns import Turn

LINE_BYTES = 240
CHAT_BYTES = 1500
FACT_BYTES = 600


@dataclass(frozen=True)
class Acquaintance:
    """Asks the host once for each story, so that every take of its opening knows the same."""

    db: DatabaseReader
    opener: SceneOpener
    port: EverydayPort | None

    async def notes(self, scene: Scene, head: Turn, before: Turn) -> list[Text]:
        """For the first text of a story with no card."""
        if not self.port or scene.choices.cards or before.depth > 0 or before.reply:
            return []
        story_id = (await stories.of_turn(self.db, head.id))["id"]
        if (known := await everyday.known(self.db, story_id)) is None:
            began_at = max(head.at, scene.turned_on_at)  # Later talk is beside the story.
            known = await asyncio.gather(
                or_else(_chat(self.port, scene.chat, began_at), ""),
                or_else(_facts(self.port, scene.chat), ""),
            )
            async with self.opener.open(scene) as opened, opened.transaction() as tx:
                await everyday.put_known(tx, story_id, *known)
        chat, facts = known
        return [
            *([Text("everyday.facts", lines=facts)] if facts else []),
            *([Text("everyday.chat", lines=chat)] if chat else []),
        ]


async def _chat(port: EverydayPort, chat: Chat, until: float) -> str:
    said = [f"{plain_name(name)}: {text}" for name, text in await port.recent_chat(chat, until)]
    return "\n".join(reversed(_quoted(reversed(said), CHAT_BYTES)))


async def _facts(port: EverydayPort, chat: Chat) -> str:
    """None in a group, a solo scene included: the host does not say where it learnt a fact."""
    return "" if chat.is_group else "\n".join(_quoted(await port.facts(chat), FACT_BYTES))


def _quoted(texts: Iterable[str], size: int) -> Sequence[str]:
    """The first that fit, each as one line that can pass for no label, trailer or roll."""
    lines = [f"> {escape_markers(unlabelled(clipped(text, LINE_BYTES)))}" for text in texts]
    ends = accumulate(len(line.encode()) + 1 for line in lines)
    return [line for line, end in zip(lines, ends, strict=True) if end <= size]
