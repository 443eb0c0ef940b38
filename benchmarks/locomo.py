"""Recall on LoCoMo (snap-research/LoCoMo, `data/locomo10.json`), beside plain BM25.

The set is CC BY-NC, so it is not here: `./run bench locomo --locomo FILE [--conversations 5 6]`.
Recall was tuned on conversations 0 to 4. Each is imported as a chat log and pushed out of the
history. A question is a move, and counts if the request holds the whole of an evidence turn.
"""

import asyncio
import json
import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from statistics import mean

from maibot_scene.assembler.tokens import estimate
from maibot_scene.scene.memory.terms import _STOP_WORDS
from maibot_scene.scene.ports import ChatFile
from maibot_scene.settings import Settings

from . import embedder
from .playing import play, started
from .table import not_run, row

TARGETS = {"keywords": 0.8, "keywords and vectors": 0.85}
IDLE_TOKENS = 300
LINE_TOKENS = 5  # The mean of recall's labels.
BUDGET = Settings().memory.recall_tokens
CONTEXT_TOKENS = 12_000  # Small enough to fill quickly, large enough for the whole budget.
PADDING = [("……", "～" * 1200)] * 14  # More than the context, with no word to find.
UNANSWERABLE = 5  # A category.
EVERY = 5  # Of the conversation's own messages, one in so many is played as a move.


def measure(path, numbers):
    if not path:
        yield not_run("recall on LoCoMo", "give its file with --locomo")
        return
    samples = json.loads(path.read_text("utf-8"))
    talks = [_read(samples[number]) for number in numbers or range(len(samples))]
    plain, widened = (mean(x for talk in talks for x in _bm25(*talk, reach)) for reach in (0, 1))
    peer = f"BM25: {plain:.1%}; with neighbours: {widened:.1%}"
    yield from _rows("keywords", None, talks, peer)
    if embedder.IS_INSTALLED:
        yield from _rows("keywords and vectors", embedder.embed, talks, peer)
    else:
        yield not_run("LoCoMo with vectors", embedder.NOT_INSTALLED)


def _read(sample):
    """The messages as speaker and text, and each question with the texts of its evidence."""
    sessions = [part for part in sample["conversation"].values() if isinstance(part, list)]
    said = {m["dia_id"]: (m["speaker"], _spaced(m["text"])) for part in sessions for m in part}
    questions = []
    for qa in sample["qa"]:
        if qa["category"] != UNANSWERABLE:  # One whose evidence is missing counts as a miss.
            ids = re.findall(r"D\d+:\d+", " ".join(qa["evidence"]))
            questions.append((qa["question"], [said[id_][1] for id_ in ids if id_ in said]))
    return list(said.values()), questions


def _rows(how, embed, talks, peer):
    found, tokens = [], defaultdict(list)
    for talk in talks:
        found.append(asyncio.run(_played(*talk, embed, tokens)))
    share, target = mean(hit for hits in found for hit in hits), TARGETS[how]
    each = ", ".join(f"{mean(hits):.0%}" for hits in found)
    what = f"LoCoMo, {sum(map(len, found))} questions, {how}"
    yield row(what, f"{share:.1%} ({each})", peer, f"{target:.0%}", share >= target)
    for kind, counts in tokens.items():
        judged = (IDLE_TOKENS, mean(counts) <= IDLE_TOKENS) if kind == "a statement" else ()
        figure = f"{mean(counts):.0f}, at most {max(counts)}"
        yield row(f"tokens that recall adds to {kind}, {how}", figure, "", *judged)


async def _played(messages, questions, embed, tokens):
    """Whether each question was met. What each move recalled is added to `tokens`."""
    async with started(context_tokens=CONTEXT_TOKENS) as bot:
        bot.host.embedder = embed
        bot.settings.memory.summary_turns = 0
        await bot.say("/sc on")
        await bot.say("/sc import", file=ChatFile("talk.jsonl", _log(messages)))
        await bot.say("/sc load talk")
        for words, reply in PADDING:
            await play(bot, words, reply)
        assert messages[-1][1] not in _spaced(bot.prompt)

        async def recalled(move, kind):
            await play(bot, move, "……")
            block = "".join(re.findall(r"<memory>.*</memory>", bot.prompt, re.DOTALL))
            tokens[kind].append(estimate(block))
            await bot.say("/sc undo")
            return block

        found = []
        for question, evidence in questions:
            block = await recalled(question, "a question")
            found.append(any(text in block for text in evidence))
        # The hardest case for idle talk: each finds its own copy in the story.
        for _, text in messages[::EVERY]:
            await recalled(text, "talk with a question mark" if "?" in text else "a statement")
        return found


def _log(messages):
    player = messages[0][0]
    rows = [{"name": name, "is_user": name == player, "mes": text} for name, text in messages]
    return "\n".join(map(json.dumps, [{"chat_metadata": {}}, *rows])).encode()


def _bm25(messages, questions, reach):
    """FTS5 over whole messages with their speakers. A line costs what it costs recall."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE said USING fts5(speaker, text, tokenize = porter)")
        db.executemany("INSERT INTO said VALUES (?, ?)", messages)
        for question, evidence in questions:
            words = set(re.findall(r"\w+", question.lower())) - _STOP_WORDS
            query = " OR ".join(f'"{word}"' for word in sorted(words)) or '""'
            hits = db.execute("SELECT rowid - 1 FROM said(?) ORDER BY rank", (query,))
            places = (at + step for (at,) in hits for step in (0, reach, -reach))
            room, quoted = BUDGET, set()
            for text in (messages[at][1] for at in places if 0 <= at < len(messages)):
                if text not in quoted and (cost := estimate(text) + LINE_TOKENS) <= room:
                    quoted.add(text)
                    room -= cost
            yield not quoted.isdisjoint(evidence)


def _spaced(text):
    return " ".join(text.split())
