"""What a scene has chosen. It is stored as JSON: add fields with defaults, never rename one."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from ...library.library import BUNDLED
from ...preset_manager.selection import EntrySelection, Layout

PointOfView = Literal["first", "second", "third"]


class PresetTuning(BaseModel):
    model_config = ConfigDict(frozen=True)

    selection: EntrySelection = (
        EntrySelection()
    )  # Its `hide_adult` is not read: see `SceneChoices.adult`.
    layout: Layout | None = None  # None follows the setting.


class SceneChoices(BaseModel):
    """Library files are named by item id. One that was deleted since counts as not chosen."""

    model_config = ConfigDict(frozen=True)

    preset: int = BUNDLED
    presets: dict[int, PresetTuning] = {}
    adult: bool = False  # An operator has allowed adult entries in this group.
    card: int | None = None
    lorebooks: tuple[int, ...] = ()
    lore_switches: dict[str, bool] = {}
    note: str = ""
    length: int | None = None  # None is the chat's default; 0 leaves it to the preset.
    pov: PointOfView | None = None
    model: str = ""
    schedule: bool = False
    template: str = ""  # The preprocessing template; empty for none.
    auto_preprocess: bool = True

    def as_stored(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def of(self, preset: int) -> PresetTuning:
        return self.presets.get(preset, PresetTuning())

    def but(self, **changes: object) -> Self:
        return self.model_validate({**dict(self), **changes})

    def with_lorebook(self, book: int, on: bool) -> Self:
        others = [other for other in self.lorebooks if other != book]
        return self.but(lorebooks=[*others, book] if on else others)

    def with_preset_choices(self, preset: int, **changes: object) -> Self:
        changed = PresetTuning.model_validate({**dict(self.of(preset)), **changes})
        return self.but(presets={**self.presets, preset: changed})
