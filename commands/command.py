"""What a handler is written with: `@command`, which gives its row, and the request it gets."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ..messages import Language, Text
from ..scene.actions.actor import Actor
from ..scene.actions.rights import Right
from ..scene.outbox import Answer
from ..scene.ports import Chat, IncomingMessage, Sender
from ..scene.story.scenes import Scene
from ..settings import Settings
from ..unicode import folded
from .words import NONE_WORDS, SWITCH_WORDS, number_in, split_last

# The aliases of a word that has subcommands. The first is the Chinese one.
GROUPS = {
    "preset": ("预设", "style", "文风", "presets", "styles"),
    "card": ("角色", "角色卡", "卡", "cards"),
    "lore": ("世界书", "设定", "lorebook"),
    "pre": ("预处理",),
    "memory": ("记忆",),
    "story": ("故事", "stories"),
    "save": ("存档",),
}


class UnusableWords(Exception):
    """A command cannot use the words after it. They are refused, with its usage."""


@dataclass
class SenderSession:
    """What one sender was last shown in one chat. It does not outlive the process."""

    kind: str = ""
    keys: Sequence[str] = ()  # Of the last numbered list.
    preset: int | None = None  # The one just imported or listed.
    question: object = None  # What the last answer asked to have confirmed.


@dataclass(frozen=True)
class CommandRequest:
    """One command as it was sent: by whom, at which opened scene, and with what words."""

    actor: Actor
    message: IncomingMessage
    args: str = ""  # All that follows the command's words, trimmed.
    session: SenderSession = field(default_factory=SenderSession)
    asked: object = None  # The question of the answer just before.

    @property
    def scene(self) -> Scene:
        return self.actor.scene

    @property
    def chat(self) -> Chat:
        return self.message.chat

    @property
    def sender(self) -> Sender:
        return self.message.sender

    @property
    def language(self) -> Language:
        return self.actor.env.language

    @property
    def settings(self) -> Settings:
        return self.actor.env.settings

    def means_none(self) -> bool:
        """Whether the argument asks to clear a choice."""
        return folded(self.args) in NONE_WORDS

    def switch(self) -> bool | None:
        """The argument as on or off; None if there is no argument."""
        if self.args and folded(self.args) not in SWITCH_WORDS:
            raise UnusableWords
        return SWITCH_WORDS.get(folded(self.args))

    def number(self) -> int | None:
        """The argument as a number; None if there is no argument."""
        if self.args and number_in(self.args) is None:
            raise UnusableWords
        return number_in(self.args)

    def words_and_page(self) -> tuple[str, int]:
        """The argument less a page number at its end, and that number."""
        rest, last = split_last(self.args)
        page = number_in(last)
        return (self.args, 1) if page is None else (rest, page)


Handler = TypeVar("Handler", bound=Callable[[Any, CommandRequest], Awaitable[Answer]])


@dataclass(frozen=True)
class Command:
    """How a command is spelt, who may send it, and what help says of it."""

    path: str  # "undo" or "preset use". The aliases of "preset" and its like are in `GROUPS`.
    aliases: tuple[str, ...]  # For the last word of the path. The first is the Chinese one.
    right: Right  # To send it at all. The action that it calls checks its own.
    about: str  # A catalog key whose text is "arguments|summary", as "<文风>|换文风".
    run: Callable[[Any, CommandRequest], Awaitable[Answer]]  # A method of its handler.
    short: tuple[str, ...]  # Words that stand for the whole path; the Chinese one first.
    default: bool  # Runs when only the first word of the path is typed.
    admits: bool  # After it, messages that were MaiBot's may be moves.

    @property
    def spellings(self) -> list[tuple[str, ...]]:
        """Each run of words that stands for it."""
        first, _, last = self.path.rpartition(" ")
        starts = [(word,) for word in (first, *GROUPS[first])] if first else [()]
        spelt = [(*start, word) for start in starts for word in (last, *self.aliases)]
        return spelt + [(word,) for word in self.short] + (starts if self.default else [])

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
        vars(run)["command"] = Command(path, words, right, about, run, shorts, default, admits)
        return run

    return mark


def commands_of(*handlers: type) -> tuple[Command, ...]:
    methods = (method for handler in handlers for method in vars(handler).values())
    return tuple(method.command for method in methods if hasattr(method, "command"))
