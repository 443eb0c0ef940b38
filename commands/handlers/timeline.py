"""Take back, write again or change the story's last turn."""

from dataclasses import dataclass

from ...db import turns, unsent
from ...db.database import DatabaseReader
from ...errors import UserError
from ...messages import Text
from ...scene.actions.rights import Right
from ...scene.actions.timeline import TimelineActions
from ...scene.answer_html import panel_sheet
from ...scene.menus.picking import with_digits
from ...scene.menus.status import titled
from ...scene.menus.trees import all_lines
from ...scene.outbox import Answer, PictureAnswer
from ...scene.reply import SidePanel
from ...scene.story.turns import last_turn, turn_by_id
from ...scene.turn.render import render_turn
from ...unicode import folded
from ..command import CommandRequest, UnusableWords, command
from ..rewording import old_and_new
from ..words import ending, number_in, shortened
from .scene import kept_lines


@dataclass(frozen=True)
class TimelineCommands:
    """`retry`, `swipe`, `undo`, `edit`, `continue`, `last` and `more`."""

    db: DatabaseReader
    actions: TimelineActions

    @command("retry", "重试 重写 重来 重roll", Right.REDO, "timeline.about_retry")
    async def retry(self, request: CommandRequest) -> Answer:
        question = ("retry", await turns.head_id(self.db, request.scene.id))
        confirmed = request.asked == question
        if tools := await self.actions.retry(request.actor, request.args, confirmed=confirmed):
            request.session.question = question
        return Text("timeline.repeats_tools", tools=tools) if tools else None

    @command("swipe", "切换 换", Right.REDO, "timeline.about_swipe")
    async def swipe(self, request: CommandRequest) -> Answer:
        turn, takes = await self.actions.swipe(request.actor, request.number())
        label = Text("timeline.take", number=turn.take, count=takes)
        ids = await turns.takes(self.db, turn.move_id)
        styles = [(await turn_by_id(self.db, key)).snapshot.style for key in ids]
        if (style := turn.snapshot.style) and set(styles) - {style, ""}:
            others = [f"{n} {name}" for n, name in enumerate(styles, 1) if name and n != turn.take]
            label = Text("styles.take", **label.values, style=style, others=others)
        return [label, await render_turn(self.db, request.scene, turn, request.language)]

    @command("undo", "撤回 撤销", Right.REDO, "timeline.about_undo")
    async def undo(self, request: CommandRequest) -> Answer:
        if not (wanted := number_in(with_digits(request.args).removesuffix("步") or "1")):
            raise UnusableWords
        undone = await self.actions.undo(request.actor, wanted)
        if undone.head is None:
            said = Text("timeline.withdrawn")
        elif not undone.head.shown:
            said = Text("timeline.undone_all")
        else:
            key = "undone_steps" if wanted > 1 else "reverted" if undone.was_revision else "undone"
            said = Text(f"timeline.{key}", n=undone.steps, ending=ending(undone.head.shown))
        still_done = [Text("timeline.tools_stay", tools=undone.tools)] if undone.tools else []
        cast = [Text("cast.now", names=undone.cast)] if undone.cast else []
        return [said, *cast, *still_done, *kept_lines(undone.kept)]

    @command("edit", "修改 改", Right.REWRITE, "timeline.about_edit")
    async def edit(self, request: CommandRequest) -> Answer:
        reply = (await last_turn(self.db, request.scene.id)).reply
        old, new = old_and_new(request.args, reply)
        if old:
            times = await self.actions.reword(request.actor, old, new)
            key = "timeline.reworded" if new else "timeline.words_removed"
            return Text(key, old=shortened(old), new=shortened(new), n=times)
        await self.actions.edit(request.actor, new)
        return Text("timeline.edited")

    @command("continue", "继续 续写", Right.REDO, "timeline.about_continue")
    async def continue_reply(self, request: CommandRequest) -> None:
        await self.actions.continue_reply(request.actor, request.args)

    @command("last", "上一条 重发", Right.LOOK, "timeline.about_last")
    async def last(self, request: CommandRequest) -> Answer:
        if not (head := await last_turn(self.db, request.scene.id)).shown:
            raise UserError("timeline.nothing_yet")
        text = await render_turn(self.db, request.scene, head, request.language)
        owed = await unsent.of_scene(self.db, request.scene.id)
        # One that is owed whole follows any command, and would arrive twice.
        return None if owed and owed["on_path"] and owed["text"] == text else text

    @command("more", "更多", Right.LOOK, "timeline.about_more")
    async def more(self, request: CommandRequest) -> Answer:
        if folded(request.args) not in ("", "text", "文字", "文本"):
            raise UnusableWords
        snapshot = (await last_turn(self.db, request.scene.id)).snapshot
        values = "\n".join(all_lines(snapshot.card_variables, request.language))
        title = Text("panels.variables").render(request.language)
        own = [SidePanel(title, values, "", "status")] if values else []
        if not (panels := titled([*snapshot.panels, *own], request.language)):
            raise UserError("timeline.no_panels")
        text = "\n\n".join(f"【{panel.title}】\n{panel.text}" for panel in panels)
        if request.args or not any(panel.html for panel in panels):
            return text
        return PictureAnswer(panel_sheet(panels, request.language), text)
