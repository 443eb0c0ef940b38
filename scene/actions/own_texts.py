"""Write, use and delete own styles, and rewrite an entry with a way back."""

from dataclasses import replace

from ...db import chats, own_texts, tuned_presets
from ...db.database import Transaction
from ...errors import UserError
from ...preset_manager.own_style import is_for_adults
from ...preset_manager.selection import OwnStyle
from ...tavern.preset import PresetEntry
from ..story.choices import CHOICES_JSON
from ..story.preset_view import PresetView
from ..story.scenes import scenes_mentioning
from .actor import Actor
from .rights import Right
from .tuning import MAX_EDIT_CHARS, edit_entry

MAX_STYLES = 100
MAX_NAME_CHARS = 20


async def use_own_style(actor: Actor, style: OwnStyle | None) -> None:
    """None gives the preset its own style back."""
    opened = actor.require(Right.SET_UP)
    if style and actor.scene.hides_adult and is_for_adults(style):
        raise UserError("presets.adult_refused")
    await opened.choose(lambda choices: replace(choices, own_style=style))


async def write_style(actor: Actor, name: str, text: str) -> int:
    """Add a style, or rewrite the one of that name. Returns how many scenes follow."""
    opened = actor.require(Right.WRITE_PRESET)
    if len(name) > MAX_NAME_CHARS:
        raise UserError("styles.name_too_long", limit=MAX_NAME_CHARS)
    if len(text) > MAX_EDIT_CHARS:
        raise UserError("styles.too_long", limit=MAX_EDIT_CHARS)
    async with opened.transaction() as tx:
        texts = {style.name: style.text for style in await own_texts.styles(tx)}
        if name not in texts and len(texts) >= MAX_STYLES:
            raise UserError("styles.too_many", limit=MAX_STYLES)
        await own_texts.put_style(tx, name, text)
        return await _follow(tx, OwnStyle(name, texts.get(name, text)), OwnStyle(name, text))


async def delete_style(actor: Actor, style: OwnStyle) -> None:
    async with actor.require(Right.WRITE_PRESET).transaction() as tx:
        await own_texts.remove_style(tx, style.name)
        await _follow(tx, style, None)


async def rewrite_entry(
    actor: Actor, view: PresetView, entry: PresetEntry, text: str | None
) -> bool:
    """Edit or reset it. Returns whether that replaced an edit, which is then kept."""
    old = dict(view.selection.edits).get(entry.identifier)
    await edit_entry(actor, view, entry, text)
    if old is None or old == text:
        return False
    async with actor.require(Right.WRITE_PRESET).transaction() as tx:
        await own_texts.keep_edit(tx, actor.scene.id, view.item.id, entry.identifier, old)
    return True


async def _follow(tx: Transaction, old: OwnStyle, new: OwnStyle | None) -> int:
    """Replace every copy, in saved presets too. Returns how many scenes had one."""
    scenes = [s for s in await scenes_mentioning(tx, '"own_style"') if s.choices.own_style == old]
    for scene in scenes:
        await chats.set_choices(tx, scene.id, replace(scene.choices, own_style=new).as_stored())
    for row in await tuned_presets.rows(tx):
        if (saved := CHOICES_JSON.validate_json(row["choices"])).own_style == old:
            await tuned_presets.set_choices(
                tx, row["id"], replace(saved, own_style=new).as_stored()
            )
    return len(scenes)
