"""What a command's handler is handed, and the ways to read its words."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..messages import Language
from ..scene.actions.actor import Actor
from ..scene.ports import Chat, IncomingMessage, Sender
from ..scene.story.scenes import Scene
from ..unicode import folded
from .naming import number_in

SWITCH_WORDS = {"on": True, "开": True, "开启": True, "off": False, "关": False, "关闭": False}
CONFIRM_WORDS = ("confirm", "确认", "yes")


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

    def means_none(self) -> bool:
        """Whether the argument asks to clear a choice."""
        return folded(self.args) in ("off", "clear", "none", "default", "关", "清除", "无", "默认")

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
        *rest, last = self.args.rsplit(maxsplit=1) or [""]
        page = number_in(last)
        return (self.args, 1) if page is None else ("".join(rest), page)
