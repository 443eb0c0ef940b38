"""Long replies for tests of size. One character over and over would be cut as a loop."""

from random import Random


def filler(length, characters="雨水"):
    return "".join(Random(length).choices(characters, k=length))
