"""What a command is handed: who asked what, where, and with what rank."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from ..errors import UserError
from ..messages import Language
from ..scene.actions.moves import accepted_text
from ..scene.agents import Payer
from ..scene.outbox import Answer, notice_of
from ..scene.ports import Chat, IncomingMessage, Sender
from ..scene.services import Services
from ..scene.story.choices import SceneChoices
from ..scene.story.scenes import Scene, choose
from ..unicode import folded
from .naming import number_in

_SWITCH_WORDS = {"on": True, "开": True, "开启": True, "off": False, "关": False, "关闭": False}


class Rank(IntEnum):
    """Each holds those below it."""

    PLAYER = 1
    KEEPER = 2
    OPERATOR = 3


@dataclass
class SenderSession:
    """What one sender was last shown in one chat. It does not outlive the process."""

    kind: str = ""
    keys: Sequence[str] = ()  # Of the last numbered list.
    preset: int | None = None  # The one just imported or listed.
    confirming: str = ""  # What the last answer asked to have confirmed.


@dataclass
class CommandRequest:
    services: Services
    message: IncomingMessage
    scene: Scene
    rank: Rank
    args: str  # All that follows the command's words, trimmed.
    recent: SenderSession

    @property
    def chat(self) -> Chat:
        return self.message.chat

    @property
    def sender(self) -> Sender:
        return self.message.sender

    @property
    def language(self) -> Language:
        return self.services.language

    @property
    def payer(self) -> Payer:
        return Payer(self.chat.id, (self.sender.id,), self.sender.is_operator)

    def require(self, rank: Rank) -> None:
        """For a command that anyone may read with, but not everyone change with."""
        if self.rank >= rank:
            return
        if rank == Rank.OPERATOR:
            raise UserError("command.needs_operator", id=self.sender.id.partition(":")[2])
        raise UserError("command.needs_keeper" if self.scene.is_on else "command.needs_admin")

    async def choose(self, choices: SceneChoices) -> None:
        self.scene = await choose(self.services.db, self.scene, choices)

    def answer_later(self, work: Awaitable[Answer]) -> None:
        """For slow work, which must not hold up the chat's other messages."""

        async def answer() -> None:
            try:
                self.services.outbox.say(self.chat, await work)
            except Exception as error:
                self.services.outbox.say(self.chat, notice_of(error))

        self.services.spawn(answer())

    async def free_text(self) -> str:
        """The argument as words for the model, under the limit that a move has."""
        return await accepted_text(self.services, self.args)

    def means_none(self) -> bool:
        """Whether the argument asks to clear a choice."""
        return folded(self.args) in ("off", "clear", "none", "default", "关", "清除", "无", "默认")

    def switch(self) -> bool | None:
        """The argument as on or off; None if there is no argument."""
        if self.args and folded(self.args) not in _SWITCH_WORDS:
            raise UserError("command.on_or_off")
        return _SWITCH_WORDS.get(folded(self.args))

    def words_and_page(self) -> tuple[str, int]:
        """The argument less a page number at its end, and that number."""
        *rest, last = self.args.rsplit(maxsplit=1) or [""]
        page = number_in(last)
        return (self.args, 1) if page is None else ("".join(rest), page)
