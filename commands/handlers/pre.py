"""`/scene pre`: choose the template that reads a move before the story call does."""

import asyncio
from dataclasses import dataclass

from ...errors import UserError
from ...library.template_files import TemplateFiles
from ...library.templates import PreprocessTemplate
from ...messages import Text
from ...scene.actions.moves import MoveActions
from ...scene.actions.options import set_template
from ...scene.actions.rights import Right
from ...scene.outbox import Answer, Outbox
from ...scene.ports import ChatFile
from ..command import CommandRequest, command
from ..lists import ListOption, listing, pick
from ..words import shortened

DEFAULT = "query"


@dataclass(frozen=True)
class PreprocessCommands:
    """The `pre` commands."""

    templates: TemplateFiles
    moves: MoveActions
    outbox: Outbox

    @command("pre list", "列表", Right.LOOK, "pre.about_list", default=True)
    async def list_templates(self, request: CommandRequest) -> Answer:
        options, problems = await self._options(request)
        return [
            Text("pre.title"),
            *listing(request, "template", options, request.number() or 1, Text("pre.more")),
            *problems[:3],
            Text("pre.list_next"),
        ]

    @command("pre use", "用 使用 开 on", Right.SET_UP, "pre.about_use")
    async def use(self, request: CommandRequest) -> Answer:
        key = await self.named(request, request.args)
        template = await asyncio.to_thread(self.templates.get, key)
        await set_template(request.actor, key)
        return Text("pre.using", name=template.name[request.language])

    @command("pre off", "关 关闭", Right.SET_UP, "pre.about_off")
    async def off(self, request: CommandRequest) -> Answer:
        await set_template(request.actor, "")
        return Text("pre.is_off")

    @command("pre auto", "自动", Right.LOOK, "pre.about_auto")
    async def auto(self, request: CommandRequest) -> Answer:
        if (wanted := request.switch()) is not None:
            key = request.scene.choices.template or DEFAULT
            await set_template(request.actor, key, auto=wanted)
        choices = request.scene.choices
        if not choices.template:
            return Text("pre.is_off")
        template = await asyncio.to_thread(self.templates.get, choices.template)
        key = "pre.using" if choices.auto_preprocess else "pre.by_hand"
        return Text(key, name=template.name[request.language])

    @command("pre run", "运行 执行", Right.PLAY, "pre.about_run")
    async def run(self, request: CommandRequest) -> Answer:
        if not request.scene.choices.template:
            raise UserError("pre.is_off")
        if not request.args:
            raise UserError("pre.run_what")
        return await self.moves.post(
            request.actor, request.message.id, request.args, preprocess=True
        )

    @command("pre export", "导出", Right.INSPECT, "pre.about_export")
    async def export(self, request: CommandRequest) -> Answer:
        path = await asyncio.to_thread(self.templates.path, await self.named(request, request.args))
        file = ChatFile(path.name, await asyncio.to_thread(path.read_bytes))
        return await self.outbox.hand_over(request.chat, file)

    async def named(self, request: CommandRequest, word: str) -> str:
        """The template that the word names; without one, the scene's or else the default."""
        if not word:
            return request.scene.choices.template or DEFAULT
        options, _ = await self._options(request)
        return pick(request, "template", options, word, Text("pre.not_found"))

    async def _options(self, request: CommandRequest) -> tuple[list[ListOption[str]], list[Text]]:
        templates, problems = await asyncio.to_thread(self.templates.all)
        return [_option(request, *pair) for pair in templates.items()], problems


def _option(request: CommandRequest, key: str, template: PreprocessTemplate) -> ListOption[str]:
    language = request.language
    line = name = template.name[language]
    if key == request.scene.choices.template:
        line = Text("pre.current", name=line).render(language)
    if description := shortened(template.description[language], 70):
        line = Text("pre.described", name=line, description=description).render(language)
    return ListOption(key, name, key, line)
