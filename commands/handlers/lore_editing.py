"""Read, add to, correct, cut and export a lorebook, or a card's own."""

import asyncio
import re
from dataclasses import dataclass, replace

from ...db.library import LibraryItem
from ...errors import UserError
from ...library.revising import undo_command
from ...messages import Text
from ...scene.actions.editing import EditingActions
from ...scene.actions.options import switch_lorebook
from ...scene.actions.rights import Right
from ...scene.actions.sharing import is_in_charge
from ...scene.outbox import Answer, Outbox
from ...scene.story.assets import AssetLoader
from ...tavern.lore.editing import EntryChange, WrittenEntry
from ...unicode import folded
from ..command import CommandRequest, command
from ..lists import ListOption, pick_strictly
from ..rewording import DELETE_WORDS, edited
from ..words import SWITCH_WORDS, shortened, unquoted
from .card_editing import first_word, unless_adult
from .items import ItemCommands

_ALWAYS_WORDS = ("always", "常驻")
_KEY_WORDS = ("keys", "keywords", "关键词", "关键字")
_TITLE_WORDS = ("title", "标题")
_CONTENT_WORDS = ("content", "内容")
_NEW_ENTRY = re.compile(
    r"(?:[\[《【](?P<book>[^\n]+?)[\]》】]\s*)?"
    r'(?P<keys>(?:"[^"\n]*"|“[^”\n]*”|[,，、] *|[^\s:：])++)[\s:：]+(?P<content>.+)',
    re.DOTALL,
)
_KEYWORD = re.compile(r"\s*(/(?:\\.|[^/\\\n])+/[a-z]*(?=\s*(?:[,，、\n]|$))|[^,，、\n]+)")


@dataclass(frozen=True)
class _FoundEntry:
    book: LibraryItem
    key: str  # In the chat's switches.
    entry: WrittenEntry


@dataclass(frozen=True)
class LoreEditingCommands:
    """`lore show`, `add`, `edit`, `undo` and `export`."""

    assets: AssetLoader
    items: ItemCommands
    editing: EditingActions
    outbox: Outbox

    @command("lore show", "查看 看", Right.BRING, "lore_editing.about_show")
    async def show(self, request: CommandRequest) -> Answer:
        if not request.args:
            raise UserError("lore_editing.show_how")
        found = await self._entry(request, await self._options(request), request.args)
        entry, name = found.entry, shortened(found.book.name)
        heading = Text("lore_editing.heading", title=shortened(entry.title), name=name)
        content = entry.content.strip() or Text("card_editing.blank")
        how = Text("lore_editing.show_next", entry=request.args)
        return [heading, _when(entry), *_if_off(request, found), content, how]

    @command("lore add", "添加 加 新建", Right.BRING, "lore_editing.about_add")
    async def add(self, request: CommandRequest) -> Answer:
        if not (typed := _NEW_ENTRY.fullmatch(request.args)):
            raise UserError("lore_editing.add_how")
        name, content = typed["book"], typed["content"]
        always = folded(typed["keys"]) in _ALWAYS_WORDS
        keywords = () if always else _keywords(typed["keys"])
        entry = EntryChange(content, keywords, always, next(iter(keywords), content[:12].strip()))
        in_use = await self._in_use(request)
        if not (book := await self._named(request, name) if name else next(iter(in_use), None)):
            request.actor.require(Right.SET_UP)
            name = name or Text("lore_editing.own_book").render(request.language)
            book = await self.editing.new_book(request.sender, name, entry, request.chat.id)
            await switch_lorebook(request.actor, book, True)
            return [Text("lore_editing.begun", name=book.name), _when(entry)]
        await self.editing.add_entry(request.sender, book, entry)
        lines = [
            Text("lore_editing.added", name=shortened(book.name)),
            _when(entry),
            _in_force(book),
        ]
        if book.id not in {each.id for each in in_use}:
            lines.append(Text("lore_editing.not_on", name=shortened(book.name)))
        return lines

    @command("lore edit", "修改 改 编辑", Right.BRING, "lore_editing.about_edit")
    async def edit(self, request: CommandRequest) -> Answer:
        options, typed = await self._options(request), request.args
        titles = (option.name for option in options if typed.startswith(f"{option.name} "))
        title = max(titles, key=len, default="")
        word, rest = (title, typed[len(title) :].strip()) if title else first_word(typed)
        if not rest:
            raise UserError("lore_editing.edit_how")
        found = await self._entry(request, options, word)
        if folded(rest) in DELETE_WORDS:
            await self.editing.remove_entry(request.sender, found.book, found.entry.id)
            removed = Text("lore_editing.removed", title=shortened(found.entry.title))
            return [removed, _in_force(found.book)]
        change, said = _change(found.entry, rest)
        if all(new in (None, getattr(found.entry, part)) for part, new in vars(change).items()):
            return Text("card_editing.same")
        await self.editing.change_entry(request.sender, found.book, found.entry.id, change)
        changed = Text("lore_editing.changed", title=shortened(change.title or found.entry.title))
        return [changed, *said, _in_force(found.book), *_if_off(request, found)]

    @command("lore undo", "撤销 撤回", Right.BRING, "lore_editing.about_undo")
    async def undo(self, request: CommandRequest) -> Answer:
        book = max(await self._meant(request), key=lambda item: item.imported_at)
        await self.editing.take_back(request.sender, book)
        return Text("card_editing.undone", name=shortened(book.name))

    @command("lore export", "导出", Right.BRING, "lore_editing.about_export")
    async def export(self, request: CommandRequest) -> Answer:
        meant = await self._meant(request)
        books = [b for b in meant if b.kind != "card" or (await self.items.library.card(b)).book]
        if len(books) > 1:
            raise UserError("lore_editing.export_which", names=[book.name for book in books])
        await self.items.require_readable(request, book := (books or meant)[0])
        file = await self.editing.export_book(request.sender, book)
        return await self.outbox.hand_over(request.chat, file)

    async def _in_use(self, request: CommandRequest) -> list[LibraryItem]:
        """Those that the sender is in charge of. The card first, even with no book yet."""
        assets = await self.assets.load(request.scene)
        books = (*assets.cards, *assets.lorebooks)
        return [book for book in books if is_in_charge(request.sender, book)]

    async def _named(self, request: CommandRequest, name: str) -> LibraryItem | None:
        """The lorebook or card with just that name."""
        for kind in ("lorebook", "card"):
            if item := await self.items.named(request, kind, name):
                return unless_adult(request, item)
        return None

    async def _meant(self, request: CommandRequest) -> list[LibraryItem]:
        """The one that is named, else those in use."""
        if request.args:
            named = await self._named(request, request.args)
            return [named or unless_adult(request, await self.items.pick(request, "lorebook"))]
        if not (in_use := await self._in_use(request)):
            raise UserError(
                "lore.none_on" if request.sender.is_operator else "lore_editing.only_own"
            )
        return in_use

    async def _options(self, request: CommandRequest) -> list[ListOption[_FoundEntry]]:
        """Numbered as `lore entries` numbers them."""
        options = []
        for book in await self._in_use(request):
            prefix = await self.editing.key_prefix(book)
            for entry in await self.editing.entries(request.sender, book):
                key = prefix + entry.id
                options.append(ListOption(key, entry.title, _FoundEntry(book, key, entry)))
        return options

    async def _entry(
        self, request: CommandRequest, options: list[ListOption[_FoundEntry]], word: str
    ) -> _FoundEntry:
        missing = Text("lore.no_entry" if options else "lore.none_on")
        missing = missing if request.sender.is_operator else Text("lore_editing.only_own")
        return await asyncio.to_thread(pick_strictly, request, "lore entry", options, word, missing)


