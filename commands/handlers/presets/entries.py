"""A preset's single entries: `preset entries`, `show`, `toggle` and `edit`."""

from ....assembler.tokens import estimate
from ....errors import UserError
from ....messages import Text
from ....preset_manager.labels import brief
from ....preset_manager.phrases import some_of
from ....preset_manager.selection import switched
from ....scene.outbox import Answer
from ....tavern.preset import BUILT_IN, PresetEntry
from ....tavern.secrets import embedded_json
from ....unicode import folded
from ...lists import Paging, listing, pick
from ...naming import ListOption, matches
from ...request import CommandRequest
from .focus import PresetView, current_focus, if_idle, keep

MAX_EDIT_CHARS = 10_000
SHOWN_CHARS = 500
NAME_COLUMNS = 24

_SWITCH_WORDS = {"on": True, "开": True, "off": False, "关": False}
_RESET_WORDS = ("reset", "还原")
_GROUP_WORDS = {
    "style": ("style", "文风"),
    "pov": ("pov", "视角", "人称"),
    "length": ("length", "字数", "篇幅", "长度"),
    "other": (),
}


async def list_entries(request: CommandRequest) -> Answer:
    focus = await current_focus(request)
    word, page = request.words_and_page()
    on = switched_on(focus)
    options = [o for o in _options(request, focus) if _fits(focus, o.value, folded(word), on)]
    if not options:
        raise UserError("presets.no_such_entry", word=brief(word))
    more = Text("presets.entries_command", word=f" {word}".rstrip())
    return [
        Text("presets.entries_of", name=focus.name),
        *listing(request, _kind(focus), options, page, more),
        Text("presets.entries_hint" if word else "presets.entries_search_hint"),
    ]


async def show_entry(request: CommandRequest) -> Answer:
    focus = await current_focus(request)
    word, page = request.words_and_page()
    if not word or matches(_options(request, focus), request.args):
        word, page = request.args, 1
    entry = _pick(request, focus, word)
    edits = dict(focus.selection.edits)
    text = edits.get(entry.identifier, entry.content)
    facts = [Text("presets.is_on" if entry.identifier in switched_on(focus) else "presets.is_off")]
    facts += [Text("presets.is_edited")] * (entry.identifier in edits)
    heading = Text("presets.shown", name=brief(entry.name), facts=facts, tokens=estimate(text))
    if request.chat.is_group:
        return [heading, Text("presets.show_in_private")]
    paging = Paging.of(len(text), SHOWN_CHARS, page)
    lines: list[Text | str] = [heading, text[paging.span]]
    if turn := paging.turn(Text("presets.show_command", word=word)):
        lines.append(turn)
    return [*lines, Text("presets.show_hint", word=word)]


async def toggle_entry(request: CommandRequest) -> Answer:
    focus = await current_focus(request)
    *words, last = request.args.rsplit(maxsplit=1) or [""]
    wanted = _SWITCH_WORDS.get(folded(last)) if words else None
    entry = _pick(request, focus, request.args if wanted is None else words[0])
    before = switched_on(focus)
    on = entry.identifier not in before if wanted is None else wanted
    await keep(request, focus, focus.selection.with_switch(focus.compiled, entry.identifier, on))
    lines = [Text("presets.switched_on" if on else "presets.switched_off", name=brief(entry.name))]
    entries = focus.compiled.preset.entries
    rivals = [
        entries[key].name for key in focus.compiled.siblings(entry.identifier) if key in before
    ]
    if on and rivals:
        lines.append(Text("presets.rivals_off", names=some_of(rivals)))
    if on:
        lines += _if_skipped(focus, entry)
    return [*lines, *(if_idle(focus) or [Text("presets.toggle_hint")])]


async def edit_entry(request: CommandRequest) -> Answer:
    focus = await current_focus(request)
    word, text = _entry_and_text(request, focus)
    entry = _pick(request, focus, word)
    if not text:
        raise UserError("presets.edit_usage", word=word)
    if len(text) > MAX_EDIT_CHARS:
        raise UserError("presets.edit_too_long", limit=MAX_EDIT_CHARS)
    resets = folded(text) in _RESET_WORDS
    await keep(
        request, focus, focus.selection.with_edit(entry.identifier, None if resets else text)
    )
    lines = [
        Text("presets.reset" if resets else "presets.edited", name=brief(entry.name), word=word)
    ]
    if not resets and entry.identifier not in switched_on(focus):
        lines.append(Text("presets.still_off", word=word))
    return [*lines, *_if_skipped(focus, entry), *if_idle(focus)]


def _entry_and_text(request: CommandRequest, focus: PresetView) -> tuple[str, str]:
    """The entry is the first word, unless the argument starts with a whole name that has spaces."""
    args = request.args
    names = [entry.name for entry in focus.compiled.preset.entries.values()]
    whole = [n for n in names if args.startswith(n) and not args[len(n) : len(n) + 1].strip()]
    word = max([*whole, *args.split(maxsplit=1)[:1]], key=len, default="")
    return word, args[len(word) :].strip()


def _pick(request: CommandRequest, focus: PresetView, word: str) -> PresetEntry:
    if not word:
        raise UserError("presets.which_entry")
    missing = Text("presets.no_such_entry", word=brief(word))
    options = _options(request, focus)
    hidden = focus.compiled.adult if focus.selection.hide_adult else ()
    entries = focus.compiled.preset.entries
    if any(word in (key, entries[key].name) for key in hidden):
        raise UserError("presets.adult_refused")
    return pick(request, _kind(focus), options, word, missing)


def _kind(focus: PresetView) -> str:
    return f"entries of {focus.item.id}"


def _options(request: CommandRequest, focus: PresetView) -> list[ListOption[PresetEntry]]:
    on, edits = switched_on(focus), dict(focus.selection.edits)
    groups = focus.compiled.groups
    grouped = Text("presets.mark_group").render(request.language)
    edited = Text("presets.mark_edited").render(request.language)
    return [
        ListOption(
            key,
            entry.name,
            entry,
            f"{'●' if key in on else '○'} {brief(entry.name, NAME_COLUMNS)}"
            + grouped * (key in groups and len(groups[key].members) > 1)
            + edited * (key in edits),
        )
        for key, entry in focus.compiled.preset.entries.items()
        if is_offered(focus, entry)
    ]


def is_offered(focus: PresetView, entry: PresetEntry) -> bool:
    if focus.selection.hide_adult and entry.identifier in focus.compiled.adult:
        return False
    if entry.identifier in BUILT_IN - {"main"}:
        return not entry.marker and bool(entry.content.strip())
    is_settings = entry.identifier not in focus.compiled.preset.order and embedded_json(
        entry.content
    )
    return not is_settings and entry.identifier not in focus.compiled.dividers


def _fits(focus: PresetView, entry: PresetEntry, word: str, on: set[str]) -> bool:
    group = focus.compiled.groups.get(entry.identifier)
    if word in _SWITCH_WORDS:
        return _SWITCH_WORDS[word] == (entry.identifier in on)
    if group and word in (*_GROUP_WORDS[group.kind], "单选", "groups"):
        return True
    return word in folded(entry.name)


def switched_on(focus: PresetView) -> set[str]:
    entries = switched(focus.compiled, focus.selection, focus.layout)
    return {entry.identifier for entry in entries if entry.enabled}


def _if_skipped(focus: PresetView, entry: PresetEntry) -> list[Text]:
    skipped = entry.identifier in BUILT_IN - {"main"} and entry not in focus.compiled.styles
    return [Text("presets.skipped")] if skipped and focus.layout == "scene" else []
