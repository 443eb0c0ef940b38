"""Check all that a scene depends on, and say how to mend what is wrong."""

import asyncio
import json
import shutil
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...db.database import DatabaseReader
from ...db.upkeep import Upkeep
from ...errors import UserError
from ...library.template_files import TemplateFiles
from ...messages import Text
from ...scene.actions.rights import Right
from ...scene.agents import Payer
from ...scene.agents.agents import Agents
from ...scene.agents.calls import ModelRoute
from ...scene.agents.embedding import EmbeddingCalls
from ...scene.agents.extensions import Extensions
from ...scene.agents.notices import with_detail
from ...scene.agents.prices import Pricing
from ...scene.outbox import Answer, Outbox, notice_of
from ...scene.ports import ChatPort, Completion, ModelError, ToolPort
from ...scene.story.scenes import Scene, scenes_mentioning
from ...scene.turn.run import TurnRunner
from ...settings import CONFIG_FILE, Settings, problems_in
from ...unicode import folded
from ..command import CommandRequest, UnusableWords, command

MIN_FREE_MB = 100
SILENT_SECONDS = 15
RESET_WORDS = ("reset", "重置")
_MENDED_IN_SETTINGS = ("task", "refused", "key", "network")  # An endpoint's are not MaiBot's.

# True is sound, False needs mending, and None is a remark.
Findings = Sequence[tuple[bool | None, Text]]
_MARKS = {True: "doctor.sound", False: "doctor.unsound", None: "doctor.remark"}


