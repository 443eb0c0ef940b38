"""How the story is told: its length, point of view, temperature, clock and model."""

import re
from dataclasses import dataclass
from math import nan

from ...errors import UserError
from ...messages import Text
from ...preset_manager.overruled import Topic, overruled
from ...preset_manager.phrases import some_of
from ...scene.actions.options import (
    set_length,
    set_model,
    set_point_of_view,
    set_schedule,
    set_temperature,
)
from ...scene.actions.rights import Right
from ...scene.outbox import Answer, Outbox
from ...scene.story.assets import AssetLoader
from ...scene.story.choices import PointOfView
from ...scene.story.telling import reply_length
from ...scene.turn.day_plan import DayPlanner
from ...unicode import folded
from ..command import CommandRequest, command
from ..lists import ListOption, listing, pick
from ..words import number_in, shortened

_POINTS_OF_VIEW: dict[PointOfView, tuple[str, ...]] = {
    "first": ("1", "一", "第一", "第一人称", "1st"),
    "second": ("2", "二", "第二", "第二人称", "2nd"),
    "third": ("3", "三", "第三", "第三人称", "3rd"),
}
_DECIMAL = re.compile(r"[0-9]{1,3}(?:\.[0-9]{0,4})?|\.[0-9]{1,4}")


@dataclass(frozen=True)
class TellingCommands:
    """`length`, `pov`, `temperature`, `schedule` and `model`. Sent bare, each shows its value."""

    assets: AssetLoader
    days: DayPlanner
    outbox: Outbox

    @command("length", "长度 字数", Right.LOOK, "telling.about_length")
    async def length(self, request: CommandRequest) -> Answer:
        if request.args:
            wanted = 0 if request.means_none() else number_in(request.args.removesuffix("字"))
            await set_length(request.actor, wanted)
        current = reply_length(request.settings, request.scene)
        if not current:
            return Text("telling.no_length")
        return [Text("telling.length", length=current), *await self._set_aside(request, "length")]

    @command("pov", "视角 人称", Right.LOOK, "telling.about_pov")
    async def point_of_view(self, request: CommandRequest) -> Answer:
        if word := folded(request.args):
            named = [pov for pov, words in _POINTS_OF_VIEW.items() if word in (pov, *words)]
            if not named and not request.means_none():
                raise UserError("telling.bad_pov")
            await set_point_of_view(request.actor, named[0] if named else None)
        pov = request.scene.choices.pov
        said = Text("telling.pov", pov=Text(f"telling.{pov or 'own'}"))
        return [said, *await self._set_aside(request, "pov")] if pov else said

    async def _set_aside(self, request: CommandRequest, topic: Topic) -> list[Text]:
        """Names the preset's entries that give way to the chat's own rule."""
        preset = await self.assets.preset(request.scene.choices.preset)
        view = await self.assets.view(request.scene, preset)
        names = [e.name for e in overruled(view.compiled, view.selection, view.layout, [topic])]
        return [Text("telling.set_aside", names=some_of(names))] if names else []

    @command("temperature", "温度", Right.LOOK, "telling.about_temperature")
    async def temperature(self, request: CommandRequest) -> Answer:
        if word := folded(request.args).replace("。", ".").replace(",", "."):
            if _DECIMAL.fullmatch(word):  # 0 is a temperature here, not "none".
                await set_temperature(request.actor, float(word))
            else:  # Any other word is refused as a number out of range is.
                is_reset = request.means_none() or word in ("预设", "preset")
                await set_temperature(request.actor, None if is_reset else nan)
        if (own := request.scene.choices.temperature) is not None:
            return Text("telling.temperature", value=f"{own:g}")
        presets = (await self.assets.load(request.scene)).setup.preset.preset.params.temperature
        if presets is None:
            return Text("telling.no_temperature")
        return Text("telling.presets_temperature", value=f"{presets:g}")

    @command("schedule", "日程", Right.LOOK, "telling.about_schedule")
    async def schedule(self, request: CommandRequest) -> Answer:
        if (wanted := request.switch()) is not None:
            await set_schedule(request.actor, wanted)
        if wanted or not request.scene.choices.schedule:
            return Text("telling.schedule_on" if wanted else "telling.schedule_off")

        async def plan() -> Answer:  # It may take a model call.
            setup = (await self.assets.load(request.scene)).setup
            today = await self.days.today(request.scene, setup, request.actor.payer)
            return Text("telling.plan", name=setup.card.name, plan=today)

        self.outbox.say_later(request.chat, plan())
        return None

    @command("model", "模型", Right.CONFIGURE, "model.about")
    async def model(self, request: CommandRequest) -> Answer:
        if not (names := list(dict.fromkeys(request.settings.models.choices))):
            return Text("model.none_listed")
        default = Text("model.default").render(request.language)
        current = request.scene.choices.model if request.scene.choices.model in names else ""
        mark = Text("model.current").render(request.language)
        options = [
            ListOption(key, name, key, shortened(name) + mark * (key == current))
            for key, name in zip(("", *names), (default, *names), strict=True)
        ]
        words, page = request.words_and_page()
        if not request.args or folded(words) in ("page", "页"):
            lines = listing(request, "model", options, page, Text("model.more"))
            return [Text("model.heading"), *lines, Text("model.how")]
        missing = Text("model.unknown", word=shortened(request.args))
        is_default = request.means_none() and request.args not in names
        chosen = "" if is_default else pick(request, "model", options, request.args, missing)
        await set_model(request.actor, chosen)
        return Text("model.chosen", name=chosen or default)
