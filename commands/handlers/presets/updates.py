"""What follows the import of a preset: its report, and the offer to take it as an update."""

import asyncio
from dataclasses import dataclass

from ....db.database import DatabaseReader
from ....db.library import LibraryItem
from ....errors import UserError
from ....library.keeping import KeptFile, earlier_presets
from ....messages import Text
from ....preset_manager.labels import brief
from ....preset_manager.phrases import some_of
from ....preset_manager.report import report
from ....preset_manager.updates import vanished
from ....scene.actions.library import LibraryActions
from ....scene.actions.rights import Right
from ....scene.outbox import Answer
from ....scene.story.assets import AssetLoader
from ....scene.story.preset_view import PresetView
from ....scene.story.scenes import Scene
from ...command import CommandRequest, SenderSession, command
from .choosing import newest, pick_preset

STYLES_SHOWN = 4
STYLE_COLUMNS = 16


@dataclass(frozen=True)
class PresetUpdateCommands:
    """`preset update`, and what the import of a preset says."""

    db: DatabaseReader
    assets: AssetLoader
    stock: LibraryActions

    @command("preset update", "更新", Right.STOCK, "presets.about_update")
    async def accept_update(self, request: CommandRequest) -> Answer:
        new = newest(await self.assets.presets())
        if request.args:
            new = await pick_preset(self.assets, request, request.args)
        if not (old := await self._predecessor(request.scene, new)):
            raise UserError("presets.no_update")
        moved = await self.stock.update_preset(request.sender, old, new)
        request.session.kind, request.session.preset = "", new.id
        return [
            Text("presets.updated", old=brief(old.name), new=brief(new.name), n=moved),
            *await self._losses(request.scene, old, new),
            Text("presets.updated_hint", old=old.name),
        ]

    async def after_import(
        self, scene: Scene, session: SenderSession, kept: KeptFile
    ) -> list[Text]:
        view = await self.assets.view(scene, kept.item)
        context = self.assets.env.settings.prompt.context_tokens
        found = await asyncio.to_thread(
            report, view.compiled, in_group=scene.hides_adult, context_tokens=context
        )
        session.kind, session.preset = "", kept.item.id
        lines = [*found.notes, *found.warnings]
        if kept.previous:
            lines = [*await self._losses(scene, kept.previous, kept.item), *lines]
        elif older := await self._predecessor(scene, kept.item):
            lines.append(Text("presets.update_offer", old=brief(older.name)))
        key = "presets.reimported" if kept.previous else "presets.imported"
        return [Text(key, name=view.name, summary=found.summary), *lines, *_next_step(view)]

    async def _predecessor(self, scene: Scene, new: LibraryItem) -> LibraryItem | None:
        """Of several earlier versions: the one in use here, else the closest, else the latest."""
        earlier = await earlier_presets(self.db, new)
        earlier.sort(key=lambda pair: (pair[1].id == scene.choices.preset, pair[0], pair[1].id))
        return earlier[-1][1] if earlier else None

    async def _losses(self, scene: Scene, old: LibraryItem, new: LibraryItem) -> list[Text]:
        before, after = await self.assets.view(scene, old), await self.assets.view(scene, new)
        gone = [
            entry for entry in vanished(before.compiled, after.compiled) if not before.hides(entry)
        ]
        lines = [Text("presets.vanished", names=some_of([e.name for e in gone], 3))] if gone else []
        if any(entry.identifier == before.selection.style for entry in gone):
            lines.append(Text("presets.style_vanished"))
        return lines


def _next_step(view: PresetView) -> list[Text]:
    """The first styles are right there, which saves a message before the first turn."""
    if not view.styles:
        return [Text("presets.then_use", name=view.item.name)]
    shown = enumerate(view.styles[:STYLES_SHOWN], 1)
    names = [f"{n} {brief(view.compiled.name_of(style), STYLE_COLUMNS)}" for n, style in shown]
    return [Text("presets.first_styles", names=names), Text("presets.then_pick", n=view.suggestion)]
