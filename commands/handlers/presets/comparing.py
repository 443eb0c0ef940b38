"""`preset diff` and `preset reuse`: all that an update changed, and the edits that it left idle."""

from dataclasses import dataclass, replace

from ....db import library, preset_moves
from ....db.database import DatabaseReader
from ....db.preset_moves import TuningHolder
from ....errors import UserError
from ....library.library import LibraryItem
from ....library.lineage import predecessor, relatives
from ....messages import Text
from ....preset_manager.differences import EntryDifference
from ....preset_manager.labels import brief
from ....preset_manager.selection import never_sent, sequence
from ....scene.actions.rights import Right
from ....scene.actions.tuning import MAX_EDIT_CHARS
from ....scene.actions.updates import put_back
from ....scene.outbox import Answer
from ....scene.story.assets import AssetLoader
from ....scene.story.carrying import VersionStep
from ....scene.story.choices import PresetTuning
from ....scene.story.preset_view import PresetView
from ....scene.story.update_report import UpdateReport
from ....tavern.preset import PresetEntry
from ...command import CommandRequest, UnusableWords, command
from ...lists import ListOption, Paging, asked_page, listing, matches, pick_strictly
from ...words import number_in
from .choosing import browsed, if_idle

SHOWN_CHARS = 300  # Of each text, on one page.
VERSIONS_SEARCHED = 20  # For the name of an entry that is gone.


@dataclass(frozen=True)
class CompareCommands:
    """Read what differs from the version before, and put an idle edit back in force."""

    db: DatabaseReader
    assets: AssetLoader

    @command("preset diff", "差异 对比", Right.SET_UP, "updates.about_diff")
    async def diff(self, request: CommandRequest) -> Answer:
        view = await browsed(self.assets, request)
        report = await self._report(request, view)
        options = _options(request, report)
        notes = [*report.other_changes(), *report.left_behind()]
        if not options and not notes:
            return Text("updates.no_difference", name=view.name)
        if page := asked_page(request):
            lines = listing(request, _kind(view), options, page, Text("updates.list_command"))
            heading = Text("updates.differences", name=view.name)
            hint = [Text("updates.read_one")] if options else []
            return [heading, *(notes if page == 1 else []), *lines, *hint]
        request.actor.require(Right.INSPECT)
        word, page = request.words_and_page()
        if not word or matches(options, request.args):
            word, page = request.args, 1
        return _texts(request, report, _pick(request, view, report, word), word, page)

    @command("preset reuse", "放回", Right.WRITE_PRESET, "updates.about_reuse")
    async def reuse(self, request: CommandRequest) -> Answer:
        if not request.args:
            raise UnusableWords
        view = await browsed(self.assets, request)
        report = await self._report(request, view)
        word, *place = request.args.split(maxsplit=1)
        if not number_in(word) and matches(_options(request, report), request.args):
            word, place = request.args, []
        found, edits = _pick(request, view, report, word), dict(view.selection.edits)
        if not found.is_gone or (key := found.entry.identifier) not in edits:
            raise UserError("updates.not_idle", name=report.name_of(found))
        entry = _named(view, place[0]) if place else _first_sent(view)
        # Only an author's text gives way, and only that of an entry which was named.
        kept = edits.get(entry.identifier, "" if place else entry.content)
        text = f"{kept}\n\n{edits[key]}" if kept else edits[key]
        if len(text) > MAX_EDIT_CHARS:
            raise UserError("updates.no_room", name=brief(entry.name), limit=MAX_EDIT_CHARS)
        await put_back(request.actor, view, key, entry, text)
        said = "updates.put_after" if kept else "updates.put_instead"
        return [Text(said, name=report.name_of(found), entry=brief(entry.name)), *if_idle(view)]

    async def _report(self, request: CommandRequest, view: PresetView) -> UpdateReport:
        """With the edits that earlier updates left idle, too."""
        scene, old = request.scene, await self._version_before(request, view.item)
        step = await VersionStep.between(self.assets.library, old, view.item)
        report = await UpdateReport.of(step, scene.choices, hides_adult=scene.hides_adult)
        if scene.choices.preset == old.id:  # It has yet to move, so nothing was left behind.
            report = replace(report, left=PresetTuning())
        listed = {*view.compiled.preset.entries, *(d.entry.identifier for d in report.differences)}
        idle = [
            EntryDifference(await self._last_seen(view, key, text), None, ("removed",))
            for key, text in view.selection.edits
            if key not in listed
        ]
        return replace(report, differences=[*idle, *report.differences])

    async def _version_before(self, request: CommandRequest, item: LibraryItem) -> LibraryItem:
        """The item itself if it has none."""
        origins = await preset_moves.origins(self.db, item)
        if own := origins.get(TuningHolder(request.scene.id)):
            return await self.assets.preset(own)
        if history := await library.history(self.db, item):
            return history[0]
        earlier = await predecessor(self.db, item, request.scene.choices.preset)
        return earlier.item if earlier else item

    async def _last_seen(self, view: PresetView, key: str, text: str) -> PresetEntry:
        """With no version left to name it, an edit goes by its first words; in a group, by none."""
        kin = [each.item for each in reversed(await relatives(self.db, view.item))]
        past = [old for item in (view.item, *kin) for old in await library.history(self.db, item)]
        for version in (*kin, *past)[:VERSIONS_SEARCHED]:
            compiled = await self.assets.library.preset(version)
            if key in compiled.preset.entries:
                is_hidden = view.selection.hide_adult and key in compiled.adult
                return PresetEntry(key, "…") if is_hidden else compiled.preset.entries[key]
        return PresetEntry(key, "…" if view.selection.hide_adult else text)


