"""Cut a text into passages: a few sentences, short enough that one fact stands out."""

import re
from itertools import pairwise

from ...assembler.tokens import estimate

PASSAGE_TOKENS = 70
SENTENCE_TOKENS = 12
MAX_SENTENCE_CHARS = 240
MAX_PASSAGES = 400  # A text's; about 20,000 Chinese characters.

_SENTENCE = re.compile(
    rf"""\S[^\n]{{0,{MAX_SENTENCE_CHARS}}}?(?:[。！？…]+[”’」』）]*|[.!?]+["”’)]*(?=\s)|$)
      | \S[^\n]{{0,{MAX_SENTENCE_CHARS}}}[\s，,；;]
      | \S[^\n]{{0,{MAX_SENTENCE_CHARS}}}""",
    re.MULTILINE | re.VERBOSE,
)


def split_passages(text: str) -> list[tuple[int, int]]:
    """The start and end of each passage."""
    spans: list[tuple[int, int]] = []
    tokens = 0
    for sentence in _SENTENCE.finditer(text):
        size = estimate(sentence[0])
        if spans and tokens + size <= PASSAGE_TOKENS:
            spans[-1] = (spans[-1][0], sentence.end())
            tokens += size
        elif len(spans) < MAX_PASSAGES:
            spans.append(sentence.span())
            tokens = size
        else:
            break
    return spans


def split_sentences(passage: str) -> list[tuple[int, int]]:
    """The start and end of what is embedded: a vector of several sentences is near to none.

    A sentence that is too short to mean much goes with the next, or at the end with the last.
    """
    starts = [0]
    for sentence in _SENTENCE.finditer(passage):
        if estimate(passage[starts[-1] : sentence.end()].strip()) >= SENTENCE_TOKENS:
            starts.append(sentence.end())
    return list(pairwise([*(starts[:-1] or starts), len(passage)]))
