"""What traces cost a turn, in bytes and time, at a full 64k context on a large preset."""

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

PRESET_CHARACTERS = 25_000
ENTRIES = 100
REPLY_CHARACTERS = 500
FILLING_TURNS = 70  # More than the context holds.
TURNS = 80
TARGET_BYTES = 10_000


def measure() -> list[dict]:
    """The peer is the same story with `trace_turns = 0`."""
    (bare, bare_ms), (traced, traced_ms) = (asyncio.run(_play(keep)) for keep in (0, 1000))
    return [
        {
            "what": "database growth a turn beyond its own text, with traces",
            "figure": f"{traced / 1000:.1f} KB, at {traced_ms:.1f} ms of CPU a turn",
            "peer": f"{bare / 1000:.1f} KB and {bare_ms:.1f} ms with none",
            "target": f"{TARGET_BYTES / 1000:.0f} KB",
            "met": traced < TARGET_BYTES,
        }
    ]


async def _play(keep: int) -> tuple[float, float]:
    random = Random(0)

    def prose(length: int) -> str:  # Harder to compress than real Chinese.
        return "".join(map(chr, random.choices(range(0x4E00, 0x5E00), k=length)))

    entries = [
        {
            "identifier": f"entry-{n}",
            "name": prose(6),
            "content": prose(PRESET_CHARACTERS // ENTRIES),
        }
        for n in range(ENTRIES)
    ]
    with TemporaryDirectory() as folder:
        bot = Bot(Path(folder))
        bot.settings.prompt.trace_turns = keep
        await bot.start()
        order = [{"identifier": entry["identifier"], "enabled": True} for entry in entries]
        orders = [{"character_id": 100001, "order": order}]
        preset = {"prompts": entries, "prompt_order": orders, "openai_max_context": 64_000}
        bot.put_import("large.json", preset)
        for command in ("import large.json", "use large", "on"):
            await bot.say(f"/sc {command}")
        sizes, times = [], []
        for turn in range(FILLING_TURNS + TURNS + 1):
            words, reply = prose(30), prose(REPLY_CHARACTERS)
            bot.script(reply + trailer({"回合": turn}))
            start = process_time()
            await bot.say(words)
            times.append((process_time() - start) * 1000)
            sizes.append(await _size(bot))
        assert entries[-1]["content"] in bot.prompt
        await bot.desk.close()
    growth = (sizes[-1] - sizes[FILLING_TURNS]) / TURNS - len((words + reply).encode())
    return growth, median(times[-TURNS:])


async def _size(bot: Bot) -> int:
    row = await bot.services.db.row(
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    )
    return row[0]


if __name__ == "__main__":
    for row in measure():
        print(json.dumps(row))
