"""How the story is told: its length, its point of view and its clock."""

from ...errors import UserError
from ...messages import Text
from ...scene.outbox import Answer
from ...scene.story.assets import cast_of
from ...scene.story.choices import PointOfView
from ...scene.turn.day_plan import day_plan, written_plan
from ...scene.turn.prompt import reply_length
from ...unicode import folded
from ..command import Command
from ..naming import number_in
from ..request import CommandRequest, Rank

MIN_LENGTH, MAX_LENGTH = 20, 10_000

_POINTS_OF_VIEW: dict[PointOfView, tuple[str, ...]] = {
    "first": ("1", "一", "第一", "第一人称", "1st"),
    "second": ("2", "二", "第二", "第二人称", "2nd"),
    "third": ("3", "三", "第三", "第三人称", "3rd"),
}


async def length(request: CommandRequest) -> Answer:
    if request.args:
        request.require(Rank.KEEPER)
        wanted = 0 if request.means_none() else number_in(request.args.removesuffix("字"))
        if wanted is None or (wanted and not MIN_LENGTH <= wanted <= MAX_LENGTH):
            raise UserError("telling.bad_length", low=MIN_LENGTH, high=MAX_LENGTH)
        await request.choose(request.scene.choices.but(length=wanted))
    current = reply_length(request.services, request.scene)
    return Text("telling.length" if current else "telling.no_length", length=current)


async def point_of_view(request: CommandRequest) -> Answer:
    if word := folded(request.args):
        request.require(Rank.KEEPER)
        named = [pov for pov, words in _POINTS_OF_VIEW.items() if word in (pov, *words)]
        if not named and not request.means_none():
            raise UserError("telling.bad_pov")
        await request.choose(request.scene.choices.but(pov=named[0] if named else None))
    return Text("telling.pov", pov=Text(f"telling.{request.scene.choices.pov or 'own'}"))


async def schedule(request: CommandRequest) -> Answer:
    if (wanted := request.switch()) is not None:
        request.require(Rank.KEEPER)
        await request.choose(request.scene.choices.but(schedule=wanted))
    if not request.scene.choices.schedule:
        return Text("telling.schedule_off")
    if wanted:
        return Text("telling.schedule_on")
    request.services.spawn(_show_plan(request))  # It may take a model call; commands do not wait.
    return None


async def _show_plan(request: CommandRequest) -> None:
    services, scene = request.services, request.scene
    try:
        cast = await cast_of(services, scene)
        if not await written_plan(services, scene, cast):
            await services.agents.admit(request.payer)
        plan = await day_plan(services, scene, cast, request.payer)
        said = Text("telling.plan", name=cast.setup.card.name, plan=plan)
    except UserError as error:
        said = error.text
    services.outbox.say(request.chat, said)


COMMANDS = (
    Command("length", ("长度", "字数"), Rank.PLAYER, length, "telling.about_length"),
    Command("pov", ("视角", "人称"), Rank.PLAYER, point_of_view, "telling.about_pov"),
    Command("schedule", ("日程",), Rank.PLAYER, schedule, "telling.about_schedule"),
)
