"""Check all that a scene depends on, and say how to mend what is wrong."""

import asyncio
import shutil

from ..errors import UserError
from ..messages import Text
from ..scene.ports import ModelError
from ..scene.services import Services
from ..settings import CONFIG_FILE, read_settings
from .command import Answer, Command, Rank
from .request import Request

MIN_FREE_MB = 100
PROBE_SECONDS = 60

Findings = list[tuple[bool, Text]]


async def doctor(request: Request) -> Answer:
    request.services.spawn(_examine(request))  # It calls models and starts servers.
    return None


async def _examine(request: Request) -> None:
    services, models = request.services, request.services.settings.models
    parts = await asyncio.gather(
        _model(services, models.story_task, "story_task"),
        _model(services, models.side_task, "side_task"),
        _database(services),
        asyncio.to_thread(_files, services),
        services.tools.check(),
        services.host.check(),
    )
    findings = [finding for part in parts for finding in part]
    findings += [(False, problem) for problem in await services.agents.problems()]
    lines = [
        Text("doctor.sound" if sound else "doctor.unsound", what=text) for sound, text in findings
    ]
    healthy = all(sound for sound, _ in findings)
    services.outbox.say(
        request.chat, [*lines, Text("doctor.healthy" if healthy else "doctor.again")]
    )


async def _model(services: Services, task: str, setting: str) -> Findings:
    try:
        answer = await services.host.generate(
            [{"role": "user", "content": "Reply with OK."}],
            task=task,
            model="",
            params={"max_tokens": services.settings.prompt.reply_floor},
            timeout=PROBE_SECONDS,
        )
    except ModelError as error:
        cause = Text(f"doctor.model_{error.kind}", setting=setting)
        return [(False, Text("doctor.model_fails", task=task, cause=cause))]
    return [(True, Text("doctor.model", task=task, model=answer.model))]


async def _database(services: Services) -> Findings:
    try:
        if not await services.db.is_sound():
            return [(False, Text("storage.damaged", file=services.db.path.name))]
        async with services.db.transaction():
            size = services.db.path.stat().st_size / 2**20
    except UserError as error:
        return [(False, error.text)]
    return [(True, Text("doctor.database", size=f"{size:.1f}"))]


def _files(services: Services) -> Findings:
    findings: Findings = []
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
