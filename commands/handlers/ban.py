"""`/scene ban`: the words that a chat's story is not to use."""

import re

from ...errors import UserError
from ...messages import Text
from ...scene.actions.banned_words import ban_words, unban_words
from ...scene.actions.rights import Right
from ...scene.outbox import Answer
from ...unicode import folded
from ..command import CommandRequest, command
from ..words import ALL_WORDS, shortened

_REMOVE_WORDS = ("remove", "delete", "删除", "移除", "取消")
_CLEAR_WORDS = ("clear", "off", "清空", "清除")
_ADD_WORDS = ("add", "添加", "追加")
# A phrase in quotes, or a word.
_WORD = re.compile(r'["“「]([^"“”「」\n]*+)["”」]|([^\s,，、;；"“”「」]+)')


class BanCommands:
    """`ban`, which lists, adds and removes."""

    @command("ban", "禁词 禁用词", Right.LOOK, "ban.about")
    async def ban(self, request: CommandRequest) -> Answer:
        verb, *rest = request.args.split(maxsplit=1) or [""]
        verb, after, banned = folded(verb), "".join(rest), request.scene.choices.banned_words
        if not after and verb in ("", "list", "列表"):
            return Text("ban.listed", n=len(banned), words=banned) if banned else Text("ban.none")
        if verb in _REMOVE_WORDS:
            return await _remove(
                request, [*banned] if folded(after) in ALL_WORDS else _words(after)
            )
        if verb in _CLEAR_WORDS and not after:
            return await _remove(request, [*banned])
        added = await ban_words(
            request.actor, _words(after if verb in _ADD_WORDS else request.args)
        )
        if not added:
            return Text("ban.known")
        return Text("ban.added", words=added, typed=_typed(added[:1]))


async def _remove(request: CommandRequest, words: list[str]) -> Answer:
    gone = await unban_words(request.actor, words)
    lines = [Text("ban.removed", words=gone, typed=_typed(gone))] if gone else []
    found = set(map(folded, gone))
    if unknown := [shortened(word, 12) for word in words if folded(word) not in found]:
        lines.append(Text("ban.unknown", words=unknown[:5]))
    return lines or Text("ban.none")


def _words(text: str) -> list[str]:
    words = [" ".join((phrase or word).split()) for phrase, word in _WORD.findall(text)]
    if not any(words):
        raise UserError("ban.which")
    return [word for word in words if word]


def _typed(words: list[str]) -> str:
    """As the command reads them back."""
    verbs = {*_REMOVE_WORDS, *_CLEAR_WORDS, *_ADD_WORDS, *ALL_WORDS, "list", "列表"}
    return " ".join(
        f'"{word}"' if re.search(r"[\s,，、;；]", word) or folded(word) in verbs else word
        for word in words
    )