def _kind(view: PresetView) -> str:
    return f"differences of {view.item.id}"


def _options(request: CommandRequest, report: UpdateReport) -> list[ListOption[EntryDifference]]:
    ordered = {each.entry.identifier: each for each in (*report.clashes, *report.differences)}
    return [
        ListOption(
            key,
            "" if report.hides(each) else each.entry.name,
            each,
            report.line(each).render(request.language),
        )
        for key, each in ordered.items()
    ]


def _pick(
    request: CommandRequest, view: PresetView, report: UpdateReport, word: str
) -> EntryDifference:
    if number_in(word) is not None and request.session.kind != _kind(view):
        raise UserError("updates.list_first")
    missing = Text("updates.no_such_difference", word=brief(word))
    found = pick_strictly(request, _kind(view), _options(request, report), word, missing)
    if report.hides(found):
        raise UserError("presets.adult_refused")
    return found


def _texts(
    request: CommandRequest, report: UpdateReport, found: EntryDifference, word: str, page: int
) -> Answer:
    own = dict(report.selection.edits).get(found.entry.identifier)
    texts = {} if own is None else {"own_text": own}
    if not request.chat.is_group:  # A preset's text is not for a whole group to read.
        texts["old_text" if found.is_gone else "new_text"] = found.entry.content
        if found.before and found.before.content != found.entry.content:
            texts["old_text"] = found.before.content
    paging = Paging.of(max(map(len, texts.values()), default=0), SHOWN_CHARS, page)
    lines: list[Text | str] = [report.line(found)]
    for label, text in texts.items():
        lines += [Text(f"updates.{label}"), text[paging.span]] if text[paging.span] else []
    if turn := paging.turn(Text("updates.read_command", word=word)):
        lines.append(turn)
    if request.chat.is_group:
        lines.append(Text("updates.in_private", name=report.step.new.name))
    if own is not None:
        key = "updates.how_to_reuse" if found.is_gone else "updates.how_to_yield"
        lines.append(Text(key, word=word, name=found.entry.name))
    return lines


def _usable(view: PresetView) -> list[PresetEntry]:
    unsent = never_sent(view.compiled, view.selection, view.layout)
    return [e for key, e in view.offered.items() if key not in unsent and e.triggered]


def _named(view: PresetView, word: str) -> PresetEntry:
    """Never by number: the last list was that of the differences."""
    found = matches([ListOption(e.identifier, e.name, e) for e in _usable(view)], word)
    if len(found) != 1 or (number_in(word) is not None and found[0].name != word):
        raise UserError("updates.which_place")
    return found[0].value


def _first_sent(view: PresetView) -> PresetEntry:
    """Not a style, which the next `use` would switch off, nor one that opens a tag for others."""
    usable = {entry.identifier for entry in _usable(view)} - view.compiled.groups.keys()
    for entry in sequence(view.compiled, view.selection, view.layout):
        if entry.identifier in usable - view.compiled.style_frames:
            return entry
    raise UserError("updates.which_place")