def _change(entry: WrittenEntry, typed: str) -> tuple[EntryChange, list[Text]]:
    word, rest = first_word(typed)
    part = folded(word)
    if part in _ALWAYS_WORDS and (on := SWITCH_WORDS.get(folded(rest or "on"))) is not None:
        return EntryChange(constant=on), [_when(replace(entry, constant=on))]
    if part in _ALWAYS_WORDS or (
        part in (*_KEY_WORDS, *_TITLE_WORDS, *_CONTENT_WORDS) and not rest
    ):
        raise UserError("lore_editing.edit_how")
    if part in _KEY_WORDS:
        keywords = _keywords(edited(", ".join(entry.keywords), rest)[0])
        return EntryChange(keywords=keywords), [_when(replace(entry, keywords=keywords))]
    if part in _TITLE_WORDS:
        return EntryChange(title=" ".join(edited(entry.title, rest)[0].split())), []
    content, said = edited(entry.content, rest if part in _CONTENT_WORDS else typed)
    return EntryChange(content), [said]


def _keywords(typed: str) -> tuple[str, ...]:
    """Parted by commas, except within a regular expression."""
    return tuple(dict.fromkeys(unquoted(word) for word in _KEYWORD.findall(typed) if word.strip()))


def _when(entry: WrittenEntry | EntryChange) -> Text:
    if entry.constant:
        return Text("lore_editing.always")
    keywords = list(entry.keywords or ())
    return Text("lore_editing.keywords" if keywords else "lore_editing.never", keywords=keywords)


def _if_off(request: CommandRequest, found: _FoundEntry) -> list[Text]:
    is_on = request.scene.choices.lore_switches.get(found.key, found.entry.enabled)
    return [] if is_on else [Text("lore_editing.is_off", title=found.entry.title)]


def _in_force(book: LibraryItem) -> Text:
    return Text("card_editing.in_force", name=shortened(book.name), how=undo_command(book))
