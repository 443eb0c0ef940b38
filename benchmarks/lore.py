"""What a whole turn costs with a lorebook of 5,000 entries, against one of 500."""

import asyncio
import json
import sys
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.bot import Bot, trailer

SMALL, LARGE = 500, 5000
TURNS = 40
TARGET = 2


def measure() -> list[dict]:
    """A fifth of the entries have a regex keyword too. Each move names five entries."""
    rows = []
    for constant_every, kind in ((0, "keyed entries"), (10, "a tenth of them constant")):
        small, large = (asyncio.run(_play(size, constant_every)) for size in (SMALL, LARGE))
        rows.append(
            {
                "what": f"a turn with {LARGE:,} lore entries, {kind}",
                "figure": f"{large:.1f} ms of CPU, {large / small:.2f}×",
                "peer": f"{small:.1f} ms with {SMALL}",
                "target": f"{TARGET}×",
                "met": large <= TARGET * small,
            }
        )
    return rows


async def _play(size: int, constant_every: int) -> float:
    random = Random(0)

    def prose(length: int) -> str:
        return "".join(map(chr, random.choices(range(0x4E00, 0x5E00), k=length)))

    entries = [
        {
            "key": [prose(3), f"place{n}", *([] if n % 5 else [f"/{prose(2)}(的|之)\\S+/"])],
            "content": prose(300),
            "constant": constant_every and n % constant_every == 0,
        }
        for n in range(size)
    ]
    with TemporaryDirectory() as folder:
        bot = Bot(Path(folder))
        await bot.start()
        bot.put_import("book.json", {"entries": dict(enumerate(entries))})
        for command in ("import book", "lore on book", "on"):
            await bot.say(f"/sc {command}")
        times = []
        for _ in range(TURNS):
            named = random.sample(entries[:SMALL], 5)
            bot.script(prose(300) + trailer())
            start = process_time()
            await bot.say("、".join(entry["key"][0] for entry in named))
            times.append(process_time() - start)
            assert (entries if constant_every else named)[0]["content"] in bot.prompt
        await bot.desk.close()
    return median(times) * 1000


if __name__ == "__main__":
    for row in measure():
        print(json.dumps(row))
