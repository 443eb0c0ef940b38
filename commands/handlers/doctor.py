"""Check all that a scene depends on, and say how to mend what is wrong."""

import asyncio
import shutil
from collections.abc import Awaitable, Sequence

from ...errors import UserError
from ...library.template_files import TemplateFiles
from ...messages import Text
from ...scene.agents import Payer
from ...scene.agents.calls import ModelRoute
from ...scene.outbox import Answer, notice_of
from ...scene.ports import ModelError
from ...scene.services import Services
from ...settings import CONFIG_FILE, read_settings
from ..command import Command
from ..request import CommandRequest, Rank

MIN_FREE_MB = 100
SILENT_SECONDS = 15

# True is sound, False needs mending, and None is a remark.
Findings = Sequence[tuple[bool | None, Text]]
_MARKS = {True: "doctor.sound", False: "doctor.unsound", None: "doctor.remark"}


async def doctor(request: CommandRequest) -> Answer:
    request.answer_later(_report(request))
    return None


async def _report(request: CommandRequest) -> Answer:
    say, loop = request.services.outbox.say, asyncio.get_running_loop()
    notice = loop.call_later(SILENT_SECONDS, say, request.chat, Text("doctor.slow"))
    try:
        findings = await _examine(request.services, request.payer)
    finally:
        notice.cancel()
    healthy = all(sound is not False for sound, _ in findings)
    return [
        *(Text(_MARKS[sound], what=text) for sound, text in findings),
        Text("doctor.healthy" if healthy else "doctor.again"),
    ]


async def _examine(services: Services, payer: Payer) -> Findings:
    models = services.settings.models
    routes = {ModelRoute(models.story_task, ""): "story_task"}
    routes.setdefault(ModelRoute(models.side_task, ""), "side_task")
    routes.setdefault(ModelRoute(models.story_task, models.fallback), "fallback")
    for name in models.choices:
        routes.setdefault(ModelRoute(models.story_task, name), "choices")
    checks: list[Awaitable[Findings]] = [
        *(_model(services, payer, route, setting) for route, setting in routes.items()),
        _embedding(services),
        _database(services),
        asyncio.to_thread(_files, services),
        _owners_files(services),
        services.tools.check(),
        services.host.check(),
    ]
    return [found for part in await asyncio.gather(*map(_survived, checks)) for found in part]


async def _survived(check: Awaitable[Findings]) -> Findings:
    """A check that breaks is itself a finding, and the others go on."""
    try:
        return await check
    except Exception as error:
        return [(False, notice_of(error))]


async def _model(services: Services, payer: Payer, route: ModelRoute, setting: str) -> Findings:
    what = Text(f"doctor.{setting}", name=route.model or route.task)
    try:
        answer = await services.agents.probe(route, payer)
    except ModelError as error:
        cause = Text(f"doctor.model_{error.kind}", setting=setting)
        return [(False, Text("doctor.model", what=what, result=cause))]
    except UserError as error:
        return [(False, Text("doctor.model", what=what, result=error.text))]
    result = Text("doctor.model_works") if route.model else answer.model
    return [(True, Text("doctor.model", what=what, result=result))]


async def _embedding(services: Services) -> Findings:
    if not services.settings.memory.vectors:
        return []
    if embeddings := await services.host.embed(["OK"]):
        return [(True, Text("doctor.embedding", model=embeddings.model))]
    return [(None, Text("doctor.no_embedding"))]


async def _owners_files(services: Services) -> Findings:
    _, templates = await asyncio.to_thread(TemplateFiles(services.data_dir).all)
    problems = [*services.extension_problems, *await services.agents.problems(), *templates]
    return [(False, problem) for problem in problems]


async def _database(services: Services) -> Findings:
    if not await services.db.is_sound():
        return [(False, Text("storage.damaged", file=services.db.path.name))]
    async with services.db.transaction():  # It fails if the file is locked or read-only.
        size = services.db.path.stat().st_size / 2**20
    return [(True, Text("doctor.database", size=f"{size:.1f}"))]


def _files(services: Services) -> Findings:
    findings: list[tuple[bool, Text]] = []
    folder = services.data_dir / "imports"
    try:
        folder.mkdir(exist_ok=True)
        findings.append((True, Text("doctor.imports", count=len(list(folder.iterdir())))))
    except OSError:
        findings.append((False, Text("doctor.no_imports")))
    if (free := shutil.disk_usage(services.data_dir).free // 2**20) < MIN_FREE_MB:
        findings.append((False, Text("doctor.disk", free=free)))
    try:
        findings += [(False, problem) for problem in read_settings(CONFIG_FILE)[1]]
    except UserError as error:
        findings.append((False, error.text))
    return findings


COMMANDS = (Command("doctor", ("体检", "诊断"), Rank.OPERATOR, doctor, "doctor.about"),)
