"""`preset save` and `preset default`, and the parts of other commands about saved presets."""

from dataclasses import dataclass

from ....db import own_texts
from ....errors import UserError
from ....library.keeping import free_name
from ....messages import Text
from ....preset_manager.labels import brief
from ....preset_manager.phrases import some_of
from ....scene.actions.rights import Right
from ....scene.actions.saved_presets import (
    delete_saved_presets,
    followers,
    save_preset,
    set_default_preset,
    use_saved_preset,
)
from ....scene.outbox import Answer
from ....scene.story.assets import AssetLoader
from ....scene.story.choices import SceneChoices
from ....scene.story.merging import is_untouched, lost_edits
from ....scene.story.preset_view import PresetView
from ....scene.story.saved_presets import SavedPreset, default_preset, followed, saved_presets
from ....unicode import folded
from ...command import CommandRequest, command
from ...words import CONFIRM_WORDS, NONE_WORDS, is_whole_name, number_in, split_last, unquoted
from ..items import less_confirmation
from .changes import telling_lines
from .choosing import EVERYTHING, browsed, chats_preset

MAX_NAME = 30
NAMES_SHOWN = 12

_SHOW_WORDS = ("show", "status", "查看", "状态")
_RESERVED = (*_SHOW_WORDS, *NONE_WORDS, *EVERYTHING)


@dataclass(frozen=True)
class SavedPresetCommands:
    """`preset save` and `preset default`."""

    assets: AssetLoader

    @command("preset save", "保存 另存", Right.STOCK, "saved.about_save")
    async def save(self, request: CommandRequest) -> Answer:
        request, confirmed = less_confirmation(request)
        db, view = self.assets.db, await self._played(request)
        if request.args:
            old = await find_saved(self.assets, request.args)
        elif not (old := await followed(db, request.scene.choices)):
            raise UserError("saved.name_it")
        if old and old.id != request.scene.choices.tuned and not confirmed:
            return Text("saved.replace_sure", name=old.name, n=len(await followers(db, old)))
        name = old.name if old else await self._new_name(view, request.args)
        _, reached = await save_preset(request.actor, view, name)
        return _saved(name, reached) if old else Text("saved.saved", name=name)

    @command("preset default", "默认", Right.STOCK, "saved.about_default")
    async def default(self, request: CommandRequest) -> Answer:
        old = await default_preset(self.assets.db)
        if request.means_none() or folded(request.args) in _SHOW_WORDS:
            if old is None:
                return Text("saved.no_default")
            if not request.means_none():
                return [Text("saved.default_is", name=old.name), *await self._described(old)]
            await set_default_preset(request.actor, None)
            return Text("saved.default_cleared", name=old.name)
        lines: list[Text] = []
        if not request.args:
            saved, lines = await self._saved_as_it_is(request)
        elif found := await find_saved(self.assets, request.args):
            saved = found
        else:
            raise UserError("saved.no_such", word=brief(request.args))
        await set_default_preset(request.actor, saved)
        lines.append(Text("saved.default_set", name=saved.name))
        if old and old.id != saved.id:
            return [*lines, Text("saved.default_back", name=old.name)]
        return [*lines, Text("saved.default_off")]

    async def _played(self, request: CommandRequest) -> PresetView:
        """Whoever has just been tuning another preset would not expect this one to be saved."""
        view, other = await chats_preset(self.assets, request), await browsed(self.assets, request)
        if not other.is_active and other.item.id in request.scene.choices.presets:
            request.session.preset = None
            raise UserError("saved.which", name=view.name, other=other.item.name)
        return view

    async def _saved_as_it_is(self, request: CommandRequest) -> tuple[SavedPreset, list[Text]]:
        own, view = request.scene.choices, await self._played(request)
        if old := await followed(self.assets.db, own):
            saved, reached = await save_preset(request.actor, view, old.name)
            return saved, [] if saved == old else [_saved(old.name, reached)]
        taken = [saved.name for saved in await saved_presets(self.assets.db)]
        taken += [item.name for item in await self.assets.presets()]
        wanted = Text("saved.own_name", name=view.name).render(request.language)
        name = free_name(wanted, (), taken)
        saved, _ = await save_preset(request.actor, view, name)
        return saved, [Text("saved.saved_as", name=name)]

    async def _new_name(self, view: PresetView, typed: str) -> str:
        """One that `use` cannot take for anything else."""
        name = " ".join(unquoted(typed).split())
        is_word = folded(name) in _RESERVED or folded(split_last(name)[1]) in CONFIRM_WORDS
        if not 0 < len(name) <= MAX_NAME or number_in(name) is not None or is_word:
            raise UserError("saved.bad_name", limit=MAX_NAME)
        taken = [item.name for item in await self.assets.presets()]
        taken += [style.name for style in await own_texts.styles(self.assets.db)]
        taken += [n for style in view.styles for n in (style.name, view.compiled.name_of(style))]
        if any(is_whole_name(other, name) for other in taken):
            raise UserError("saved.name_taken", name=name)
        return name

    async def _described(self, saved: SavedPreset) -> list[Text]:
        preset = await self.assets.preset(saved.choices.preset)
        users = len(await followers(self.assets.db, saved))
        return [Text("saved.described", preset=brief(preset.name), n=users)]


