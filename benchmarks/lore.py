"""A whole turn with a lorebook of 5,000 entries, against one of 500."""

import asyncio

from .material import Author
from .playing import race, started
from .table import ratio_row

SMALL, LARGE = 500, 5000
ENTRY_CHARACTERS = 300
NAMED_A_MOVE = 5
TURNS = 60
TARGET = 2


def measure():
    return [
        asyncio.run(_row("keyed", constant_every=0)),
        asyncio.run(_row("a tenth of them constant", constant_every=10)),
    ]


async def _row(kind, constant_every):
    author = Author()
    entries = [_entry(author, number, constant_every) for number in range(LARGE)]
    moves = [author.random.sample(entries[:SMALL], NAMED_A_MOVE) for _ in range(TURNS)]
    turns = [("、".join(entry["key"][0] for entry in named), author.reply()) for named in moves]
    async with started() as small, started() as large:
        for bot, size in ((small, SMALL), (large, LARGE)):
            bot.put_import("book.json", {"entries": dict(enumerate(entries[:size]))})
            for command in ("import book", "lore on book", "on"):
                await bot.say(f"/sc {command}")
        few, many = await race([small, large], turns)
        for bot, size in ((small, SMALL), (large, LARGE)):  # The last constant entry is cut last.
            expected = entries[size - constant_every] if constant_every else moves[-1][0]
            assert expected["content"] in bot.prompt
    what = f"a turn with {LARGE:,} lore entries, {kind}"
    return ratio_row(what, many, f"{SMALL} entries", few, TARGET)


def _entry(author, number, constant_every):
    """A fifth of the entries have a regex keyword too."""

    def name():
        return "".join(map(chr, author.random.choices(range(0x4E00, 0x5E00), k=3)))

    return {
        "key": [name(), f"place{number}", *([] if number % 5 else [f"/{name()}(的|之)\\S+/"])],
        "content": author.prose(ENTRY_CHARACTERS),
        "constant": bool(constant_every) and number % constant_every == 0,
    }
