"""The one table of commands. Parsing, help and the command reference all read it."""

from ..messages import Text
from ..scene.actions.rights import Right
from ..scene.outbox import Answer
from ..unicode import folded
from .command import GROUPS, CommandRequest, command, commands_of
from .handlers.cards import CardCommands
from .handlers.doctor import DoctorCommands
from .handlers.group import GroupCommands
from .handlers.importing import ImportCommands
from .handlers.items import ItemCommands
from .handlers.lore import LoreCommands
from .handlers.memory import MemoryCommands
from .handlers.pre import PreprocessCommands
from .handlers.presets.entries import EntryCommands
from .handlers.presets.styles import StyleCommands
from .handlers.presets.whole import PresetCommands
from .handlers.prompt import PromptCommands
from .handlers.saves import SaveCommands
from .handlers.scene import SceneCommands
from .handlers.state import StateCommands
from .handlers.telling import TellingCommands
from .handlers.timeline import TimelineCommands
from .handlers.usage import UsageCommands
from .words import shortened


class HelpCommands:
    """`help`, which is made from the table."""

    @command("help", "帮助 ?", Right.LOOK, "help.about")
    async def help(self, request: CommandRequest) -> Answer:
        word, language = folded(request.args), request.language
        names = {topic: Text(f"help.topic_{topic}").render(language) for topic in TOPICS}
        for topic, commands in TOPICS.items():
            if word in (topic, names[topic], *GROUPS.get(topic, ())):
                return [row.usage(language) for row in commands]
        if named := [row for row in COMMANDS if word in (row.path, *row.aliases, *row.short)]:
            return [row.usage(language) for row in named]
        key = "help.no_topic" if word else "help.overview"
        return Text(key, word=shortened(word), topics=list(names.values()))


_IMPORTS = {row.path: row for row in commands_of(ImportCommands)}  # Each under its own topic.
_PRESETS = commands_of(StyleCommands, PresetCommands, EntryCommands)
_OWNERS = commands_of(ItemCommands, PromptCommands, UsageCommands, DoctorCommands)

TOPICS = {
    "scene": commands_of(SceneCommands, HelpCommands),
    "preset": (_IMPORTS["preset import"], *_PRESETS, _IMPORTS["preset update"]),
    "card": (_IMPORTS["card import"], *commands_of(CardCommands)),
    "lore": (_IMPORTS["lore import"], *commands_of(LoreCommands)),
    "telling": commands_of(TellingCommands),
    "timeline": commands_of(TimelineCommands, SaveCommands),
    "state": commands_of(StateCommands),
    "group": commands_of(GroupCommands),
    "pre": (*commands_of(PreprocessCommands), _IMPORTS["pre import"]),
    "memory": commands_of(MemoryCommands),
    "owner": (_IMPORTS["import"], *_OWNERS),
}

COMMANDS = tuple(row for commands in TOPICS.values() for row in commands)
