"""Bring tunings to another version of their preset: one scene's, or everybody's."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ...db import chats, preset_moves, tuned_presets
from ...db.database import Transaction
from ...db.preset_moves import TuningHolder
from ...library.library import BUNDLED, Library
from ...library.lineage import relatives
from ...tavern.preset import PresetEntry
from ..story.carrying import VersionStep
from ..story.choices import CHOICES_JSON, PresetTuning, SceneChoices
from ..story.preset_view import PresetView
from ..story.scenes import scene_by_id, scenes_mentioning
from ..story.update_report import UpdateReport
from .actor import Actor
from .rights import Right


@dataclass(frozen=True)
class UpdateOutcome:
    """Whom a step between versions reached, with the choices that they now have."""

    step: VersionStep
    reached: dict[TuningHolder, SceneChoices] = field(default_factory=dict)

    @property
    def playing(self) -> int:
        scenes = (choices for holder, choices in self.reached.items() if holder.scene_id)
        return sum(choices.preset == self.step.new.id for choices in scenes)


async def holders(tx: Transaction, preset_id: int) -> dict[TuningHolder, SceneChoices]:
    """Among them are all that play that preset or have tuned it."""
    scenes = await scenes_mentioning(tx, str(preset_id))
    found = {TuningHolder(scene.id): scene.choices for scene in scenes}
    for row in await tuned_presets.rows(tx):
        found[TuningHolder(tuned_id=row["id"])] = CHOICES_JSON.validate_json(row["choices"])
    return found


async def carry(
    tx: Transaction, step: VersionStep, among: Mapping[TuningHolder, SceneChoices]
) -> UpdateOutcome:
    """Move those that play the old version or have tuned it."""
    outcome = UpdateOutcome(step)
    for holder, choices in among.items():
        if step.old.id not in (choices.preset, *choices.presets):
            continue
        choices = outcome.reached[holder] = step.applied_to(choices)
        if holder.scene_id:
            await chats.set_choices(tx, holder.scene_id, choices.as_stored())
        elif holder.tuned_id:
            await tuned_presets.set_choices(tx, holder.tuned_id, choices.as_stored())
    return outcome


async def follow(actor: Actor, view: PresetView, style: PresetEntry | None) -> UpdateReport | None:
    """Before a scene takes up a preset: bring along its tuning of another version, if any."""
    opened, choices, new = actor.require(Right.SET_UP), actor.scene.choices, view.item
    if new.id in (BUNDLED, choices.preset):
        return None
    tuned = {key for key, tuning in choices.presets.items() if tuning != PresetTuning()}
    # A tuning that lay idle is worth less than what the scene has set up in this one.
    sources = {choices.preset, *(() if new.id in tuned else tuned)} - {BUNDLED}
    if not sources or not (kin := await relatives(opened.db, new, sources)):
        return None
    old = max(kin, key=lambda r: (r.item.id == choices.preset, r.share, r.item.id)).item
    step = await VersionStep.between(Library(opened.db), old, new)
    async with opened.transaction() as tx:
        holder, stored = TuningHolder(actor.scene.id), await scene_by_id(tx, actor.scene.id)
        choices = (await carry(tx, step, {holder: stored.choices})).reached.get(holder, choices)
        if not await preset_moves.cancel(tx, holder, new, old):  # Going back is no update.
            await preset_moves.note(tx, holder, old, new)
    report = await UpdateReport.of(step, choices, hides_adult=actor.scene.hides_adult)
    if style:  # It is about to be chosen, so the former one is no loss.
        return replace(report, selection=replace(report.selection, style=None))
    return report


async def put_back(actor: Actor, view: PresetView, key: str, entry: PresetEntry, text: str) -> None:
    """The idle edit under `key` has become part of `text`, which the entry now sends."""

    def change(choices: SceneChoices) -> SceneChoices:
        tuning = choices.tuning(view.item.id)
        selection = tuning.selection.with_edit(key, None).with_edit(entry.identifier, text)
        if entry.identifier not in view.switched_on:
            selection = selection.with_switch(view.compiled, entry.identifier, True)
        return choices.with_tuning(view.item.id, replace(tuning, selection=selection))

    await actor.require(Right.WRITE_PRESET).choose(change)