async def find_saved(assets: AssetLoader, word: str) -> SavedPreset | None:
    """Only by its whole name, so that a part of a style's name means what it did."""
    return next((s for s in await saved_presets(assets.db) if is_whole_name(s.name, word)), None)


async def use_saved(assets: AssetLoader, request: CommandRequest) -> list[Text]:
    """The answer to `use`; nothing if it names no saved preset."""
    request, confirmed = less_confirmation(request)
    if not (saved := await find_saved(assets, request.args)):
        return []
    own, old = request.scene.choices, await followed(assets.db, request.scene.choices)
    if not confirmed and _would_lose(own, saved.choices, old.choices if old else SceneChoices()):
        return [Text("saved.use_sure", name=saved.name)]
    await use_saved_preset(request.actor, saved)
    request.session.kind, request.session.preset = "", None
    view = await chats_preset(assets, request)
    style = some_of(view.names_on) if view.names_on else Text("presets.no_style")
    return [
        Text("saved.used", name=saved.name, preset=view.name, style=style),
        *telling_lines(request.scene.choices),
        Text("presets.then_play" if request.scene.is_on else "presets.then_start"),
    ]


async def saved_lines(assets: AssetLoader, request: CommandRequest) -> list[Text]:
    """For a list of presets or styles. They have no numbers there, which are the list's own."""
    current, default = (Text(f"presets.{key}") for key in ("current", "default"))
    names = [
        saved.name
        + current.render(request.language) * (saved.id == request.scene.choices.tuned)
        + default.render(request.language) * saved.is_default
        for saved in reversed(await saved_presets(assets.db))
    ]
    if len(names) > NAMES_SHOWN and folded(request.args) not in EVERYTHING:
        names = [*names[:NAMES_SHOWN], "…"]
    return [Text("saved.listed", names=names)] if names else []


async def delete_saved(assets: AssetLoader, request: CommandRequest) -> list[Text]:
    """The answer to `preset delete`; nothing if it names no saved preset."""
    request, confirmed = less_confirmation(request)
    if not (saved := await find_saved(assets, request.args)):
        return []
    if not confirmed:
        users = len(await followers(assets.db, saved))
        default = [Text("saved.is_default", name=saved.name)] if saved.is_default else []
        return [*default, Text("saved.delete_sure", name=saved.name, n=users)]
    await delete_saved_presets(request.actor, [saved])
    default = [Text("saved.no_default")] if saved.is_default else []
    return [Text("saved.deleted", name=saved.name), *default]


def _saved(name: str, reached: int) -> Text:
    return Text("saved.reached" if reached else "saved.saved_again", name=name, n=reached)


def _would_lose(own: SceneChoices, *kept: SceneChoices) -> bool:
    """Whether it has switches, edits or a style that using the first of `kept` would drop."""
    if any(is_untouched(own, each) for each in kept):
        return False
    preset = kept[0].preset
    switches = {switch for each in kept for switch in each.tuning(preset).selection.switches}
    return bool(
        lost_edits(own, preset, *kept)
        or set(own.tuning(preset).selection.switches) - switches
        or own.own_style not in (None, *(each.own_style for each in kept))
    )
