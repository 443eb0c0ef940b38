"""Keep a tuned preset under a name, use it, and make it the default.

Like a preset's update, these change other scenes without their locks, in one transaction.
"""

from collections.abc import Collection
from dataclasses import replace

from ...db import chats, library, preset_moves, tuned_presets
from ...db.database import DatabaseReader, Transaction
from ...db.preset_moves import TuningHolder
from ...library.library import BUNDLED, Library, LibraryItem
from ...library.lineage import relatives
from ..story.carrying import VersionStep
from ..story.choices import SceneChoices
from ..story.merging import is_untouched, merged, tuned_part
from ..story.preset_view import PresetView
from ..story.saved_presets import (
    SavedPreset,
    default_preset,
    followed,
    on_default,
    released,
    saved_presets,
)
from ..story.scenes import Scene, all_scenes, scene_by_id, scenes_mentioning
from .actor import Actor
from .rights import Right
from .updates import carry


async def save_preset(actor: Actor, view: PresetView, name: str) -> tuple[SavedPreset, int]:
    """`view` is the scene's own preset. Also returns how many other scenes follow the saved one."""
    opened = actor.require(Right.STOCK)
    async with opened.transaction() as tx:
        own = (await scene_by_id(tx, actor.scene.id)).choices
        if actor.scene.choices.preset != view.item.id:  # A deleted preset, and its stand-in.
            own = replace(own, preset=view.item.id)
        part = tuned_part(own)
        old = next((saved for saved in await saved_presets(tx) if saved.name == name), None)
        if old is None:
            saved = SavedPreset(await tuned_presets.put(tx, name, part.as_stored()), name, part)
        else:
            old = await _brought_to(tx, old, view.item, actor.scene)
            if own.by_default and actor.scene.chat.is_group and own.length is None:
                part = replace(part, length=old.choices.length)  # The group was never given it.
            saved = replace(old, choices=part)
            await tuned_presets.set_choices(tx, saved.id, part.as_stored())
        others = [scene for scene in await followers(tx, saved) if scene.id != actor.scene.id]
        for scene in others:
            in_group = scene.chat.is_group and scene.choices.by_default
            base, new = (each.as_default(in_group=in_group) for each in (old or saved, saved))
            await _store(tx, scene, merged(base, new, scene.choices, view.compiled.siblings))
        own = replace(own, tuned=saved.id, by_default=own.by_default and own.tuned == saved.id)
        await chats.set_choices(tx, actor.scene.id, own.as_stored())
    opened.scene = replace(opened.scene, choices=own)
    return saved, len(others)


async def use_saved_preset(actor: Actor, saved: SavedPreset) -> None:
    opened, in_group = actor.require(Right.SET_UP), actor.scene.chat.is_group
    async with opened.transaction() as tx:  # Read in here, as a save may have come between.
        own = (await scene_by_id(tx, actor.scene.id)).choices
        new = next((each for each in await saved_presets(tx) if each.id == saved.id), saved).choices
        old = await followed(tx, own)
        given = old.choices if old else SceneChoices()
        # A length or point of view that the scene set itself stays, unless the saved one has one.
        length = None if own.length == given.length else own.length
        pov = None if own.pov == given.pov else own.pov
        keeps_length = new.length is None or (in_group and length is not None)
        own = replace(
            released(own, old, in_group=in_group).with_tuning(new.preset, new.tuning(new.preset)),
            preset=new.preset,
            own_style=new.own_style,
            length=length if keeps_length else new.length,
            pov=new.pov or pov,
            tuned=saved.id,
        )
        await chats.set_choices(tx, actor.scene.id, own.as_stored())
    opened.scene = replace(opened.scene, choices=own)


async def set_default_preset(actor: Actor, saved: SavedPreset | None) -> None:
    """None clears it. Every scene that has chosen nothing follows."""
    opened = actor.require(Right.STOCK)
    async with opened.transaction() as tx:
        await _set_default(tx, saved)
    await opened.choose(lambda choices: choices)  # This scene may be one of them.


async def delete_saved_presets(actor: Actor, doomed: Collection[SavedPreset]) -> None:
    """Scenes that chose one keep their copy of it."""
    opened = actor.require(Right.STOCK)
    async with opened.transaction() as tx:
        for saved in doomed:
            if saved.is_default:
                await _set_default(tx, None)
            for scene in await followers(tx, saved):
                await _store(tx, scene, replace(scene.choices, tuned=None, by_default=False))
            await tuned_presets.remove(tx, saved.id)
    await opened.choose(lambda choices: choices)


async def followers(db: DatabaseReader, saved: SavedPreset) -> list[Scene]:
    return [s for s in await scenes_mentioning(db, '"tuned"') if s.choices.tuned == saved.id]


async def _brought_to(
    tx: Transaction, saved: SavedPreset, new: LibraryItem, saver: Scene
) -> SavedPreset:
    """Saving on another version of its preset is an update, for it and for those who play it."""
    was = saved.choices.preset
    if was == new.id or not (kin := await relatives(tx, new, {was})):
        return saved
    old, its_own = kin[0].item, TuningHolder(tuned_id=saved.id)
    among = {
        TuningHolder(scene.id): scene.choices
        for scene in await followers(tx, saved)
        if scene.id != saver.id and scene.choices.preset == was
    }
    step = await VersionStep.between(Library(tx), old, new)
    reached = (await carry(tx, step, {**among, its_own: saved.choices})).reached
    for holder in reached:
        if not await preset_moves.cancel(tx, holder, new, old):  # Going back is no update.
            await preset_moves.note(tx, holder, old, new)
    return replace(saved, choices=reached[its_own])


async def _set_default(tx: Transaction, saved: SavedPreset | None) -> None:
    old = await default_preset(tx)
    existing = {item.id for item in await library.items(tx, "preset")}
    await tuned_presets.set_default(tx, saved.id if saved else None)
    for scene in await all_scenes(tx):
        own, in_group = scene.choices, scene.chat.is_group
        if old and own.by_default and is_untouched(own, old.choices):
            own = released(own, old, in_group=in_group)
        elif not _has_chosen(own, existing):
            own = replace(own, preset=BUNDLED) if saved else own
        else:  # If it has tuned the old default, it has made that its own.
            if not (saved and own.tuned == saved.id):
                await _store(tx, scene, replace(own, by_default=False))
            continue
        await _store(tx, scene, on_default(own, saved, in_group=in_group))


def _has_chosen(own: SceneChoices, existing: Collection[int]) -> bool:
    return bool(own.preset in existing or BUNDLED in own.presets or own.tuned or own.own_style)


async def _store(tx: Transaction, scene: Scene, choices: SceneChoices) -> None:
    if choices != scene.choices:
        await chats.set_choices(tx, scene.id, choices.as_stored())
