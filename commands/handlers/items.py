"""What all kinds of library item share: listing, naming, sharing and deleting."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from ...db import revisions
from ...db.database import DatabaseReader
from ...db.library import PRIVATE_KINDS, ItemKind, LibraryItem
from ...errors import UserError
from ...library.library import Library
from ...library.owners import unmarked_name
from ...messages import Text
from ...preset_manager.phrases import some_of
from ...scene.actions.library import LibraryActions
from ...scene.actions.rights import Right
from ...scene.actions.saved_presets import delete_saved_presets
from ...scene.actions.sharing import require_charge
from ...scene.outbox import Answer
from ...scene.story.saved_presets import saved_presets
from ...scene.story.sharing import Visibility, visibility_in
from ...unicode import folded
from ..command import CommandRequest
from ..lists import ItemKeys, ListOption, long_listing, numbered, pick_strictly, worth_comparing
from ..words import CONFIRM_WORDS, is_whole_name, number_in, shortened, split_last

# Each catalog has `none`, `title`, `list`, `list_next`, `which`, `delete` and `deleted`.
_SUBJECTS = {"preset": "presets", "card": "cards", "lorebook": "lore", "regex": "regex"}
ALL_WORDS = ("all", "全部", "所有")

_short_name = lru_cache(4096)(shortened)


@dataclass(frozen=True)
class ItemCommands:
    """The parts of the commands that list, find or delete a file."""

    db: DatabaseReader
    library: Library
    stock: LibraryActions

    async def listed(
        self, request: CommandRequest, kind: ItemKind, in_use: Collection[int]
    ) -> list[Text | str]:
        subject, page = _SUBJECTS[kind], request.number() or 1
        used = Text("importing.in_use").render(request.language)
        private = Text("sharing.mark").render(request.language)
        items = await self.shown(request, kind)
        can_share = request.sender.is_operator and kind in PRIVATE_KINDS
        any_private = can_share and not all(item.is_shared for item in items)

        def line(place: int) -> str:
            item = items[place]
            marks = used * (item.id in in_use) + private * (can_share and not item.is_shared)
            return _short_name(item.name) + marks

        hints = [Text(f"{subject}.how_to_share")] if any_private else []
        if can_share and request.chat.is_group:  # Said always, so that it gives nothing away.
            hints.append(Text("sharing.group_list"))
        if not items:
            return [Text(f"{subject}.none"), *hints]
        lines = long_listing(request, kind, ItemKeys(items), line, page, Text(f"{subject}.list"))
        return [Text(f"{subject}.title"), *lines, Text(f"{subject}.list_next"), *hints]

    async def shown(self, request: CommandRequest, kind: ItemKind) -> list[LibraryItem]:
        """Those that an answer to this request may name."""
        visible = await visibility_in(self.db, request.scene)
        return visible.shown(await self.library.items(kind), request.sender)

    async def offered(
        self, request: CommandRequest, kind: ItemKind, word: str
    ) -> list[LibraryItem]:
        """Those that are shown, and an unlisted one that `word` names."""
        visible, items = await visibility_in(self.db, request.scene), await self.library.items(kind)
        named = unlisted(request, visible, items, word)
        return [item for item in items if item is named or visible.shows(item, request.sender)]

    async def known(self, request: CommandRequest, kind: ItemKind) -> list[LibraryItem]:
        """Those that the sender may ask for by a whole name."""
        visible, sender = await visibility_in(self.db, request.scene), request.sender
        return [item for item in await self.library.items(kind) if visible.knows(item, sender)]

    async def named(self, request: CommandRequest, kind: ItemKind, word: str) -> LibraryItem | None:
        """By its whole name. The sender's own comes first, and needs no mark."""
        known = await self.known(request, kind)
        own = [i for i in known if i.owner == request.sender.id]
        named = [i for i in own if is_whole_name(unmarked_name(i), word)]
        return next(iter(named or [i for i in known if is_whole_name(i.name, word)]), None)

    async def require_readable(self, request: CommandRequest, item: LibraryItem) -> None:
        """All of a group read the answer, so there it must be an item that the group may play."""
        require_charge(request.sender, item)
        visible = await visibility_in(self.db, request.scene)
        if request.chat.is_group and not visible.plays(item):
            raise UserError("card_editing.in_private")

    async def pick(self, request: CommandRequest, kind: ItemKind) -> LibraryItem:
        """What is not listed here is found only by its whole name, and only by who may know it."""
        visible, sender = await visibility_in(self.db, request.scene), request.sender
        items = await self.library.items(kind)
        alike = worth_comparing(items, request.args)
        options = [_option(item) for item in alike if visible.shows(item, sender)]
        if not numbered(request, kind, options, request.args) and (
            item := unlisted(request, visible, alike, request.args)
        ):
            return item
        if not any(visible.shows(item, sender) for item in items):
            raise UserError(f"{_SUBJECTS[kind]}.none")
        return pick_strictly(request, kind, options, request.args, Text(f"{_SUBJECTS[kind]}.which"))

    async def share(self, request: CommandRequest, kind: ItemKind) -> Answer:
        items, what = await self._one_or_all(request, kind)
        await self.stock.share(request.sender, items)
        how = Text(f"{_SUBJECTS[kind]}.unshare", name=_typed(request, items))
        adult = [Text("sharing.adult_shared")] if len(items) == 1 and items[0].is_adult else []
        return [Text("sharing.shared", what=what, how=how), *adult]

    async def unshare(self, request: CommandRequest, kind: ItemKind) -> Answer:
        """The chats that an operator brought it to lose it only on a confirmation."""
        request, confirmed = less_confirmation(request)
        items, what = await self._one_or_all(request, kind)
        left = await self.stock.unshare(request.sender, items, request.chat, everywhere=confirmed)
        how = Text(f"{_SUBJECTS[kind]}.unshare", name=_typed(request, items))
        still = [Text("sharing.still_in", n=left, how=how)] if left else []
        return [Text("sharing.unshared", what=what), *still]

    async def _one_or_all(
        self, request: CommandRequest, kind: ItemKind
    ) -> tuple[list[LibraryItem], Text]:
        if not request.args:
            raise UserError(f"{_SUBJECTS[kind]}.share_which")
        if folded(request.args) not in ALL_WORDS:
            item = await self.pick(request, kind)
            return [item], Text("sharing.one", name=shortened(item.name))
        # A player's file is shared only by its name, so that none goes out unseen.
        if not (items := [i for i in await self.library.items(kind) if i.is_shared or not i.owner]):
            raise UserError(f"{_SUBJECTS[kind]}.none")
        return items, Text(f"{_SUBJECTS[kind]}.all")

    async def delete(
        self,
        request: CommandRequest,
        among: ItemKind | Callable[[CommandRequest], Awaitable[LibraryItem]],
    ) -> Answer:
        """It asks first about an item that is in use, tuned, saved or edited, or named in part."""
        request, confirmed = less_confirmation(request)
        item = await (among(request) if callable(among) else self.pick(request, among))
        require_charge(request.sender, item)
        kind, subject = item.kind, _SUBJECTS[item.kind]
        saved = [each for each in await saved_presets(self.db) if each.choices.preset == item.id]
        names = some_of([each.name for each in saved]) if saved else ""
        users = await self.stock.users_of(item)
        is_named = is_whole_name(item.name, request.args) or number_in(request.args) is not None
        is_only_copy = await revisions.is_only_copy(self.db, item)
        is_sure = (is_named and not (users or saved or is_only_copy)) or (
            confirmed and (is_named or request.asked == item)
        )
        if not is_sure:
            request.session.question = item
            where = subject if request.actor.may(Right.BRING) else "friends"
            how = Text(f"{where}.delete", name=item.name)
            key = "command.delete_used" if users else "command.delete_sure"
            lines = [Text(key, name=item.name, n=users, how=how)]
            lines += (
                [Text(f"card_editing.{kind}_only_copy", name=item.name)] if is_only_copy else []
            )
            lines += [Text("saved.goes_too", names=names)] if saved else []
            return lines + [Text("saved.is_default", name=s.name) for s in saved if s.is_default]
        if saved:
            await delete_saved_presets(request.actor, saved)
        await self.stock.delete(request.sender, item)
        key = f"{subject}.deleted" + ("_in_use" if users and kind in ("preset", "card") else "")
        too = [Text("saved.went_too", names=names)] if saved else []
        return [Text(key, name=shortened(item.name), n=users), *too]


def unlisted(
    request: CommandRequest, visible: Visibility, items: Sequence[LibraryItem], word: str
) -> LibraryItem | None:
    """The item that no list here shows, if `word` is its whole name. Its owner needs no mark."""
    sender = request.sender
    known = [item for item in items if visible.knows(item, sender)] if word else []
    named = [item for item in known if is_whole_name(item.name, word)] or [
        item
        for item in known
        if item.owner == sender.id and is_whole_name(unmarked_name(item), word)
    ]
    return None if not named or any(visible.shows(item, sender) for item in named) else named[0]


def less_confirmation(request: CommandRequest) -> tuple[CommandRequest, bool]:
    name, last = split_last(request.args)
    confirmed = bool(name) and folded(last) in CONFIRM_WORDS
    return replace(request, args=name) if confirmed else request, confirmed


def _typed(request: CommandRequest, items: list[LibraryItem]) -> str:
    """What names these items in another command."""
    return request.args if folded(request.args) in ALL_WORDS else items[0].name


def _option(item: LibraryItem) -> ListOption[LibraryItem]:
    return ListOption(str(item.id), item.name, item)
