"""`preset update` and `preset rollback`."""

from collections.abc import Sequence
from dataclasses import dataclass

from ....db import library, preset_moves
from ....db.database import DatabaseReader
from ....db.preset_moves import TuningHolder
from ....errors import UserError
from ....library.library import LibraryItem
from ....library.lineage import newer_version, predecessor
from ....messages import Text
from ....preset_manager.labels import brief
from ....scene.actions.library import LibraryActions
from ....scene.actions.rights import Right
from ....scene.actions.updates import UpdateOutcome
from ....scene.outbox import Answer
from ....scene.story.assets import AssetLoader
from ....scene.story.scenes import Scene
from ....scene.story.update_report import UpdateReport
from ....unicode import folded
from ...command import CommandRequest, command
from ...words import CONFIRM_WORDS, split_last
from .choosing import browsed, newest, pick_preset


@dataclass(frozen=True)
class UpdateCommands:
    """Take an import as a preset's next version, and take that back."""

    db: DatabaseReader
    assets: AssetLoader
    stock: LibraryActions

    @command("preset update", "更新", Right.STOCK, "presets.about_update")
    async def accept_update(self, request: CommandRequest) -> Answer:
        rest, last = split_last(request.args)
        is_sure = bool(rest) and folded(last) in CONFIRM_WORDS
        new = newest(await self.assets.presets())
        if request.args:
            new = await pick_preset(self.assets, request, rest if is_sure else request.args)
        old = await predecessor(self.db, new, request.scene.choices.preset, in_any_order=is_sure)
        if not old and (newer := await newer_version(self.db, new)):
            raise UserError("updates.is_older", name=new.name, newer=brief(newer.name))
        if not old:
            raise UserError("presets.no_update")
        outcome = await self.stock.update_preset(request.sender, old.item, new)
        request.session.kind, request.session.preset = "", new.id
        return [
            Text(
                "updates.updated", old=brief(old.item.name), new=brief(new.name), n=outcome.playing
            ),
            *await outcome_lines(outcome, request.scene),
            Text("updates.way_back", name=new.name),
        ]

    @command("preset rollback", "回退 撤销", Right.STOCK, "updates.about_rollback")
    async def roll_back(self, request: CommandRequest) -> Answer:
        item = await self._updated(request)
        outcomes = await self.stock.take_back(request.sender, item)
        here = TuningHolder(request.scene.id)
        shown = max(outcomes, key=lambda outcome: here in outcome.reached)
        back = shown.step.new
        request.session.kind, request.session.preset = "", back.id
        key = "updates.restored" if back.id == item.id else "updates.moved_back"
        names = [brief(outcome.step.new.name) for outcome in outcomes]
        lines = [Text(key, names=names, n=sum(outcome.playing for outcome in outcomes))]
        choices = shown.reached.get(here, request.scene.choices)
        report = await UpdateReport.of(shown.step, choices, hides_adult=request.scene.hides_adult)
        idle = [c for c in report.clashes if c.is_gone and "edit" in c.stakes(report.selection)]
        lines += [Text("updates.idle", n=len(idle))] if idle else []
        again = "updates.import_again" if back.id == item.id else "updates.update_again"
        return [*lines, *report.left_behind(), Text(again, name=item.name)]

    async def _updated(self, request: CommandRequest) -> LibraryItem:
        """The named preset, else the one just imported or listed, else the chat's."""
        if request.args:
            return await pick_preset(self.assets, request, request.args)
        item = (await browsed(self.assets, request)).item
        if await preset_moves.origins(self.db, item) or await library.history(self.db, item):
            return item
        return await self.assets.preset(request.scene.choices.preset)


async def outcome_lines(outcome: UpdateOutcome, scene: Scene) -> Sequence[Text]:
    """What the author changed, what that meets here, and how many others it meets."""
    here = TuningHolder(scene.id)
    choices = outcome.reached.get(here, scene.choices)
    report = await UpdateReport.of(outcome.step, choices, hides_adult=scene.hides_adult)
    others = sum(report.meets(own) for holder, own in outcome.reached.items() if holder != here)
    return [*report.summary(), *([Text("updates.elsewhere", n=others)] if others else [])]
