"""A preset's single entries: `preset entries`, `show`, `toggle` and `edit`."""

from dataclasses import dataclass

from ....assembler.tokens import estimate
from ....db import own_texts
from ....errors import UserError
from ....messages import Text
from ....preset_manager.labels import brief
from ....preset_manager.phrases import some_of
from ....preset_manager.selection import never_sent
from ....scene.actions.own_texts import rewrite_entry, use_own_style
from ....scene.actions.rights import Right
from ....scene.actions.tuning import switch_entry, use_preset
from ....scene.outbox import Answer
from ....scene.story.assets import AssetLoader
from ....scene.story.preset_view import PresetView
from ....tavern.preset import PresetEntry
from ....unicode import folded
from ...command import CommandRequest, command
from ...lists import ListOption, Paging, listing, matches, pick
from ...words import SWITCH_WORDS, number_in, split_last
from .choosing import browsed, entries_kind, if_idle, listed_entry, listed_key
from .own import RESET_WORDS, UNDO_WORDS, as_used, find_own, rewrite_own, use_own, with_addition

SHOWN_CHARS = 500
NAME_COLUMNS = 24

_GROUP_WORDS = {
    "style": ("style", "文风"),
    "pov": ("pov", "视角", "人称"),
    "length": ("length", "字数", "篇幅", "长度"),
    "other": (),
}


@dataclass(frozen=True)
class EntryCommands:
    """The `preset` commands about single entries."""

    assets: AssetLoader

    @command("preset entries", "条目", Right.SET_UP, "presets.about_entries")
    async def list_entries(self, request: CommandRequest) -> Answer:
        view = await browsed(self.assets, request)
        word, page = request.words_and_page()
        options = [o for o in _options(request, view) if _fits(view, o.value, folded(word))]
        if not options:
            raise UserError("presets.no_such_entry", word=brief(word))
        more = Text("presets.entries_command", word=f" {word}".rstrip())
        return [
            Text("presets.entries_of", name=view.name),
            *listing(request, entries_kind(view.item.id), options, page, more),
            Text("presets.entries_hint" if word else "presets.entries_search_hint"),
        ]

    @command("preset show", "查看", Right.INSPECT, "presets.about_show")
    async def show_entry(self, request: CommandRequest) -> Answer:
        view = await browsed(self.assets, request)
        word, page = request.words_and_page()
        if not word or matches(_options(request, view), request.args):
            word, page = request.args, 1
        if own := await find_own(self.assets, request, word):
            is_on = as_used(own) == request.scene.choices.own_style
            return _shown(request, [_heading(own.name, own.text, is_on)], own.text, word, page)
        view, entry = await self._pick(request, view, word)
        key, text = entry.identifier, view.text_of(entry)
        is_edited = key in dict(view.selection.edits)
        heading = _heading(entry.name, text, key in view.switched_on, is_edited=is_edited)
        return _shown(request, [heading, *_if_skipped(view, entry)], text, word, page)

    @command("preset toggle", "开关", Right.SET_UP, "presets.about_toggle")
    async def toggle_entry(self, request: CommandRequest) -> Answer:
        view = await browsed(self.assets, request)
        name, last = split_last(request.args)
        wanted = SWITCH_WORDS.get(folded(last)) if name else None
        word = request.args if wanted is None else name
        if own := await find_own(self.assets, request, word):
            is_on = as_used(own) == request.scene.choices.own_style
            if not is_on if wanted is None else wanted:
                return await use_own(self.assets, request, as_used(own))
            if is_on:
                await use_own_style(request.actor, None)
            return Text("styles.ended" if is_on else "presets.switched_off", name=own.name)
        view, entry = await self._pick(request, view, word)
        on = entry.identifier not in view.switched_on if wanted is None else wanted
        return await set_switch(request, view, entry, on)

    @command("preset edit", "修改 编辑", Right.WRITE_PRESET, "presets.about_edit")
    async def edit(self, request: CommandRequest) -> Answer:
        view = await browsed(self.assets, request)
        word, typed = _entry_and_text(request, view)
        if own := await find_own(self.assets, request, word):
            if not typed:
                raise UserError("presets.edit_usage", word=word)
            return await rewrite_own(request, own, typed)
        view, entry = await self._pick(request, view, word)
        name = brief(entry.name)
        if entry == view.own_style:
            if typed and (own := await find_own(self.assets, request, entry.name)):
                return await rewrite_own(request, own, typed)
            raise UserError("styles.is_borrowed", name=name)
        if not typed:
            raise UserError("presets.edit_usage", word=word)
        key, text = await self._new_text(request, view, entry, typed)
        if key == "styles.edit_restored" and text is None:
            raise UserError("styles.no_earlier_edit", name=name, word=word)
        lines = [Text(key, name=name, word=word)]
        if await rewrite_entry(request.actor, view, entry, text):
            lines.append(Text("styles.way_back", word=word))
        if text and entry.identifier not in view.switched_on:
            lines.append(Text("presets.still_off", word=word))
        return [*lines, *_if_skipped(view, entry), *if_idle(view)]

    async def _new_text(
        self, request: CommandRequest, view: PresetView, entry: PresetEntry, typed: str
    ) -> tuple[str, str | None]:
        """The message that reports the edit, and the text that it asks for."""
        if folded(typed) in RESET_WORDS:
            return "presets.reset", None
        if folded(typed) in UNDO_WORDS:
            where = request.scene.id, view.item.id, entry.identifier
            return "styles.edit_restored", await own_texts.earlier_edit(self.assets.db, *where)
        longer = with_addition(view.text_of(entry), typed)
        return ("styles.appended", longer) if longer else ("presets.edited", typed)

    async def _pick(
        self, request: CommandRequest, view: PresetView, word: str
    ) -> tuple[PresetView, PresetEntry]:
        """A number is of the sender's last list, which may be another preset's."""
        if not word:
            raise UserError("presets.which_entry")
        if listed := await listed_entry(self.assets, request, word):
            return listed
        hidden = view.compiled.adult if view.selection.hide_adult else ()
        entries = view.compiled.preset.entries
        if any(word in (key, entries[key].name) for key in hidden):
            raise UserError("presets.adult_refused")
        if number_in(word) is not None:
            named = [e for key, e in view.offered.items() if word in (key, e.name)]
            if len(named) != 1 or listed_key(request.session, word):
                raise UserError("styles.no_list", word=word)
            return view, named[0]
        missing = Text("presets.no_such_entry", word=brief(word))
        kind = entries_kind(view.item.id)
        return view, pick(request, kind, _options(request, view), word, missing)


