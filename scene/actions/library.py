"""Stock the library, which all chats share. These need no opened scene, and hold no lock."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...db import chats, library, stories
from ...db.database import Database
from ...db.library import PRIVATE_KINDS, LibraryItem
from ...errors import UserError
from ...library.importing import RecognisedFile
from ...library.keeping import KeptFile, keep_file
from ...library.library import Library
from ...library.template_files import TemplateFiles
from ...library.templates import PreprocessTemplate
from ...preset_manager.updates import carried_over
from ...settings import Environment
from ..ports import Chat, Sender
from ..story.choices import PresetTuning
from ..story.scenes import all_scenes
from ..story.scripts import set_key
from .rights import Right


@dataclass(frozen=True)
class LibraryActions:
    """Imports, updates and deletes files. Of a scene it changes only what names the file."""

    db: Database
    library: Library
    templates: TemplateFiles
    env: Environment

    async def keep(
        self, sender: Sender, found: RecognisedFile, chat_id: str = ""
    ) -> KeptFile | PreprocessTemplate:
        """The chat that it was imported in, if any, may see a card or book, and runs a set."""
        Right.STOCK.require_of(sender)
        if found.kind == "chatlog":
            raise UserError("importing.log_needs_chat")
        if found.kind == "template":
            return await asyncio.to_thread(self.templates.put, found.raw, found.name)
        kept = await keep_file(self.db, found, sender.id, self.env.now().timestamp())
        if kept.previous and found.kind == "preset":
            await self.update_preset(sender, kept.previous, kept.item)
        if chat_id and found.kind in PRIVATE_KINDS:
            async with self.db.transaction() as tx:
                await library.grant(tx, [kept.item.id], chat_id)
        if chat_id and found.kind == "regex":
            async with self.db.transaction() as tx:
                for scene in await all_scenes(tx, chat_id):
                    switches = {**scene.choices.script_switches, set_key(kept.item): True}
                    choices = replace(scene.choices, script_switches=switches)
                    await chats.set_choices(tx, scene.id, choices.as_stored())
        return kept

    async def share(self, sender: Sender, items: Sequence[LibraryItem]) -> None:
        Right.STOCK.require_of(sender)
        async with self.db.transaction() as tx:
            await library.set_shared(tx, [item.id for item in items], True)

    async def unshare(
        self, sender: Sender, items: Sequence[LibraryItem], here: Chat, *, everywhere: bool
    ) -> int:
        """Returns how many chats still have one of them, the sender's own private chat aside."""
        Right.STOCK.require_of(sender)
        ids = [item.id for item in items]
        own = {sender.id.replace(":", ":private:", 1), "" if here.is_group else here.id}
        async with self.db.transaction() as tx:
            await library.set_shared(tx, ids, False)
            others = await library.granted_chats(tx, ids) - own
            if everywhere:
                await library.revoke(tx, ids, others)
        return 0 if everywhere else len(others)

    async def update_preset(self, sender: Sender, old: LibraryItem, new: LibraryItem) -> int:
        """Move every scene's tuning from one to the other. Returns how many played the old one."""
        Right.STOCK.require_of(sender)
        before, after = await self.library.preset(old), await self.library.preset(new)
        async with self.db.transaction() as tx:
            scenes = await all_scenes(tx)
            for scene in scenes:
                choices, plays_old = scene.choices, scene.choices.preset == old.id
                # What a scene has set up in the new one is worth more than a tuning that lay idle.
                is_free = plays_old or old.id == new.id or new.id not in choices.presets
                if old.id in choices.presets and is_free:
                    tuning = choices.tuning(old.id)
                    selection = carried_over(tuning.selection, before, after)
                    choices = choices.with_tuning(new.id, replace(tuning, selection=selection))
                choices = replace(choices, preset=new.id) if plays_old else choices
                if choices != scene.choices:
                    await chats.set_choices(tx, scene.id, choices.as_stored())
        return sum(scene.choices.preset == old.id for scene in scenes)

    async def users_of(self, item: LibraryItem) -> int:
        """How many scenes have chosen it, tuned it, or keep a story that was played with it."""
        users = await stories.scenes_with_card(self.db, item.id)
        for scene in await all_scenes(self.db):
            choices = scene.choices
            is_chosen = item.id in (choices.preset, *choices.cards, *choices.lorebooks)
            is_tuned = choices.tuning(item.id) != PresetTuning()
            if is_chosen or is_tuned or choices.script_switches.get(set_key(item)):
                users.add(scene.id)
        return len(users)

    async def delete(self, sender: Sender, item: LibraryItem) -> None:
        Right.STOCK.require_of(sender)
        async with self.db.transaction() as tx:
            await library.remove(tx, item.id)
