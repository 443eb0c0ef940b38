"""`/scene pre show`, `copy` and `edit`: read and change a template from the chat."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass

from ...errors import UserError
from ...library.templates import PreprocessTemplate, TemplatePart
from ...messages import Text
from ...scene.actions.rights import Right
from ...scene.actions.templates import TemplateActions
from ...scene.outbox import Answer
from ...scene.turn.preprocess import MACROS
from ...tavern.macros import unknown_macros
from ...unicode import folded
from ..command import CommandRequest, UnusableWords, command
from ..lists import Paging
from ..words import number_in
from .pre import PreprocessCommands

SHOWN_CHARS = 400

_PARTS: dict[str, TemplatePart] = {
    **dict.fromkeys(("system", "system_prompt", "系统", "指令"), "system_prompt"),
    **dict.fromkeys(("user", "user_prompt", "用户", "材料"), "user_prompt"),
    **dict.fromkeys(("description", "说明", "简介"), "description"),
}
_UNDO_WORDS = ("undo", "撤销", "撤回")
_RESET_WORDS = ("reset", "还原")
_APPEND_WORDS = ("append", "追加")


@dataclass(frozen=True)
class TemplateCommands:
    """The `pre` commands about a template's own text."""

    listed: PreprocessCommands
    actions: TemplateActions

    @command("pre show", "查看", Right.INSPECT, "templates.about_show")
    async def show(self, request: CommandRequest) -> Answer:
        word, page = await self._split(request)
        if page and number_in(page) is None:
            word, page = request.args, ""
        key = await self.listed.named(request, word)
        template, language = (
            await asyncio.to_thread(self.listed.templates.get, key),
            request.language,
        )
        name = template.name[language]
        text = Text(
            "templates.texts",
            description=template.description[language],
            system=template.system[language],
            user=template.user[language],
        ).render(language)
        paging = Paging.of(len(text), SHOWN_CHARS, number_in(page) or 1)
        turn = paging.turn(Text("templates.show", name=name))
        heading, how = Text("templates.heading", name=name), Text("templates.how", name=name)
        return [heading, text[paging.span], turn or how]

    @command("pre copy", "复制", Right.STOCK, "templates.about_copy")
    async def copy(self, request: CommandRequest) -> Answer:
        word, name = await self._split(request)
        key = await self.listed.named(request, word)
        if not name or number_in(name) is not None:  # A number would be read as a place in a list.
            raise UserError("templates.copy_usage")
        name = (await self.actions.copy(request.actor, key, name)).name[request.language]
        return [Text("templates.copied", name=name), Text("templates.how", name=name)]

    @command("pre edit", "修改 编辑", Right.STOCK, "templates.about_edit")
    async def edit(self, request: CommandRequest) -> Answer:
        word, rest = await self._split(request, unless=(*_PARTS, *_UNDO_WORDS, *_RESET_WORDS))
        key, actor = await self.listed.named(request, word), request.actor
        verb, text = _first_word(rest)
        if verb in _PARTS and text and folded(text) not in (*_UNDO_WORDS, *_RESET_WORDS):
            how, more = _first_word(text)
            if (append := how in _APPEND_WORDS) and not more:
                raise UnusableWords
            text = more if append else text
            template = await self.actions.edit(actor, key, _PARTS[verb], text, append=append)
            unknown = await asyncio.to_thread(unknown_macros, text, MACROS)
            said = _said(request, "appended" if append else "edited", template, _PARTS[verb])
            return [said, *([Text("pre.unknown_macros", names=unknown[:5])] if unknown else [])]
        if folded(rest) in _UNDO_WORDS:
            return _said(request, "undone", await self.actions.undo(actor, key))
        if folded(rest) in _RESET_WORDS:
            return _said(request, "restored", await self.actions.restore(actor, key))
        return _said(request, "edit_usage", await asyncio.to_thread(self.listed.templates.get, key))

    async def _split(
        self, request: CommandRequest, unless: Collection[str] = ()
    ) -> tuple[str, str]:
        """The template is the first word, or a whole name that has spaces; and what follows it."""
        args, (templates, _) = request.args, await asyncio.to_thread(self.listed.templates.all)
        names = (template.name[request.language] for template in templates.values())
        ends = [
            len(name)
            for name in names
            if folded(args[: len(name)]) == folded(name) and not args[len(name) :][:1].strip()
        ]
        if not ends and _first_word(args)[0] in unless:
            return "", args
        end = max(ends or map(len, args.split(maxsplit=1)[:1]), default=0)
        return args[:end], args[end:].strip()


def _first_word(text: str) -> tuple[str, str]:
    first, *rest = text.split(maxsplit=1) or [""]
    return folded(first), "".join(rest)


def _said(request: CommandRequest, key: str, template: PreprocessTemplate, part: str = "") -> Text:
    name = template.name[request.language]
    return Text(f"templates.{key}", name=name, part=part and Text(f"templates.{part}"))
