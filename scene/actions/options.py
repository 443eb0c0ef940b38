"""A scene's options, and its lore: each holds from the next turn, and the story goes on."""

from collections.abc import Sequence
from dataclasses import replace

from ...db import chats
from ...db.library import LibraryItem
from ...errors import UserError
from ...tavern.lore.book import LoreEntry
from ..story.choices import PointOfView, SceneChoices
from ..story.scenes import all_scenes
from .actor import Actor
from .rights import Right
from .sharing import bring_in

MIN_LENGTH, MAX_LENGTH = 20, 10_000
MAX_TEMPERATURE = 2


async def set_note(actor: Actor, text: str) -> None:
    opened, note = actor.require(Right.SET_UP), await actor.vetted(text)
    await opened.choose(lambda choices: replace(choices, note=note))


async def set_length(actor: Actor, length: int | None) -> None:
    """0 leaves it to the preset."""
    opened = actor.require(Right.SET_UP)
    if length is None or (length and not MIN_LENGTH <= length <= MAX_LENGTH):
        raise UserError("telling.bad_length", low=MIN_LENGTH, high=MAX_LENGTH)
    await opened.choose(lambda choices: replace(choices, length=length))


async def set_point_of_view(actor: Actor, pov: PointOfView | None) -> None:
    await actor.require(Right.SET_UP).choose(lambda choices: replace(choices, pov=pov))


async def set_temperature(actor: Actor, temperature: float | None) -> None:
    """None leaves it to the preset."""
    opened = actor.require(Right.SET_UP)
    highest = min(MAX_TEMPERATURE, actor.env.settings.prompt.temperature_cap)
    if temperature is not None and not 0 <= temperature <= highest:
        raise UserError(
            "telling.bad_temperature", high=f"{highest:g}", example=f"{min(highest, 0.8):g}"
        )
    await opened.choose(lambda choices: replace(choices, temperature=temperature))


async def set_schedule(actor: Actor, on: bool) -> None:
    await actor.require(Right.SET_UP).choose(lambda choices: replace(choices, schedule=on))


async def set_template(actor: Actor, key: str, *, auto: bool = True) -> None:
    opened = actor.require(Right.SET_UP)
    await opened.choose(lambda choices: replace(choices, template=key, auto_preprocess=auto))


async def set_model(actor: Actor, name: str) -> None:
    """For all of the chat's scenes."""
    async with actor.require(Right.CONFIGURE).transaction() as tx:
        for scene in await all_scenes(tx, actor.scene.chat.id):
            await chats.set_choices(tx, scene.id, replace(scene.choices, model=name).as_stored())


async def allow_adult(actor: Actor, on: bool) -> None:
    await actor.require(Right.CONFIGURE).choose(lambda choices: replace(choices, adult=on))


async def switch_lorebook(actor: Actor, book: LibraryItem, on: bool) -> None:
    def change(choices: SceneChoices) -> SceneChoices:
        books = dict.fromkeys((*choices.lorebooks, book.id))
        return replace(choices, lorebooks=tuple(key for key in books if on or key != book.id))

    if on:
        await bring_in(actor, book)
    await actor.require(Right.SET_UP).choose(change)


async def switch_script(actor: Actor, keys: Sequence[str], on: bool) -> None:
    """A regex script, or a whole set."""

    def change(choices: SceneChoices) -> SceneChoices:
        switches = {**choices.script_switches, **dict.fromkeys(keys, on)}
        return replace(choices, script_switches=switches)

    await actor.require(Right.SET_UP).choose(change)


async def toggle_lore_entry(actor: Actor, entry: LoreEntry) -> bool:
    """Returns whether it is on now."""
    opened, switches = actor.require(Right.SET_UP), dict(actor.scene.choices.lore_switches)
    if (on := not switches.pop(entry.key, entry.enabled)) != entry.enabled:
        switches[entry.key] = on
    await opened.choose(lambda choices: replace(choices, lore_switches=switches))
    return on
