"""A preset's single entries: `preset entries`, `show`, `toggle` and `edit`."""

from dataclasses import dataclass

from ....assembler.tokens import estimate
from ....errors import UserError
from ....messages import Text
from ....preset_manager.labels import brief
from ....preset_manager.phrases import some_of
from ....preset_manager.selection import never_sent
from ....scene.actions.rights import Right
from ....scene.actions.tuning import edit_entry, switch_entry
from ....scene.outbox import Answer
from ....scene.story.assets import AssetLoader
from ....scene.story.preset_view import PresetView
from ....tavern.preset import PresetEntry
from ....unicode import folded
from ...command import CommandRequest, command
from ...lists import ListOption, Paging, listing, matches, pick
from ...words import SWITCH_WORDS, split_last
from .choosing import browsed, if_idle

SHOWN_CHARS = 500
NAME_COLUMNS = 24

_RESET_WORDS = ("reset", "还原")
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
            *listing(request, _kind(view), options, page, more),
            Text("presets.entries_hint" if word else "presets.entries_search_hint"),
        ]

    @command("preset show", "查看", Right.INSPECT, "presets.about_show")
    async def show_entry(self, request: CommandRequest) -> Answer:
        view = await browsed(self.assets, request)
        word, page = request.words_and_page()
        if not word or matches(_options(request, view), request.args):
            word, page = request.args, 1
        entry = _pick(request, view, word)
        edits, text = dict(view.selection.edits), view.text_of(entry)
        state = Text("presets.is_on" if entry.identifier in view.switched_on else "presets.is_off")
        facts = [state, Text("presets.is_edited")] if entry.identifier in edits else [state]
        heading = Text("presets.shown", name=brief(entry.name), facts=facts, tokens=estimate(text))
        if request.chat.is_group:
            return [heading, *_if_skipped(view, entry), Text("presets.show_in_private")]
        paging = Paging.of(len(text), SHOWN_CHARS, page)
        lines: list[Text | str] = [heading, *_if_skipped(view, entry), text[paging.span]]
        if turn := paging.turn(Text("presets.show_command", word=word)):
            lines.append(turn)
        return [*lines, Text("presets.show_hint", word=word)]

    @command("preset toggle", "开关", Right.SET_UP, "presets.about_toggle")
    async def toggle_entry(self, request: CommandRequest) -> Answer:
        view = await browsed(self.assets, request)
        name, last = split_last(request.args)
        wanted = SWITCH_WORDS.get(folded(last)) if name else None
        entry = _pick(request, view, request.args if wanted is None else name)
        on = entry.identifier not in view.switched_on if wanted is None else wanted
        return await set_switch(request, view, entry, on)

    @command("preset edit", "修改 编辑", Right.WRITE_PRESET, "presets.about_edit")
    async def edit(self, request: CommandRequest) -> Answer:
        view = await browsed(self.assets, request)
        word, text = _entry_and_text(request, view)
        entry = _pick(request, view, word)
        if not text:
            raise UserError("presets.edit_usage", word=word)
        resets = folded(text) in _RESET_WORDS
        await edit_entry(request.actor, view, entry, None if resets else text)
        key = "presets.reset" if resets else "presets.edited"
        lines = [Text(key, name=brief(entry.name), word=word)]
        if not resets and entry.identifier not in view.switched_on:
            lines.append(Text("presets.still_off", word=word))
        return [*lines, *_if_skipped(view, entry), *if_idle(view)]


async def set_switch(
    request: CommandRequest, view: PresetView, entry: PresetEntry, on: bool
) -> Answer:
    await switch_entry(request.actor, view, entry, on)
    lines = [Text("presets.switched_on" if on else "presets.switched_off", name=brief(entry.name))]
    entries, siblings = view.compiled.preset.entries, view.compiled.siblings(entry.identifier)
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


def _pick(request: CommandRequest, view: PresetView, word: str) -> PresetEntry:
    if not word:
        raise UserError("presets.which_entry")
    hidden = view.compiled.adult if view.selection.hide_adult else ()
    entries = view.compiled.preset.entries
    if any(word in (key, entries[key].name) for key in hidden):
        raise UserError("presets.adult_refused")
    missing = Text("presets.no_such_entry", word=brief(word))
    return pick(request, _kind(view), _options(request, view), word, missing)


def _kind(view: PresetView) -> str:
    return f"entries of {view.item.id}"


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
    return word in folded(entry.name)


def _if_skipped(view: PresetView, entry: PresetEntry) -> list[Text]:
    if entry.identifier not in never_sent(view.compiled, view.selection, view.layout):
        return []
    return [Text("presets.skipped" if view.layout == "scene" else "entries.lost")]
