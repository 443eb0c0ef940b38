"""Players' names. A player is known by id, and keeps one name however the nickname changes."""

import re
from collections.abc import Collection, Sequence
from itertools import count

import regex

from ...db import library, players
from ...db.database import Transaction
from ...db.players import Player
from ...db.posts import Post
from ...unicode import folded
from ..ports import Sender
from ..reply import escape_markers
from .scenes import Scene

MAX_NAME = 24
MAX_PERSONA = 2000

# With all that is drawn as nothing: Hangul fillers and blank Braille make QQ's empty nicknames.
_NAME_BREAKERS = regex.compile(r"[【】<>{}:：@\p{C}\p{Default_Ignorable_Code_Point}\u2800]")
_LABEL = re.compile(r"【([^【】]*)】")
_TYPED_LABEL = re.compile(r"(?:【|\\u3010)((?:(?!\\u301[01])[^【】])*)(?:】|\\u3011)")
_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")  # `set` reads its value as JSON.
_LOOK_ALIKES = str.maketrans("【】", "〔〕")


def plain_name(name: str) -> str:
    """One short line, with nothing that could pass for a speaker's label or a tag."""
    words = (_NAME_BREAKERS.sub("", word) for word in name.split())
    return escape_markers(" ".join(filter(None, words)))[:MAX_NAME].strip()


def name_key(name: str) -> str:
    """The same for names that differ only in width, letter case or spaces."""
    return "".join(folded(_NAME_BREAKERS.sub("", name)).split())


async def enrol(tx: Transaction, scene: Scene, sender: Sender, bot_name: str) -> Player:
    """The sender as a player. A newcomer whose nickname is taken gets a number after it."""
    chat_id = scene.chat.id
    if known := await players.player(tx, chat_id, sender.id):
        return known
    items = await library.in_use(tx, scene.choices.cards)
    characters = [item.name for item in items.values() if item.kind == "card"]
    taken = {bot_name, *characters, *await players.names_of_others(tx, chat_id, sender.id)}
    wanted = plain_name(sender.name) or plain_name(sender.id)
    names = (wanted if n == 1 else f"{wanted}{n}" for n in count(1))
    keys = {name_key(name) for name in taken}
    player = Player(sender.id, next(name for name in names if name_key(name) not in keys), "")
    await players.put(tx, chat_id, player)
    return player


def words_of(posts: Sequence[Post], *, named: bool) -> str:
    if not named:
        return "\n".join(post.text for post in posts)
    return "\n".join(f"【{post.name}】{unlabelled(post.text)}" for post in posts)


def split_labels(words: str) -> tuple[list[str], str]:
    """The speakers in a shared scene's move, and what they said."""
    return _LABEL.findall(words), _LABEL.sub("", words)


def unlabelled(text: str) -> str:
    """One line with no speaker's label in it, so that it cannot forge another speaker."""
    return " ".join(text.translate(_LOOK_ALIKES).split())


def without_labels_of(names: Collection[str], text: str) -> str:
    """For a command's words, where 【】 may also be part of a preset's name or of the story."""
    keys = {name_key(name) for name in names}

    def harmless(label: re.Match[str]) -> str:
        name = _JSON_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), label[1])
        return f"〔{label[1]}〕" if name_key(name) in keys else label[0]

    return _TYPED_LABEL.sub(harmless, text)
