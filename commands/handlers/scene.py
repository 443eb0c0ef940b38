"""Turn a scene on and off, start a new story, and see where things stand."""

from dataclasses import dataclass

from ...db import posts
from ...db.database import DatabaseReader
from ...messages import Text
from ...preset_manager.labels import brief
from ...scene.actions.actor import Actor
from ...scene.actions.rights import Right
from ...scene.actions.stories import StoryActions
from ...scene.memory.account import SceneAccounts
from ...scene.outbox import Answer
from ...scene.story.assets import AssetLoader
from ...scene.story.greetings import replaces_stub
from ...scene.story.scenes import Scene
from ...scene.story.telling import reply_length
from ...scene.story.turns import Turn, head_of
from ...scene.turn.render import render_turn
from ...scene.turn.schedule import TurnScheduler
from ..command import CommandRequest, command
from ..words import ending, shortened


@dataclass(frozen=True)
class SceneCommands:
    """`on`, `off`, `new` and `status`."""

    db: DatabaseReader
    assets: AssetLoader
    stories: StoryActions
    scheduler: TurnScheduler
    accounts: SceneAccounts

    @command("on", "开 开始 开启 start", Right.LOOK, "scene.about_on", admits=True)
    async def turn_on(self, request: CommandRequest) -> Answer:
        how = _how(request.scene)
        if request.scene.is_on:
            return Text("scene.already_on", how=how)
        head = await self.stories.turn_on(request.actor)
        if head.depth:
            return Text("scene.resumed", turns=head.depth, ending=ending(head.shown), how=how)
        return [Text("scene.started", how=how), *await opening_lines(self.db, request.actor, head)]

    @command("off", "关 关闭 结束 stop", Right.RUN, "scene.about_off")
    async def turn_off(self, request: CommandRequest) -> Answer:
        await self.stories.turn_off(request.actor)
        self.accounts.give_later(request.scene, request.actor.payer)
        return Text("group.solo_ended" if request.scene.solo else "scene.ended")

    @command("new", "新故事 新 重开 init", Right.SET_UP, "scene.about_new", admits=True)
    async def new_story(self, request: CommandRequest) -> Answer:
        story = await self.stories.new_story(request.actor, request.args)
        greeting = await opening_lines(self.db, request.actor, story.first)
        said = [Text("scene.new")] if story.first.shown else []
        others = [Text("timeline.all_stories")] if story.kept else []
        return [*said, *kept_lines(story.kept), *others, *greeting]

    @command("status", "状态", Right.LOOK, "scene.about_status")
    async def status(self, request: CommandRequest) -> Answer:
        scene, assets = request.scene, await self.assets.load(request.scene)
        setup, head = assets.setup, await head_of(self.db, scene.id) or Turn()
        styles = [brief(name) for name in (await self.assets.view(scene, assets.preset)).names_on]
        characters = [shortened(card.name) for card in assets.cards] or [shortened(setup.card.name)]
        lines = [
            Text("scene.status_on" if scene.is_on else "scene.status_off", turns=head.depth),
            Text(
                "scene.status_preset",
                name=shortened(assets.preset.name),
                layout=Text(f"presets.name_{setup.layout}"),
            ),
            Text("scene.status_style", names=styles or Text("scene.none")),
            Text("scene.status_character", name=characters),
        ]
        if assets.lorebooks:
            names = [shortened(book.name, 16) for book in assets.lorebooks[:5]]
            lines.append(Text("scene.status_lore", names=names))
        if scene.is_shared and scene.is_on and scene.keeper:
            lines.append(Text("group.status_keeper", name=request.actor.standing.keeper_name))
            lines += [Text("group.status_edits")] if scene.players_edit else []
        if scene.chat.is_group and assets.players:
            lines.append(Text("scene.status_players", names=setup.user))
        if pov := scene.choices.pov:
            lines.append(Text("telling.status_pov", pov=Text(f"telling.{pov}")))
        if length := reply_length(request.settings, scene):
            lines.append(Text("telling.status_length", length=length))
        if banned := scene.choices.banned_words:
            lines.append(Text("ban.status", n=len(banned)))
        if (temperature := scene.choices.temperature) is not None:
            lines.append(Text("telling.status_temperature", value=f"{temperature:g}"))
        if head.snapshot.model:
            lines.append(Text("scene.status_model", name=head.snapshot.model))
        return [*lines, await self._next_step(scene)]

    async def _next_step(self, scene: Scene) -> Text:
        if not scene.is_on:
            return Text("scene.next_on")
        if self.scheduler.is_writing(scene):
            return Text("scene.next_writing")
        unanswered = await posts.unanswered(self.db, scene.id)
        waiting = [post for post in unanswered if post.status == "waiting"]
        if waiting and (awaited := await self.scheduler.awaited(scene, waiting)):
            return Text("scene.next_round", names=[player.name for player in awaited])
        return Text("scene.next_retry") if unanswered else _how(scene)


async def opening_lines(db: DatabaseReader, actor: Actor, first: Turn) -> list[Text | str]:
    """A story's greeting, to follow an answer; or why the model writes one; or nothing."""
    if not first.shown:
        return [Text("cards.model_opens")] if replaces_stub(first) else []
    return ["", await render_turn(db, actor.scene, first, actor.env.language)]


def kept_lines(save: str) -> list[Text]:
    return [Text("timeline.kept", name=save)] if save else []


def _how(scene: Scene) -> Text:
    return Text("scene.how_group" if scene.is_shared else "scene.how")
