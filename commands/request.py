"""What a command is handed: who asked what, where, and the means to list and pick by number."""

import asyncio
import re
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ..errors import UserError
from ..messages import Language, Text
from ..scene.agents import Payer
from ..scene.choices import Choices
from ..scene.outbox import notice_of
from ..scene.ports import Chat, File, Incoming, Sender
from ..scene.posting import accepted_text
from ..scene.scenes import Scene, choose
from ..scene.services import Services
from ..scene.sheets import Page
from .command import Answer, Rank
from .naming import Option, folded, matches, near_misses, number_in

PAGE_LINES = 12
SHEET_LINES = 10 * PAGE_LINES  # In one picture.
LINE_CHARS = 36

T = TypeVar("T")

_SWITCH_WORDS = {"on": True, "开": True, "开启": True, "off": False, "关": False, "关闭": False}
_NOT_IN_FILE_NAMES = re.compile(r"[^\w.-]+")


@dataclass
class Recent:
    """What one sender was last shown in one chat. It does not outlive the process."""

    kind: str = ""
    keys: Sequence[str] = ()  # Of the last numbered list.
    preset: int | None = None  # The one just imported or listed.
    confirming: str = ""  # What the last answer asked to have confirmed.


@dataclass
class Request:
    services: Services
    message: Incoming
    scene: Scene
    rank: Rank
    args: str  # All that follows the command's words, trimmed.
    recent: Recent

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

    async def choose(self, choices: Choices) -> None:
        self.scene = await choose(self.services.db, self.scene, choices)

    def answer_later(self, work: Awaitable[Answer]) -> None:
        """For slow work, which must not hold up the chat's other messages."""

        async def answer() -> None:
            try:
                self.services.outbox.say(self.chat, await work)
            except Exception as error:
                self.services.outbox.say(self.chat, notice_of(error))

        self.services.spawn(answer())

    def free_text(self) -> str:
        """The argument as words for the model, under the limit that a move has."""
        return accepted_text(self.services, self.args)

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

    def listing(
        self, kind: str, options: Sequence[Option[object]], page: int = 1, more: object = ""
    ) -> list[Text | str]:
        """One page of numbered lines. `more` is the command that, with a number, shows a page."""
        self.recent.kind, self.recent.keys = kind, [option.key for option in options]
        pages = max(1, -(-len(options) // PAGE_LINES))
        page = min(max(page, 1), pages)
        start = (page - 1) * PAGE_LINES
        rows = [
            (number, option.line or shortened(option.name))
            for number, option in enumerate(options[start : start + SHEET_LINES], start + 1)
        ]
        lines = [f"{number} {line}" for number, line in rows[:PAGE_LINES]]
        if page == pages:
            return [*lines]
        turn = Text("command.next_page", page=page, pages=pages, more=more, next=page + 1)
        if start % SHEET_LINES:
            return [*lines, turn]
        following = page + SHEET_LINES // PAGE_LINES
        rest = Text("command.next_sheet", total=len(options), more=more, next=following)
        return [Page("\n".join(lines), turn, rows, rest if following <= pages else None)]

    def numbered(self, kind: str, options: Sequence[Option[T]], word: str) -> Option[T] | None:
        """By its number in the sender's last list of this kind, or else in `options`."""
        keys = self.recent.keys if self.recent.kind == kind else [o.key for o in options]
        number = number_in(word)
        if number is None or not 1 <= number <= len(keys):
            return None
        return next((option for option in options if option.key == keys[number - 1]), None)

    def pick(self, kind: str, options: Sequence[Option[T]], word: str, missing: Text) -> T:
        """By number, identifier, name or a unique part of it. `missing` is said if none fits."""
        if option := self.numbered(kind, options, word):
            return option.value
        found = matches(options, word) if word else []
        if len(found) == 1:
            return found[0].value
        if candidates := found or near_misses(options, word):
            lines = "\n".join(map(str, self.listing(kind, candidates[:PAGE_LINES])))
            raise UserError(
                "command.tie" if found else "command.near", word=shortened(word), lines=lines
            )
        raise UserError(missing.key, **missing.values)

    async def hand_over(self, file: File) -> Text:
        """Send a file to the chat, or where that cannot be done leave it in the data folder."""
        name = "scene-" + _NOT_IN_FILE_NAMES.sub("_", file.name)[-60:]
        if await self.services.outbox.send_file(self.chat, File(name, file.data)):
            return Text("command.file_sent", name=name)
        path = self.services.data_dir / "exports" / name
        path.parent.mkdir(exist_ok=True)
        await asyncio.to_thread(path.write_bytes, file.data)
        if self.services.host.reads_any_path:
            return Text("command.file_at", path=path)
        return Text("command.file_left", name=name)


def shortened(text: str, limit: int = LINE_CHARS) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def ending(text: str, limit: int = 60) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"…{line[1 - limit :]}"
