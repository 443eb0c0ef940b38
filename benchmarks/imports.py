"""A long chat log in and out, and a zip of many files: their time, and the event loop."""

import asyncio
import io
import time
import zipfile

from support.cardfiles import as_json, card

from .holds import watched
from .library import preset
from .material import Author
from .playing import started
from .table import row

LOG_TURNS = 20_000
DATE = "May 1, 2030 2:20pm"
ZIP_FILES, PRESET_EVERY = 400, 4  # The others are cards.


def measure():
    return asyncio.run(_rows())


async def _rows():
    return [*await logs(LOG_TURNS), *await archive(ZIP_FILES)]


async def logs(turns):
    rows = []
    async with started() as bot:
        bot.put_import("旧事.jsonl", _log(turns))
        await bot.say("/sc on")
        answer = await _timed(rows, f"importing a log of {turns:,} turns", bot, "import 旧事.jsonl")
        assert f"{turns} 轮" in answer, answer
        await bot.say("/sc load 旧事")
        for form in ("jsonl", "html"):
            await _timed(rows, f"its export as `{form}`", bot, f"export {form}")
        (path,) = (bot.data_dir / "exports").glob("*.jsonl")
        assert len(path.read_bytes().splitlines()) == 1 + 2 * turns
    return rows


async def archive(files):
    rows, author, packed = [], Author(), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as zipped:
        for n in range(files):
            name = f"{author.prose(6)[:-1]}{n}"
            is_card = n % PRESET_EVERY
            raw = card(name=name, description=author.prose(1000)) if is_card else preset(author)
            zipped.writestr(f"{name}.json", as_json(raw))
    async with started() as bot:
        bot.put_import("合集.zip", packed.getvalue())
        await _timed(rows, f"importing a zip of {files} files", bot, "import 合集.zip")
        assert sum([len(await bot.app.library.items(kind)) for kind in ("card", "preset")]) == files
    return rows


def _log(turns):
    """Moves and replies of half the usual length, since a file may have 32 MB."""
    messages = (
        {"name": name, "is_user": name == "小林", "mes": text[: len(text) // 2], "send_date": DATE}
        for pair in Author().past(turns)
        for name, text in zip(("小林", "阿栗"), pair, strict=True)
    )
    return b"\n".join([as_json({"chat_metadata": {}}), *map(as_json, messages)])


async def _timed(rows, what, bot, command):
    async with watched(rows, what):
        worked, began = time.process_time(), time.perf_counter()
        answer = await bot.say(f"/sc {command}")
        worked, waited = time.process_time() - worked, time.perf_counter() - began
    rows.append(row(what, f"{worked:.1f} s of CPU, {waited:.1f} s by the clock"))
    return answer
