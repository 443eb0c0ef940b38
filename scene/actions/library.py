"""Stock the library, which all chats share. These need no opened scene, and hold no lock."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

from ...db import chats, library, preset_moves, stories
from ...db.database import Database, Transaction
from ...db.library import PRIVATE_KINDS, ItemKind, LibraryItem
from ...db.preset_moves import TuningHolder
from ...errors import UserError
from ...library.importing import RecognisedFile
from ...library.keeping import KeptFile, keep_file
from ...library.library import Library
from ...library.owners import marked
from ...library.template_files import TemplateFiles
from ...library.templates import PreprocessTemplate
from ...settings import Environment
from ..ports import Chat, Sender, private_chat_id
from ..story.carrying import VersionStep
from ..story.choices import PresetTuning
from ..story.scenes import all_scenes, scenes_mentioning
from ..story.scripts import set_key
from .rights import Right
from .sharing import require_charge
from .updates import UpdateOutcome, carry, holders


@dataclass(frozen=True)
class StockedFile(KeptFile):
    """A kept file, and what it did to the tunings if it replaced a preset."""

    outcome: UpdateOutcome | None


@dataclass(frozen=True)
class LibraryActions:
    """Imports, updates and deletes files. Of a scene it changes only what names the file."""

    db: Database
    library: Library
    templates: TemplateFiles
    env: Environment

    async def keep(
        self, sender: Sender, found: RecognisedFile, chat_id: str = ""
    ) -> StockedFile | PreprocessTemplate:
        """The chat that it was imported in, if any, may see a card or book, and runs a set.

        A player's file is theirs alone, wherever they imported it.
        """
        if not self.env.settings.access.player_files:
            Right.STOCK.require_of(sender)
        if owner := "" if sender.is_operator else sender.id:
            if found.kind not in get_args(ItemKind):
                raise UserError("friends.wrong_kind")
            found, chat_id = marked(found, owner), ""
        if found.kind == "chatlog":
            raise UserError("importing.log_needs_chat")
        if found.kind == "template":
            return await asyncio.to_thread(self.templates.put, found.raw, found.name)
        outcome = None

        async def update(tx: Transaction, old: LibraryItem, new: LibraryItem) -> None:
            nonlocal outcome  # Only the transaction can read the new version yet.
            step = await VersionStep.between(Library(tx), old, new)
            outcome = await carry(tx, step, await holders(tx, old.id))

        now = self.env.now().timestamp()
        kept = await keep_file(self.db, found, sender.id, now, update, owner)
        if chat_id and found.kind in PRIVATE_KINDS:
            async with self.db.transaction() as tx:
                await library.grant(tx, [kept.item.id], chat_id)
        if chat_id and found.kind == "regex":
            async with self.db.transaction() as tx:
                for scene in await all_scenes(tx, chat_id):
                    switches = {**scene.choices.script_switches, set_key(kept.item): True}
                    choices = replace(scene.choices, script_switches=switches)
                    await chats.set_choices(tx, scene.id, choices.as_stored())
        return StockedFile(**vars(kept), outcome=outcome)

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
        own = {private_chat_id(sender.id), "" if here.is_group else here.id}
        async with self.db.transaction() as tx:
            await library.set_shared(tx, ids, False)
            others = await library.granted_chats(tx, ids) - own
            if everywhere:
                await library.revoke(tx, ids, others)
        return 0 if everywhere else len(others)

    async def update_preset(
        self, sender: Sender, old: LibraryItem, new: LibraryItem
    ) -> UpdateOutcome:
        """Move every scene and saved tuned preset from one item to the other."""
        Right.STOCK.require_of(sender)
        step = await VersionStep.between(self.library, old, new)
        async with self.db.transaction() as tx:
            outcome = await carry(tx, step, await holders(tx, old.id))
            for holder in outcome.reached:
                await preset_moves.note(tx, holder, old, new)
        return outcome

    async def take_back(self, sender: Sender, item: LibraryItem) -> list[UpdateOutcome]:
        """Those who came to it from other items return to those; with none, its own past does."""
        Right.STOCK.require_of(sender)
        async with self.db.transaction() as tx:
            shelf, everybody = Library(tx), await holders(tx, item.id)
            presets = {each.id: each for each in await shelf.items("preset")}
            item = presets.get(item.id, item)  # An import may have come between.
            if not (origins := await preset_moves.origins(tx, item)):
                if not (history := await library.history(tx, item)):
                    raise UserError("updates.no_way_back", name=item.name)
                await library.restore(tx, history[0])
                step = await VersionStep.between(shelf, item, history[0])
                return [await carry(tx, step, everybody)]
            await preset_moves.forget(tx, item)
            outcomes = []
            for old in dict.fromkeys(origins.values()):
                # A scene that took up a saved tuned preset meanwhile goes where that goes.
                among = {
                    holder: own
                    for holder, own in everybody.items()
                    if origins.get(holder, origins.get(TuningHolder(tuned_id=own.tuned))) == old
                }
                step = await VersionStep.between(shelf, item, presets[old])
                outcomes.append(await carry(tx, step, among))
        return outcomes

    async def users_of(self, item: LibraryItem) -> int:
        """How many scenes have chosen it, tuned it, or keep a story that was played with it."""
        users = await stories.scenes_with_card(self.db, item.id)
        for scene in await scenes_mentioning(self.db, str(item.id)):
            choices = scene.choices
            is_chosen = item.id in (choices.preset, *choices.cards, *choices.lorebooks)
            is_tuned = choices.tuning(item.id) != PresetTuning()
            if is_chosen or is_tuned or choices.script_switches.get(set_key(item)):
                users.add(scene.id)
        return len(users)

    async def delete(self, sender: Sender, item: LibraryItem) -> None:
        async with self.db.transaction() as tx:  # Read afresh, as it may just have been shared.
            require_charge(sender, (await library.in_use(tx, [item.id])).get(item.id, item))
            await library.remove(tx, item.id)
