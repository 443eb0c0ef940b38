"""A preset as one scene has tuned it."""

from dataclasses import dataclass
from functools import cached_property

from ...db.library import LibraryItem
from ...preset_manager.compiled import CompiledPreset
from ...preset_manager.labels import brief
from ...preset_manager.selection import EntrySelection, Layout, listed_styles, styles_on, switched
from ...tavern.preset import BUILT_IN, PresetEntry
from ...tavern.secrets import embedded_json


@dataclass(frozen=True)
class PresetView:
    """A preset with one scene's style, switches and edits, whether or not that scene plays it."""

    item: LibraryItem
    compiled: CompiledPreset
    selection: EntrySelection
    layout: Layout
    is_active: bool

    @property
    def name(self) -> str:
        return brief(self.item.name)

    @property
    def styles(self) -> tuple[PresetEntry, ...]:
        return listed_styles(self.compiled, hide_adult=self.selection.hide_adult)

    @property
    def styles_on(self) -> tuple[PresetEntry, ...]:
        return styles_on(self.compiled, self.selection, self.layout)

    @property
    def names_on(self) -> list[str]:
        return [self.compiled.name_of(style) for style in self.styles_on]

    @property
    def suggestion(self) -> int:
        """The number to show in an example: that of the first style that is not on."""
        on = {style.identifier for style in self.styles_on}
        return next((n for n, style in enumerate(self.styles, 1) if style.identifier not in on), 1)

    @cached_property
    def switched_on(self) -> set[str]:
        entries = switched(self.compiled, self.selection, self.layout)
        return {entry.identifier for entry in entries if entry.enabled}

    @cached_property
    def offered(self) -> dict[str, PresetEntry]:
        """The entries that one may read, switch and edit, by identifier."""
        return {key: e for key, e in self.compiled.preset.entries.items() if self._is_offered(e)}

    @property
    def own_style(self) -> PresetEntry | None:
        """The entry that stands in place of the author's styles."""
        return self.compiled.preset.entries.get(self.compiled.own_style)

    def hides(self, entry: PresetEntry) -> bool:
        return self.selection.hide_adult and entry.identifier in self.compiled.adult

    def text_of(self, entry: PresetEntry) -> str:
        return dict(self.selection.edits).get(entry.identifier, entry.content)

    def _is_offered(self, entry: PresetEntry) -> bool:
        if self.hides(entry):
            return False
        if (key := entry.identifier) in BUILT_IN - {"main"}:
            return not entry.marker and bool(entry.content.strip())
        is_settings = key not in self.compiled.preset.order and embedded_json(entry.content)
        return not is_settings and key not in self.compiled.dividers
