"""A row of the command table, which `@command` writes above its handler."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from ..messages import Language, Text
from ..scene.actions.rights import Right
from ..scene.outbox import Answer
from .request import CommandRequest

Handler = TypeVar("Handler", bound=Callable[[Any, CommandRequest], Awaitable[Answer]])


@dataclass(frozen=True)
class Command:
    """How a command is spelt, who may send it, and what help says of it."""

    path: str  # "undo" or "preset use". The aliases of "preset" and its like are in `GROUPS`.
    aliases: tuple[str, ...]  # For the last word of the path. The first is the Chinese one.
    right: Right  # To send it at all. The action that it calls checks its own.
    about: str  # A catalog key whose text is "arguments|summary", as "<文风>|换文风".
    method: str
    short: tuple[str, ...]  # Words that stand for the whole path; the Chinese one first.
    default: bool  # Runs when only the first word of the path is typed.
    admits: bool  # After it, messages that were MaiBot's may be moves.

    def described(self, language: Language) -> tuple[str, str]:
        """Its arguments and its summary. A command with no arguments refuses any."""
        arguments, _, summary = Text(self.about).render(language).rpartition("|")
        return arguments, summary

    def spelling(self, language: Language) -> str:
        if short := [word for word in self.short if word.isascii() == (language == "en")]:
            return short[0]
        if language == "en":
            return self.path
        group = self.path.rpartition(" ")[0]
        return f"{GROUPS[group][0]} {self.aliases[0]}" if group else self.aliases[0]

    def usage(self, language: Language) -> Text:
        arguments, summary = self.described(language)
        typed = f"/sc {self.spelling(language)} {arguments}".rstrip()
        return Text("help.line", typed=typed, summary=summary)


# The aliases of a word that has subcommands. The first is the Chinese one.
GROUPS = {
    "preset": ("预设", "style", "文风", "presets", "styles"),
    "card": ("角色", "角色卡", "卡", "cards"),
    "lore": ("世界书", "设定", "lorebook"),
    "pre": ("预处理",),
    "memory": ("记忆",),
}


def command(
    path: str,
    aliases: str,
    right: Right,
    about: str,
    *,
    short: str = "",
    default: bool = False,
    admits: bool = False,
) -> Callable[[Handler], Handler]:
    """Make a method the handler of a command. `aliases` and `short` are words parted by spaces."""

    def mark(run: Handler) -> Handler:
        words, shorts = tuple(aliases.split()), tuple(short.split())
        row = Command(path, words, right, about, run.__name__, shorts, default, admits)
        vars(run)["command"] = row
        return run

    return mark


def commands_of(*handlers: type) -> tuple[Command, ...]:
    methods = (method for handler in handlers for method in vars(handler).values())
    return tuple(method.command for method in methods if hasattr(method, "command"))
