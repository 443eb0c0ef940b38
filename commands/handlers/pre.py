"""`/scene pre`: choose the template that reads a move before the story call does."""

import asyncio

from ...errors import UserError
from ...library.template_files import TemplateFiles
from ...library.templates import PreprocessTemplate
from ...messages import Text
from ...scene.actions.moves import post
from ...scene.outbox import Answer
from ...scene.ports import ChatFile
from ..access import require_on
from ..command import Command
from ..exporting import hand_over
from ..lists import listing, pick
from ..naming import ListOption
from ..request import CommandRequest, Rank
from ..shortening import shortened
from .importing import import_command

DEFAULT = "query"


async def list_templates(request: CommandRequest) -> Answer:
    options, problems = await _options(request)
    return [
        Text("pre.title"),
        *listing(request, "template", options, request.words_and_page()[1], Text("pre.more")),
        *problems[:3],
        Text("pre.list_next"),
    ]


async def use(request: CommandRequest) -> Answer:
    key = await _named(request)
    template = await asyncio.to_thread(_templates(request).get, key)
    await request.choose(request.scene.choices.but(template=key, auto_preprocess=True))
    return Text("pre.using", name=template.name[request.language])


async def off(request: CommandRequest) -> Answer:
    await request.choose(request.scene.choices.but(template="", auto_preprocess=True))
    return Text("pre.is_off")


async def auto(request: CommandRequest) -> Answer:
    if (wanted := request.switch()) is not None:
        request.require(Rank.KEEPER)
        choices = request.scene.choices
        await request.choose(
            choices.but(template=choices.template or DEFAULT, auto_preprocess=wanted)
        )
    choices = request.scene.choices
    if not choices.template:
        return Text("pre.is_off")
    template = await asyncio.to_thread(_templates(request).get, choices.template)
    key = "pre.using" if choices.auto_preprocess else "pre.by_hand"
    return Text(key, name=template.name[request.language])


async def run(request: CommandRequest) -> Answer:
    if not request.scene.choices.template:
        raise UserError("pre.is_off")
    require_on(request)
    if not request.args:
        raise UserError("pre.run_what")
    await post(request.services, request.scene, request.message, request.args, preprocess=True)
    return None


async def export(request: CommandRequest) -> Answer:
    path = await asyncio.to_thread(_templates(request).path, await _named(request))
    return await hand_over(request, ChatFile(path.name, await asyncio.to_thread(path.read_bytes)))


def _templates(request: CommandRequest) -> TemplateFiles:
    return TemplateFiles(request.services.data_dir)


async def _named(request: CommandRequest) -> str:
    """The template that the argument names; without one, the scene's or else the default."""
    if not request.args:
        return request.scene.choices.template or DEFAULT
    options, _ = await _options(request)
    return pick(request, "template", options, request.args, Text("pre.not_found"))


async def _options(request: CommandRequest) -> tuple[list[ListOption[str]], list[Text]]:
    templates, problems = await asyncio.to_thread(_templates(request).all)
    return [_option(request, *pair) for pair in templates.items()], problems


def _option(request: CommandRequest, key: str, template: PreprocessTemplate) -> ListOption[str]:
    language = request.language
    line = name = template.name[language]
    if key == request.scene.choices.template:
        line = Text("pre.current", name=line).render(language)
    if description := shortened(template.description[language], 70):
        line = Text("pre.described", name=line, description=description).render(language)
    return ListOption(key, name, key, line)


COMMANDS = (
    Command("pre list", ("列表",), Rank.PLAYER, list_templates, "pre.about_list", default=True),
    Command("pre use", ("用", "使用", "开", "on"), Rank.KEEPER, use, "pre.about_use"),
    Command("pre off", ("关", "关闭"), Rank.KEEPER, off, "pre.about_off"),
    Command("pre auto", ("自动",), Rank.PLAYER, auto, "pre.about_auto"),
    Command("pre run", ("运行", "执行"), Rank.PLAYER, run, "pre.about_run"),
    import_command("pre import", "template", "pre.about_import"),
    Command("pre export", ("导出",), Rank.OPERATOR, export, "pre.about_export"),
)
