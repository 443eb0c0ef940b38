"""Players' names. A player is known by id, and keeps one name however the nickname changes."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import count

from ..db import players
from ..db.database import Transaction
from ..db.players import Player
from ..db.posts import Post
from .ports import Sender

MAX_NAME = 24
MAX_PERSONA = 2000

_NAME_BREAKERS = re.compile(r"[【】<>{}:：@]")
_LOOK_ALIKES = str.maketrans("【】", "〔〕")


def plain_name(name: str) -> str:
    """One short line, with nothing that could pass for a speaker's label or a tag."""
    visible = "".join(c for c in " ".join(name.split()) if unicodedata.category(c)[0] != "C")
    return _NAME_BREAKERS.sub("", visible)[:MAX_NAME].strip()


async def enrol(tx: Transaction, chat_id: str, sender: Sender, character: str) -> Player:
    """The sender as a player. A newcomer whose nickname is taken gets a number after it."""
    if known := await players.player(tx, chat_id, sender.id):
        return known
    taken = {character, *await players.names_of_others(tx, chat_id, sender.id)}
    wanted = plain_name(sender.name) or plain_name(sender.id)
    names = (wanted if n == 1 else f"{wanted}{n}" for n in count(1))
    player = Player(sender.id, next(name for name in names if name not in taken), "")
    await players.put(tx, chat_id, player)
    return player


def words_of(posts: Sequence[Post], *, named: bool) -> str:
    if not named:
        return "\n".join(post.text for post in posts)
    return "\n".join(f"【{post.name}】{unlabelled(post.text)}" for post in posts)


def unlabelled(text: str) -> str:
    """One line with no speaker's label in it, so that it cannot forge another speaker."""
    return " ".join(text.translate(_LOOK_ALIKES).split())
