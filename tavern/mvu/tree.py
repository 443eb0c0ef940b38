"""What is kept of MVU with each turn."""

from dataclasses import dataclass, field

from pydantic import JsonValue

from ...messages import Text


@dataclass(frozen=True)
class VariableTree:
    """A story's variables after one take. Stored as JSON: never rename a field.

    Trees share their unchanged branches, so nothing in one is ever changed in place.
    """

    values: dict[str, JsonValue] = field(default_factory=dict)  # What cards call `stat_data`.
    shape: dict[str, dict[str, JsonValue]] = field(default_factory=dict)  # See `shape.py`.
    books: tuple[str, ...] = ()  # Those whose start values were read.


@dataclass(frozen=True)
class TreeUpdate:
    """A new tree, with what its owner should hear once and the commands that are only logged."""

    tree: VariableTree
    problems: list[Text] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