@dataclass(frozen=True)
class DoctorCommands:
    """`doctor` and `backup`."""

    data_dir: Path
    db: DatabaseReader
    upkeep: Upkeep
    check_database: Callable[[], Awaitable[int]]
    agents: Agents
    chat_port: ChatPort
    embedding: EmbeddingCalls
    tools: ToolPort
    extensions: Extensions
    templates: TemplateFiles
    outbox: Outbox
    runner: TurnRunner
    pricing: Pricing

    @command("doctor", "体检 诊断", Right.INSPECT, "doctor.about")
    async def doctor(self, request: CommandRequest) -> Answer:
        if folded(request.args) in RESET_WORDS:
            await self.agents.adapter.forget()
            return Text("doctor.reset")
        if request.args:
            raise UnusableWords
        self.outbox.say_later(request.chat, self._report(request))
        return None

    @command("backup", "备份", Right.INSPECT, "backup.about")
    async def backup(self, request: CommandRequest) -> None:
        async def made() -> Answer:
            return Text("backup.made", file=(await self.upkeep.back_up_now()).name)

        self.outbox.say_later(request.chat, made())

    async def _report(self, request: CommandRequest) -> Answer:
        say, loop = self.outbox.say, asyncio.get_running_loop()
        notice = loop.call_later(SILENT_SECONDS, say, request.chat, Text("doctor.slow"))
        try:
            findings = await self._examine(request.settings, request.scene, request.actor.payer)
        finally:
            notice.cancel()
        healthy = all(sound is not False for sound, _ in findings)
        return [
            *(Text(_MARKS[sound], what=text) for sound, text in findings),
            Text("doctor.healthy" if healthy else "doctor.again"),
        ]

    async def _examine(self, settings: Settings, scene: Scene, payer: Payer) -> Findings:
        checks: list[Awaitable[Findings]] = [
            asyncio.to_thread(_version),
            self._models(settings, scene, payer),
            self._embedding(settings, payer),
            self._database(),
            self._backups(),
            self._missing_templates(),
            asyncio.to_thread(_files, self.data_dir, settings),
            self._prices(),
            self._owners_files(),
            self.tools.check(),
            self.chat_port.check(),
        ]
        return await _all(checks)

    async def _models(self, settings: Settings, scene: Scene, payer: Payer) -> Findings:
        """A story's model is sent the form of this chat's next turn, and the other a summary's."""
        models = settings.models
        routes = {ModelRoute(models.story_task, ""): "story_task"}
        routes.setdefault(ModelRoute(models.story_task, models.fallback), "fallback")
        for name in models.choices:
            routes.setdefault(ModelRoute(models.story_task, name), "choices")
        findings: list[tuple[bool | None, Text]] = []
        story = partial(self.agents.probe, "narrator")
        try:
            turn = await self.runner.rehearse(scene, payer)
            story = partial(story, messages=turn.prompt.messages, params=turn.params)
        except UserError as error:
            findings.append((False, error.text))
        side = partial(self.agents.probe, "summariser")
        side_route = ModelRoute(models.side_task, "")
        findings += await _all(self._model(*pair, payer, story) for pair in routes.items())
        if side_route not in routes:  # Afterwards, so that it finds what the story's model taught.
            findings += await _survived(self._model(side_route, "side_task", payer, side))
        if any(text.key == "adapting.learnt" for _, text in findings):
            findings.append((None, Text("doctor.how_to_reset")))
        return findings

    async def _model(
        self,
        route: ModelRoute,
        setting: str,
        payer: Payer,
        probe: Callable[[ModelRoute, Payer], Awaitable[Completion]],
    ) -> Findings:
        what = Text(f"doctor.{setting}", name=route.model or route.task)
        result: Text | str
        try:
            answer = await probe(route, payer)
            sound, result = True, Text("doctor.model_works") if route.model else answer.model
        except ModelError as error:
            is_own = error.kind in _MENDED_IN_SETTINGS and self.agents.adapter.is_direct(route)
            step = Text(f"doctor.{'endpoint' if is_own else 'model'}_{error.kind}")
            sound, result = False, with_detail(step, error, payer)
        except UserError as error:
            sound, result = False, error.text
        found = (sound, Text("doctor.model", what=what, result=result))
        needs = (await self.agents.adapter.lesson(route)).described()
        return [found, (None, Text("adapting.learnt", needs=needs))] if needs else [found]

    async def _embedding(self, settings: Settings, payer: Payer) -> Findings:
        if not settings.memory.vectors:
            return []
        if embeddings := await self.embedding.probe(payer):
            return [(True, Text("doctor.embedding", model=embeddings.model))]
        return [(None, Text("doctor.no_embedding"))]

    async def _prices(self) -> Findings:
        return [(False, hint) for hint in self.pricing.unmatched()]

    async def _owners_files(self) -> Findings:
        _, templates = await asyncio.to_thread(self.templates.all)
        problems = [*self.extensions.problems, *await self.agents.problems(), *templates]
        return [(False, problem) for problem in problems]

    async def _missing_templates(self) -> Findings:
        present, _ = await asyncio.to_thread(self.templates.all)
        needed = {s.choices.template for s in await scenes_mentioning(self.db, '"template"')}
        missing = sorted(needed - {"", *present})
        return [(False, Text("doctor.no_template", name=name)) for name in missing]

    async def _backups(self) -> Findings:
        age = await asyncio.to_thread(self.upkeep.age_of_newest)
        if age is None:
            found = Text("doctor.no_backup")
        elif age.days:
            found = Text("doctor.backup_days", days=age.days)
        elif hours := age.seconds // 3600:
            found = Text("doctor.backup_hours", hours=hours)
        else:
            found = Text("doctor.backup_fresh")
        if problem := self.upkeep.problem:
            return [(None, found), (False, Text("doctor.backup_failed", cause=problem))]
        return [(None if age is None else True, found)]

    async def _database(self) -> Findings:
        size = await self.check_database() / 2**20
        return [(True, Text("doctor.database", size=f"{size:.1f}"))]


async def _all(checks: Iterable[Awaitable[Findings]]) -> Findings:
    return [found for part in await asyncio.gather(*map(_survived, checks)) for found in part]


async def _survived(check: Awaitable[Findings]) -> Findings:
    """A check that breaks is itself a finding, and the others go on."""
    try:
        return await check
    except Exception as error:
        return [(False, notice_of(error))]


def _version() -> Findings:
    manifest = json.loads(CONFIG_FILE.with_name("_manifest.json").read_bytes())
    return [(None, Text("doctor.version", version=manifest["version"]))]


def _files(data_dir: Path, settings: Settings) -> Findings:
    findings: list[tuple[bool, Text]] = []
    folder = data_dir / "imports"
    try:
        folder.mkdir(exist_ok=True)
        findings.append((True, Text("doctor.imports", count=len(list(folder.iterdir())))))
    except OSError:
        findings.append((False, Text("doctor.no_imports")))
    if (free := shutil.disk_usage(data_dir).free // 2**20) < MIN_FREE_MB:
        findings.append((False, Text("doctor.disk", free=free)))
    return findings + [(False, problem) for problem in problems_in(CONFIG_FILE, settings)]
