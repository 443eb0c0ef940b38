"""Move a tuning from one version of a preset to another. It is moved, so no stale copy returns."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from ...library.library import Library, LibraryItem
from ...preset_manager.compiled import CompiledPreset
from ...preset_manager.selection import EntrySelection
from ...preset_manager.updates import carried_over, successors
from .choices import PresetTuning, SceneChoices


@dataclass(frozen=True)
class VersionStep:
    """From one version of a preset to another, be that the same item or not."""

    old: LibraryItem
    new: LibraryItem
    before: CompiledPreset
    after: CompiledPreset
    renamed: Mapping[str, str]

    @classmethod
    async def between(cls, library: Library, old: LibraryItem, new: LibraryItem) -> Self:
        before, after = await library.preset(old), await library.preset(new)
        renamed = await asyncio.to_thread(successors, before.preset, after.preset)
        return cls(old, new, before, after, renamed)

    def applied_to(self, choices: SceneChoices) -> SceneChoices:
        """What is set in the new one already stands. What that overrules stays with the old one."""
        if choices.preset == self.old.id:
            choices = replace(choices, preset=self.new.id)
        presets = dict(choices.presets)
        if (tuning := presets.pop(self.old.id, None)) is None:
            return choices
        selection = carried_over(tuning.selection, self.before, self.after, self.renamed)
        own = presets.get(self.new.id, PresetTuning())
        merged = replace(
            tuning,
            selection=self._under(selection, own.selection),
            layout=own.layout or tuning.layout,
        )
        presets[self.new.id] = merged
        if own != PresetTuning() and (left := self._left(tuning, merged)) != PresetTuning():
            presets[self.old.id] = left
        return replace(choices, presets=presets)

    def _under(self, carried: EntrySelection, own: EntrySelection) -> EntrySelection:
        if own.style in self.after.preset.entries and own.style not in (None, carried.style):
            carried = carried.with_style(self.after, str(own.style))
        order = own if own.move_changing or own.keep_order else carried
        return replace(
            carried,
            switches=tuple(dict(carried.switches + own.switches).items()),
            edits=tuple(dict(carried.edits + own.edits).items()),
            move_changing=order.move_changing,
            keep_order=order.keep_order,
        )

    def _left(self, tuning: PresetTuning, merged: PresetTuning) -> PresetTuning:
        was, now = tuning.selection, merged.selection
        keys = {**self.renamed, **{after: before for before, after in self.renamed.items()}}
        left = EntrySelection(
            style=None
            if not was.style or keys.get(was.style, was.style) == now.style
            else was.style,
            switches=tuple(
                s for s in was.switches if (keys.get(s[0], s[0]), s[1]) not in now.switches
            ),
            edits=tuple(e for e in was.edits if (keys.get(e[0], e[0]), e[1]) not in now.edits),
            move_changing=was.move_changing and not now.move_changing,
            keep_order=was.keep_order and not now.keep_order,
        )
        return PresetTuning(left, None if tuning.layout == merged.layout else tuning.layout)
