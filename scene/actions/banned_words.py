"""Keep the words that a scene's story is not to use."""

from collections.abc import Sequence
from dataclasses import replace

from ...errors import UserError
from ...unicode import folded
from .actor import Actor
from .rights import Right

MAX_WORDS, MAX_WORD_CHARS = 100, 30


async def ban_words(actor: Actor, words: Sequence[str]) -> list[str]:
    """All of them or none. Returns those that are new."""
    opened, known = actor.require(Right.SET_UP), actor.scene.choices.banned_words
    if long := next((word for word in words if len(word) > MAX_WORD_CHARS), None):
        raise UserError("ban.too_long", word=long[:10], limit=MAX_WORD_CHARS)
    kept = {folded(word): word for word in known}
    for word in (await actor.vetted("\n".join(words))).split("\n"):
        kept.setdefault(folded(word), word)
    if len(kept) > MAX_WORDS:
        raise UserError("ban.too_many", limit=MAX_WORDS, n=len(known))
    await opened.choose(lambda choices: replace(choices, banned_words=tuple(kept.values())))
    return [word for word in kept.values() if word not in known]


async def unban_words(actor: Actor, words: Sequence[str]) -> list[str]:
    """Returns those that were banned."""
    opened, known = actor.require(Right.SET_UP), actor.scene.choices.banned_words
    unwanted = set(map(folded, words))
    kept = tuple(word for word in known if folded(word) not in unwanted)
    await opened.choose(lambda choices: replace(choices, banned_words=kept))
    return [word for word in known if word not in kept]
