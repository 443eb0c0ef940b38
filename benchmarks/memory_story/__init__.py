"""A long, seeded story with planted facts, for the memory benchmark."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

import yaml

LANGUAGES = ("zh", "en")
CHAPTER_TURNS = 50  # The language changes with each chapter.
SENTENCES = 10


@dataclass(frozen=True)
class Fact:
    language: str
    fact: str
    near_miss: str
    plain: str
    reworded: str


def _read(name):
    return yaml.safe_load(Path(__file__).with_name(name).read_text("utf-8"))


FILLER = _read("filler.yaml")
FACTS = [Fact(language, **row) for language, rows in _read("facts.yaml").items() for row in rows]
CHATTER = [line for language in LANGUAGES for line in FILLER[language]["chatter"]]


def _language(turn):
    return LANGUAGES[turn // CHAPTER_TURNS % 2]


def _sentence(random, language, kind):
    parts = FILLER[language]
    slots = {slot: random.choice(parts[slot]) for slot in ("who", "where", "what", "how")}
    text = random.choice(parts[kind]).format(**slots)
    return text[0].upper() + text[1:]


def story(turns):
    """Each turn's input and reply. Each fact stands once, and its near miss twice, at random."""
    random = Random(6)
    replies = [
        [_sentence(random, _language(turn), "sentences") for _ in range(SENTENCES)]
        for turn in range(turns)
    ]
    places = {lang: [t for t in range(turns) if _language(t) == lang] for lang in LANGUAGES}
    for fact in FACTS:
        for text in (fact.fact, fact.near_miss, fact.near_miss):
            replies[random.choice(places[fact.language])].insert(random.randint(0, SENTENCES), text)
    return [
        (
            _sentence(random, _language(turn), "moves"),
            ("", " ")[_language(turn) == "en"].join(reply),
        )
        for turn, reply in enumerate(replies)
    ]
