"""What a scene has chosen. It is stored as JSON: add fields with defaults, never rename one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from pydantic import ConfigDict, TypeAdapter, with_config

from ...library.library import BUNDLED
from ...preset_manager.selection import EntrySelection, Layout, OwnStyle

PointOfView = Literal["first", "second", "third"]


@dataclass(frozen=True)
class PresetTuning:
    """What makes a preset one's own: its style, switches, edits and layout."""

    selection: EntrySelection = field(default_factory=EntrySelection)
    layout: Layout | None = None  # None follows the setting.


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class SceneChoices:
    """A scene's files, by item id, and its options. A deleted file counts as not chosen."""

    preset: int = BUNDLED
    presets: Mapping[int, PresetTuning] = field(default_factory=dict)
    tuned: int | None = None  # The saved tuning that it uses, and follows when that is saved again.
    by_default: bool = False  # It was given that one as the default, and did not choose it.
    own_style: OwnStyle | None = None  # In place of the styles of whatever preset it has.
    banned_words: tuple[str, ...] = ()
    script_switches: Mapping[str, bool] = field(default_factory=dict)  # Of regex scripts.
    adult: bool = False  # An operator has allowed adult entries in this group.
    cards: tuple[int, ...] = ()
    lorebooks: tuple[int, ...] = ()
    lore_switches: Mapping[str, bool] = field(default_factory=dict)
    note: str = ""
    length: int | None = None  # None is the chat's default; 0 leaves it to the preset.
    pov: PointOfView | None = None
    model: str = ""
    temperature: float | None = None  # None is the preset's.
    schedule: bool = False
    template: str = ""  # The preprocessing template; empty for none.
    auto_preprocess: bool = True

    def as_stored(self) -> str:
        return CHOICES_JSON.dump_json(self, exclude_defaults=True).decode()

    def tuning(self, preset: int) -> PresetTuning:
        return self.presets.get(preset, PresetTuning())

    def with_tuning(self, preset: int, tuning: PresetTuning) -> Self:
        return replace(self, presets={**self.presets, preset: tuning})


CHOICES_JSON = TypeAdapter(SceneChoices)
