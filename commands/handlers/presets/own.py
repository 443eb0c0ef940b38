"""Styles of one's own: finding, writing, using and deleting one."""

from ....db import own_texts
from ....db.own_texts import KeptStyle
from ....errors import UserError
from ....messages import Text
from ....preset_manager.appending import appended
from ....preset_manager.labels import brief
from ....preset_manager.own_style import is_for_adults
from ....preset_manager.selection import OwnStyle
from ....scene.actions.own_texts import delete_style, use_own_style, write_style
from ....scene.outbox import Answer
from ....scene.story.assets import AssetLoader
from ....scene.story.saved_presets import saved_presets
from ....scene.story.scenes import scenes_mentioning
from ....unicode import folded
from ...command import CommandRequest
from ...lists import ListOption
from ...words import CONFIRM_WORDS, is_whole_name, number_in, split_last, unquoted
from .choosing import CHOICES, EVERYTHING, chats_preset, listed_key

RESET_WORDS = ("reset", "还原")
UNDO_WORDS = ("undo", "撤销", "撤回")

_APPEND_WORDS = ("append", "追加")


def as_used(style: KeptStyle) -> OwnStyle:
    return OwnStyle(style.name, style.text)


async def own_options(assets: AssetLoader, request: CommandRequest) -> list[ListOption[KeptStyle]]:
    """Those that this chat may see."""
    own, current = (Text(k).render(request.language) for k in ("styles.mark", "presets.current"))
    used = request.scene.choices.own_style
    return [
        ListOption(f"own:{s.id}", s.name, s, s.name + own + current * (as_used(s) == used))
        for s in await own_texts.styles(assets.db)
        if not (request.scene.hides_adult and is_for_adults(as_used(s)))
    ]


async def find_own(assets: AssetLoader, request: CommandRequest, word: str) -> KeptStyle | None:
    """By its whole name, or its number in the sender's last list."""
    key = listed_key(request.session, word) if request.session.kind == CHOICES else None
    styles = await own_texts.styles(assets.db)
    return next((s for s in styles if key == f"own:{s.id}" or is_whole_name(s.name, word)), None)


def with_addition(old: str, typed: str) -> str | None:
    """The text that `append WORDS` asks for; None if `typed` is not that."""
    first, *rest = typed.split(maxsplit=1)
    if folded(first).rstrip(":") in _APPEND_WORDS:
        words = "".join(rest)
    elif folded(typed).startswith("追加:"):
        words = typed[len("追加:") :]
    else:
        return None
    if not words:
        raise UserError("styles.append_what")
    return appended(old, words)


async def add_own(assets: AssetLoader, request: CommandRequest) -> Answer:
    word, *text = request.args.split(maxsplit=1) or [""]
    if not text:
        raise UserError("styles.add_usage")
    name = unquoted(word)
    if number_in(name) is not None or folded(name) in EVERYTHING:
        raise UserError("styles.bad_name", name=name)
    if style := await find_own(assets, request, name):
        return await rewrite_own(request, style, text[0])
    taken = [item.name for item in await assets.presets()]
    taken += [saved.name for saved in await saved_presets(assets.db)]
    if any(is_whole_name(other, name) for other in taken):
        raise UserError("styles.name_taken", name=brief(name))
    await write_style(request.actor, name, text[0])
    return Text("styles.added", name=name)


async def rewrite_own(request: CommandRequest, style: KeptStyle, typed: str) -> Answer:
    goes_back = folded(typed) in (*UNDO_WORDS, *RESET_WORDS)
    text = style.earlier if goes_back else with_addition(style.text, typed) or typed
    if text is None:
        raise UserError("styles.never_rewritten", name=style.name)
    following = await write_style(request.actor, style.name, text)
    return Text(
        "styles.restored" if goes_back else "styles.rewritten", name=style.name, n=following
    )


async def use_own(assets: AssetLoader, request: CommandRequest, style: OwnStyle) -> Answer:
    await use_own_style(request.actor, style)
    request.session.preset = None
    step = Text("presets.then_play" if request.scene.is_on else "presets.then_start")
    view = await chats_preset(assets, request)
    return Text("styles.used", name=brief(style.name), preset=view.name, step=step)


async def delete_own(assets: AssetLoader, request: CommandRequest) -> Answer:
    """None if the words name no own style."""
    word, last = split_last(request.args)
    word = word if word and folded(last) in CONFIRM_WORDS else request.args
    if (style := await find_own(assets, request, word)) is None:
        return None
    if request.asked != style:
        request.session.question = style
        styled = await scenes_mentioning(assets.db, '"own_style"')
        users = sum(scene.choices.own_style == as_used(style) for scene in styled)
        return Text("styles.delete_question", name=style.name, n=users)
    await delete_style(request.actor, as_used(style))
    return Text("styles.deleted", name=style.name)
