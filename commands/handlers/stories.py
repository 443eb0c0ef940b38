"""`/scene story` and `recap`: find a story again, and see what happened in it."""

from dataclasses import dataclass
from datetime import datetime

from ...db import saves
from ...db.database import DatabaseReader
from ...db.upkeep import BACKUP_DAYS
from ...errors import UserError
from ...messages import Text
from ...preset_manager.phrases import some_of
from ...scene.actions.rights import Right
from ...scene.actions.saves import SaveActions
from ...scene.actions.shelf import ShelfActions
from ...scene.memory.recap import Recapper
from ...scene.outbox import Answer, Outbox
from ...scene.story.assets import AssetLoader
from ...scene.story.shelf import ListedStory, current_story, stories_of
from ...unicode import folded
from ..command import CommandRequest, command
from ..lists import ListOption, listing, pick_strictly
from ..words import CONFIRM_WORDS, ending, number_in, shortened, split_last, unquoted

LONG_STORY_TURNS = 500


@dataclass(frozen=True)
class StoryCommands:
    """The `story` commands, and `recap`."""

    db: DatabaseReader
    assets: AssetLoader
    saves: SaveActions
    shelf: ShelfActions
    recapper: Recapper
    outbox: Outbox

    @command("story list", "列表", Right.LOOK, "stories.about_list", default=True)
    async def list_stories(self, request: CommandRequest) -> Answer:
        return await self._list(request, request.number() or 1)

    @command("story use", "继续 用 选择 切换", Right.SET_UP, "stories.about_use", admits=True)
    async def use(self, request: CommandRequest) -> Answer:
        if not request.args:
            return await self._list(request)
        story = await self._picked(request, request.args)
        head = await self.saves.resume(request.actor, story)
        said = Text("stories.resumed", name=story.name, turns=head.depth, ending=ending(head.shown))
        return [said, *(await self.assets.load(request.scene)).problems]

    @command("story rename", "改名 重命名", Right.RUN, "stories.about_rename")
    async def rename(self, request: CommandRequest) -> Answer:
        first, *rest = request.args.split(maxsplit=1) or [""]
        is_numbered = number_in(first) is not None
        if not (name := "".join(rest) if is_numbered else request.args):
            raise UserError("stories.rename_how")
        story = await (self._picked(request, first) if is_numbered else self._current(request))
        name = await self.shelf.rename(request.actor, story, unquoted(name))
        return Text("stories.renamed", old=story.name, name=name)

    @command("story delete", "删除 删", Right.RUN, "stories.about_delete")
    async def delete(self, request: CommandRequest) -> Answer:
        rest, last = split_last(request.args)
        is_sure = folded(last) in CONFIRM_WORDS
        word = rest if is_sure else request.args
        options = await self._options(request)
        asked = next((o.value for o in options if request.asked == _question(o.value)), None)
        if not (story := await self._picked(request, word) if word else asked):
            return await self._list(request)
        self.shelf.check_delete(request.actor, story)
        if is_sure and story == asked:
            if story.turns > LONG_STORY_TURNS:
                self.outbox.say(request.chat, Text("stories.deleting"))
            await self.shelf.delete(request.actor, story)
            said = Text("stories.deleted", name=story.name)
            return [said, Text("timeline.what_remains", days=BACKUP_DAYS)]
        request.session.question = _question(story)
        lines = [Text("stories.delete_sure", line=_line(request, story))]
        if names := await saves.names_in(self.db, request.scene.id, story.id):
            lines.append(Text("timeline.erases_saves", names=some_of(names, 3)))
        lines += [Text("stories.delete_closes")] if story.is_current and request.scene.is_on else []
        return [*lines, Text("stories.delete_how")]

    @command("recap", "回顾 前情 前情提要", Right.LOOK, "stories.about_recap")
    async def recap(self, request: CommandRequest) -> Answer:
        scene, story, payer = request.scene, await self._current(request), request.actor.payer
        sources = await self.recapper.sources(scene, story)
        if not sources.recent:
            raise UserError("timeline.nothing_yet")

        async def told() -> Answer:
            text = await self.recapper.tell(scene, sources, payer, request.language)
            return Text("stories.recap", name=story.name, turns=story.turns, text=text)

        self.outbox.say_later(request.chat, told())
        return None

    async def _list(self, request: CommandRequest, page: int = 1) -> Answer:
        if not (options := await self._options(request)):
            return Text("stories.none")
        other = next((n for n, option in enumerate(options, 1) if not option.value.is_current), 1)
        lines = listing(request, "story", options, page, Text("stories.more"))
        return [*lines, Text("stories.pick", n=other)]

    async def _current(self, request: CommandRequest) -> ListedStory:
        if story := await current_story(self.db, request.scene.id, request.language):
            return story
        raise UserError("stories.no_current")

    async def _picked(self, request: CommandRequest, word: str) -> ListedStory:
        missing = Text("stories.missing", name=shortened(word))
        return pick_strictly(request, "story", await self._options(request), word, missing)

    async def _options(self, request: CommandRequest) -> list[ListOption[ListedStory]]:
        options = []
        for story in await stories_of(self.db, request.scene.id, request.language):
            line = _line(request, story)
            shown = Text("stories.current", line=line) if story.is_current else line
            key = f"story:{story.id}"
            options.append(ListOption(key, story.name, story, shown.render(request.language)))
        return options


def _question(story: ListedStory) -> tuple[str, int]:
    return "story delete", story.id


def _line(request: CommandRequest, story: ListedStory) -> Text:
    now = request.actor.env.now()
    when = datetime.fromtimestamp(max(story.played_at, 0), now.tzinfo)
    day = when.strftime("%m-%d" if when.year == now.year else "%Y-%m-%d")
    facts = Text("stories.facts", turns=story.turns, day=day)
    if cards := [shortened(name, 12) for name in story.cards]:
        facts = Text("stories.with_cards", cards=cards, facts=facts)
    return Text("stories.line", name=story.name, facts=facts)
