"""Read a chat's stories."""

from dataclasses import dataclass

from ...commands.lists import Paging
from ...db.database import DatabaseReader
from ...messages import Text
from ...scene.story.shelf import ListedStory, ShownTurn, stories_of, turns_of
from ...scene.story.turns import turn_by_id
from ...unicode import folded
from .calls import ALL, RowSearch, Shown, long_text, reads, still_there
from .chats import PageChats
from .turns import secrets_of

# Together, these keep a page within one answer of the host's.
PAGE_TURNS = 8
REPLY_CHARS = 14_000
MOVE_CHARS = 4_000


@dataclass(frozen=True)
class StoryCalls:
    """Stories as their players read them, and for the owner their secrets too."""

    db: DatabaseReader
    chats: PageChats

    @reads
    async def stories(self, scene: int, search: RowSearch = ALL) -> Shown:
        stories = await stories_of(self.db, scene, self.chats.env.language)
        return search.rows(
            (story for story in stories if search.finds(story.name, *story.cards)),
            self._listed,
            {
                "recent": None,
                "longest": lambda story: -story.turns,
                "name": lambda story: folded(story.name),
            },
        )

    @reads
    async def story(self, scene: int, story: int, turn: int = 0) -> Shown:
        """The page that holds that turn, and the secrets as they stand at its end."""
        stories = await stories_of(self.db, scene, self.chats.env.language)
        found = still_there(next((each for each in stories if each.id == story), None))
        paging = Paging.of(found.turns + 1, PAGE_TURNS, turn // PAGE_TURNS + 1)
        turns = await turns_of(self.db, found, paging.span.start, PAGE_TURNS)
        return {
            **self._listed(found),
            "is_current": found.is_current,
            "last": found.turns,
            "turns": [_passage(each) for each in turns],
            "secrets": secrets_of(await turn_by_id(self.db, turns[-1].id)),
        }

    def _listed(self, story: ListedStory) -> Shown:
        notes = [
            Text("webui.current") if story.is_current else "",
            *story.cards,
            Text("webui.n_turns", n=story.turns),
            self.chats.when(story.played_at),
        ]
        return {"id": story.id, "name": story.name, "notes": notes}


def _passage(turn: ShownTurn) -> Shown:
    move = "\n".join(f"{name}: {text}" for name, text in turn.posts)
    name = Text("webui.turn_n", n=turn.depth) if turn.depth else Text("webui.opening")
    reply = f"{turn.speaker}: {turn.reply}" if turn.speaker else turn.reply
    return {
        "id": turn.id,
        "depth": turn.depth,
        "name": Text("webui.hidden_turn", name=name) if turn.is_hidden else name,
        "move": long_text(move, MOVE_CHARS)["text"],
        "reply": long_text(reply, REPLY_CHARS)["text"],
    }
