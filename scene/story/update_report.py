"""Say what differs between two versions of a preset, and where that meets one scene's tuning."""

import asyncio
from dataclasses import dataclass, replace
from typing import Self

from ...messages import Text
from ...preset_manager.differences import (
    EntryDifference,
    changed_params,
    changed_scripts,
    entry_differences,
)
from ...preset_manager.labels import brief
from ...preset_manager.selection import EntrySelection
from .carrying import VersionStep
from .choices import PresetTuning, SceneChoices
from .preset_view import PresetView

NAMES_SHOWN = 2
CLASHES_SHOWN = 3
NAME_COLUMNS = 20
_HEADINGS = ("added", "removed", "rewritten", "on", "off")


@dataclass(frozen=True)
class UpdateReport:
    """A step between versions, as it concerns one scene that has taken it."""

    step: VersionStep
    differences: list[EntryDifference]
    selection: EntrySelection
    left: PresetTuning  # What stayed with the old version, because the new one had its own.
    hides_adult: bool

    @classmethod
    async def of(cls, step: VersionStep, choices: SceneChoices, *, hides_adult: bool) -> Self:
        found = await asyncio.to_thread(entry_differences, step.before.preset, step.after.preset)
        left = PresetTuning() if step.old.id == step.new.id else choices.tuning(step.old.id)
        return cls(step, found, choices.tuning(step.new.id).selection, left, hides_adult)

    @property
    def clashes(self) -> list[EntryDifference]:
        """Edits first, then the style: those are what people miss."""
        met = [each for each in self.differences if each.stakes(self.selection)]
        return sorted(met, key=lambda each: each.stakes(self.selection)[0])

    def meets(self, choices: SceneChoices) -> bool:
        """Whether somebody else who took the step has anything to look at."""
        selection = choices.tuning(self.step.new.id).selection
        has_left = self.step.old.id != self.step.new.id and self.step.old.id in choices.presets
        return has_left or any(each.stakes(selection) for each in self.differences)

    def hides(self, found: EntryDifference) -> bool:
        was_adult = found.before is not None and found.before.identifier in self.step.before.adult
        return self.hides_adult and (was_adult or found.entry.identifier in self.step.after.adult)

    def name_of(self, found: EntryDifference) -> Text:
        if self.hides(found):
            return Text("updates.adult")
        return Text("preset.quoted", name=brief(found.entry.name, NAME_COLUMNS))

    def line(self, found: EntryDifference) -> Text:
        was = brief(found.before.name, NAME_COLUMNS) if found.before else ""
        what = [Text(f"updates.was_{each}", name=was) for each in found.alterations]
        fate = "gone" if found.is_gone else "kept"
        own = [Text(f"updates.{stake}_{fate}") for stake in found.stakes(self.selection)]
        if self.hides(found):
            what = [Text("updates.was_removed" if found.is_gone else "updates.was_rewritten")]
        key = "updates.clash" if own else "updates.line"
        return Text(key, name=self.name_of(found), what=what, own=own)

    def summary(self) -> list[Text]:
        """A few lines. `preset diff` lists all."""
        lines = []
        for heading in _HEADINGS:
            found = [each for each in self.differences if heading in each.alterations]
            if names := [self.name_of(each) for each in found]:
                lines.append(Text(f"updates.{heading}", names=_some(names)))
        if rest := sum(not {*each.alterations} & {*_HEADINGS} for each in self.differences):
            lines.append(Text("updates.rearranged", n=rest))
        lines += self.other_changes(NAMES_SHOWN)
        clashes = self.clashes
        lines += map(self.line, clashes[:CLASHES_SHOWN])
        if clashes[CLASHES_SHOWN:]:
            lines.append(Text("updates.more_clashes", n=len(clashes) - CLASHES_SHOWN))
        lines += self.left_behind(NAMES_SHOWN)
        return [*lines, Text("updates.see_all")] if lines else []

    def after_use(self) -> list[Text]:
        """For a scene that came by `use`, and can go back in the same way."""
        old = self.step.old.name
        return [
            Text("updates.followed", old=brief(old)),
            *self.summary(),
            Text("updates.use_old", old=old),
        ]

    def applied_to(self, view: PresetView) -> PresetView:
        """A view of the new version that was made before the step, brought up to date."""
        return replace(view, selection=replace(self.selection, hide_adult=self.hides_adult))

    def other_changes(self, shown: int | None = None) -> list[Text]:
        old, new = self.step.before.preset, self.step.after.preset
        params = [
            Text("updates.param", name=Text(f"updates.{key}"), old=_value(was), new=_value(now))
            for key, was, now in changed_params(old, new)
        ]
        scripts = [Text("preset.quoted", name=brief(name)) for name in changed_scripts(old, new)]
        lines = [Text("updates.params", names=_some(params, shown))] if params else []
        lines += [Text("updates.scripts", names=_some(scripts, shown))] if scripts else []
        return lines + [Text("updates.formats")] * (old.formats != new.formats)

    def left_behind(self, shown: int | None = None) -> list[Text]:
        own, entries = self.left.selection, self.step.before.preset.entries
        keys = dict.fromkeys((*dict(own.edits), own.style, *dict(own.switches)))
        found = [EntryDifference(entries[k], entries[k], ()) for k in keys if k and k in entries]
        names = [self.name_of(each) for each in found]
        if self.left.layout or own.keep_order or own.move_changing:
            names.append(Text("updates.layout"))
        said = Text("updates.left", names=_some(names, shown), old=brief(self.step.old.name))
        return [said] if names else []


def _some(names: list[Text], shown: int | None = NAMES_SHOWN) -> object:
    if shown is None or len(names) <= shown:
        return names
    return Text("updates.and_more", names=names[:shown], rest=len(names) - shown)


def _value(value: object) -> object:
    return Text("updates.unset") if value is None else f"{value:.10g}"