async def set_switch(
    request: CommandRequest, view: PresetView, entry: PresetEntry, on: bool
) -> Answer:
    if entry == view.own_style:
        if not on:
            await use_own_style(request.actor, None)
        return Text("presets.switched_on" if on else "styles.ended", name=brief(entry.name))
    siblings = view.compiled.siblings(entry.identifier)
    if on and view.own_style and view.is_active and entry in view.styles:
        await use_preset(request.actor, view, entry)
        await use_own_style(request.actor, None)
        siblings = (view.own_style.identifier,)
    else:
        await switch_entry(request.actor, view, entry, on)
    lines = [Text("presets.switched_on" if on else "presets.switched_off", name=brief(entry.name))]
    entries = view.compiled.preset.entries
    if on and (rivals := [entries[key].name for key in siblings if key in view.switched_on]):
        lines.append(Text("presets.rivals_off", names=some_of(rivals)))
    if on:
        lines += _if_skipped(view, entry)
    return [*lines, *(if_idle(view) or [Text("presets.toggle_hint")])]


def _entry_and_text(request: CommandRequest, view: PresetView) -> tuple[str, str]:
    """The entry is the first word, unless the argument starts with a whole name that has spaces."""
    args = request.args
    names = [entry.name for entry in view.compiled.preset.entries.values()]
    whole = [n for n in names if args.startswith(n) and not args[len(n) : len(n) + 1].strip()]
    word = max([*whole, *args.split(maxsplit=1)[:1]], key=len, default="")
    return word, args[len(word) :].strip()


def _heading(name: str, text: str, is_on: bool, *, is_edited: bool = False) -> Text:
    facts = [Text("presets.is_on" if is_on else "presets.is_off")]
    facts += [Text("presets.is_edited")] * is_edited
    return Text("presets.shown", name=brief(name), facts=facts, tokens=estimate(text))


def _shown(request: CommandRequest, heading: list[Text], text: str, word: str, page: int) -> Answer:
    if request.chat.is_group:
        return [*heading, Text("presets.show_in_private")]
    paging = Paging.of(len(text), SHOWN_CHARS, page)
    lines: list[Text | str] = [*heading, text[paging.span]]
    if turn := paging.turn(Text("presets.show_command", word=word)):
        lines.append(turn)
    return [*lines, Text("presets.show_hint", word=word)]


def _options(request: CommandRequest, view: PresetView) -> list[ListOption[PresetEntry]]:
    on, edits = view.switched_on, dict(view.selection.edits)
    groups = view.compiled.groups
    grouped = Text("presets.mark_group").render(request.language)
    edited = Text("presets.mark_edited").render(request.language)
    unsent = Text("entries.mark_unsent").render(request.language)
    skipped = never_sent(view.compiled, view.selection, view.layout)
    return [
        ListOption(
            key,
            entry.name,
            entry,
            f"{'●' if key in on else '○'} {brief(entry.name, NAME_COLUMNS)}"
            + grouped * (key in groups and len(groups[key].members) > 1)
            + edited * (key in edits)
            + unsent * (key in skipped),
        )
        for key, entry in view.offered.items()
    ]


def _fits(view: PresetView, entry: PresetEntry, word: str) -> bool:
    group = view.compiled.groups.get(entry.identifier)
    if word in SWITCH_WORDS:
        return SWITCH_WORDS[word] == (entry.identifier in view.switched_on)
    if group and word in (*_GROUP_WORDS[group.kind], "单选", "groups"):
        return True
    if entry.identifier in view.compiled.combining and word in _GROUP_WORDS["style"]:
        return True
    return word in folded(entry.name)


def _if_skipped(view: PresetView, entry: PresetEntry) -> list[Text]:
    if entry.identifier not in never_sent(view.compiled, view.selection, view.layout):
        return []
    return [Text("presets.skipped" if view.layout == "scene" else "entries.lost")]
