"""`preset changes`: how a chat's preset differs from its author's."""

from dataclasses import dataclass, replace

from ....messages import Text
from ....preset_manager.labels import brief
from ....scene.actions.rights import Right
from ....scene.outbox import Answer
from ....scene.story.assets import AssetLoader
from ....scene.story.choices import SceneChoices
from ....scene.story.preset_view import PresetView
from ...command import CommandRequest, command
from ...lists import ListOption, listing
from .choosing import browsed, if_idle
from .entries import NAME_COLUMNS


@dataclass(frozen=True)
class ChangeCommands:
    """`preset changes`."""

    assets: AssetLoader

    @command("preset changes", "改动 变更", Right.SET_UP, "saved.about_changes")
    async def changes(self, request: CommandRequest) -> Answer:
        page, view = request.number() or 1, await browsed(self.assets, request)
        own, edits = request.scene.choices, dict(view.selection.edits)
        # The styles that one's own stands in for were not switched off.
        bare = SceneChoices(adult=own.adult, own_style=own.own_style)
        untuned = replace(request.scene, choices=bare)
        authors = replace(await self.assets.view(untuned, view.item), layout=view.layout)
        flipped = view.switched_on ^ authors.switched_on
        options = []
        for key, entry in view.offered.items():
            marks = [Text("presets.is_edited")] if key in edits else []
            if key in flipped:
                marks.append(Text("saved.now_on" if key in view.switched_on else "saved.now_off"))
            if marks and key in authors.compiled.preset.entries:
                line = Text("saved.change", name=brief(entry.name, NAME_COLUMNS), marks=marks)
                options.append(ListOption(key, entry.name, entry, line.render(request.language)))
        rest = [Text("saved.own_style", name=view.own_style.name)] if view.own_style else []
        if own.tuning(view.item.id).layout:
            rest.append(Text("saved.layout", layout=Text(f"presets.name_{view.layout}")))
        rest += [*telling_lines(own), *idle_lines(view)]
        if not (options or rest):
            return Text("saved.no_changes", name=view.name)
        more, keys = Text("saved.changes_command"), {option.key for option in options}
        return [
            Text("saved.changes_of", name=view.name),
            *listing(request, f"entries of {view.item.id}", options, page, more),
            *rest,
            *([Text("saved.give_back_text")] if keys & edits.keys() else []),
            *([Text("saved.give_back_switch")] if keys & flipped else []),
            *if_idle(view),
        ]


def idle_lines(view: PresetView) -> list[Text]:
    """About the edits whose entries are gone."""
    idle = dict(view.selection.edits).keys() - view.compiled.preset.entries.keys()
    return [Text("updates.idle", n=len(idle))] if idle else []


def telling_lines(choices: SceneChoices) -> list[Text]:
    """The length and point of view, where they are set."""
    lines = [Text("saved.length", length=choices.length)] if choices.length else []
    return lines + ([Text("saved.pov", pov=Text(f"telling.{choices.pov}"))] if choices.pov else [])
