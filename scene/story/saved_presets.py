"""Tuned presets that are kept under a name, and the one that scenes start with."""

from dataclasses import dataclass, replace

from ...db import tuned_presets
from ...db.database import DatabaseReader
from .choices import CHOICES_JSON, SceneChoices
from .merging import merged


@dataclass(frozen=True)
class SavedPreset:
    """A tuned preset in the library. A scene that uses it holds a copy."""

    id: int
    name: str
    choices: SceneChoices
    is_default: bool = False

    def as_default(self, *, in_group: bool) -> SceneChoices:
        """What a scene is given unasked: a group has its own length."""
        return replace(self.choices, length=None) if in_group else self.choices


async def saved_presets(db: DatabaseReader) -> list[SavedPreset]:
    return [
        SavedPreset(key, name, CHOICES_JSON.validate_json(choices), bool(is_default))
        for key, name, choices, is_default in await tuned_presets.rows(db)
    ]


async def default_preset(db: DatabaseReader) -> SavedPreset | None:
    return next((saved for saved in await saved_presets(db) if saved.is_default), None)


async def followed(db: DatabaseReader, choices: SceneChoices) -> SavedPreset | None:
    return next((saved for saved in await saved_presets(db) if saved.id == choices.tuned), None)


def on_default(own: SceneChoices, default: SavedPreset | None, *, in_group: bool) -> SceneChoices:
    if default is None:
        return own
    started = merged(SceneChoices(), default.as_default(in_group=in_group), own)
    return replace(started, tuned=default.id, by_default=True)


def released(own: SceneChoices, saved: SavedPreset | None, *, in_group: bool) -> SceneChoices:
    """It follows no longer. What it chose stays as a copy; what it was only given goes."""
    if saved and own.by_default:
        own = merged(saved.as_default(in_group=in_group), SceneChoices(), own)
    return replace(own, tuned=None, by_default=False)
