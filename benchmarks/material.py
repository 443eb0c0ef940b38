"""What the benchmarks play: the corpus of community presets, and seeded Chinese text."""

from functools import cache
from importlib.metadata import distribution
from itertools import accumulate
from random import Random
from zlib import crc32

import numpy as np

from maibot_scene.scene.ports import Embeddings
from support import SHARED
from support.bot import trailer

CORPUS = sorted((SHARED / "corpus" / "presets").glob("*.json"))
NO_CORPUS = "it needs a corpus of community presets, which is not part of this repository"
MOVE_CHARACTERS = (10, 60)
REPLY_CHARACTERS = (300, 700)
DIMENSIONS = 1024


def largest_preset():
    return max(CORPUS, key=lambda path: path.stat().st_size)


def most_variables_preset():
    return max(CORPUS, key=lambda path: path.read_bytes().count(b"{{setvar"))


def instant_embedder(texts):
    """Random vectors of a usual size: they cost recall what real ones would."""
    seeded = (np.random.default_rng(crc32(text.encode())) for text in texts)
    return Embeddings("random", [random.standard_normal(DIMENSIONS) for random in seeded])


@cache
def _vocabulary():
    """The word list of jieba, which MaiBot installs, and its running counts."""
    text = distribution("jieba").locate_file("jieba/dict.txt").read_text("utf-8")
    words, counts, _ = zip(*map(str.split, text.splitlines()), strict=True)
    return words, list(accumulate(map(int, counts)))


class Author:
    """Writes real words at their real frequencies, which is what an index of the text costs."""

    def __init__(self, seed=0):
        self.random = Random(seed)

    def prose(self, characters):
        words, counts = _vocabulary()
        text = ""
        while len(text) < characters:
            clause = self.random.choices(words, cum_weights=counts, k=self.random.randint(3, 9))
            text += "".join(clause) + self.random.choice("，，。")
        return text[: characters - 1] + "。"

    def move(self):
        return self.prose(self.random.randint(*MOVE_CHARACTERS))

    def story(self):
        return self.prose(self.random.randint(*REPLY_CHARACTERS))

    def reply(self):
        """A story, and a trailer that changes the state."""
        state = {"地点": self.prose(6), "体力": self.random.randint(1, 100)}
        return self.story() + trailer(state)

    def past(self, turns):
        return [(self.move(), self.story()) for _ in range(turns)]

    def turns(self, count):
        return [(self.move(), self.reply()) for _ in range(count)]
