"""The one table of commands, gathered from the `@command` rows in `handlers/`.

Parsing, help and the command reference all read it.
"""

from ..messages import Text
from ..scene.actions.rights import Right
from ..scene.outbox import Answer
from ..unicode import folded
from .command import GROUPS, Command, CommandRequest, command, commands_of
from .handlers.ban import BanCommands
from .handlers.card_editing import CardEditingCommands
from .handlers.cards import CardCommands
from .handlers.dice import DiceCommands
from .handlers.doctor import DoctorCommands
from .handlers.files import FileCommands
from .handlers.group import GroupCommands
from .handlers.importing import ImportCommands
from .handlers.keeper import KeeperCommands
from .handlers.lore import LoreCommands
from .handlers.lore_editing import LoreEditingCommands
from .handlers.memory import MemoryCommands
from .handlers.pre import PreprocessCommands
from .handlers.pre_editing import TemplateCommands
from .handlers.presets.changes import ChangeCommands
from .handlers.presets.comparing import CompareCommands
from .handlers.presets.entries import EntryCommands
from .handlers.presets.saved import SavedPresetCommands
from .handlers.presets.styles import StyleCommands
from .handlers.presets.updates import UpdateCommands
from .handlers.presets.whole import PresetCommands
from .handlers.prompt import PromptCommands
from .handlers.regex import RegexCommands
from .handlers.saves import SaveCommands
from .handlers.scene import SceneCommands
from .handlers.state import StateCommands
from .handlers.stories import StoryCommands
from .handlers.suggest import SuggestCommands
from .handlers.telling import TellingCommands
from .handlers.timeline import TimelineCommands
from .handlers.usage import UsageCommands
from .handlers.whispers import WhisperCommands
from .words import shortened

# Other words that open a topic of help.
_ALSO = {"model": ("telling", "叙述"), "retry": ("timeline", "时间线")}


class HelpCommands:
    """`help`, which is made from the table."""

    @command("help", "帮助 ?", Right.LOOK, "help.about")
    async def help(self, request: CommandRequest) -> Answer:
        word, language = folded(request.args), request.language
        names = {topic: Text(f"help.topic_{topic}").render(language) for topic in TOPICS}
        for topic, commands in TOPICS.items():
            if word in (topic, names[topic], *GROUPS.get(topic, ()), *_ALSO.get(topic, ())):
                more = [Text("help.see_tuning")] if topic == "preset" else []
                more += [Text("help.see_editing")] if topic in ("card", "lore") else []
                return [*(row.usage(language) for row in commands), *more]
        typed = tuple(word.split())
        if named := [row for row in COMMANDS if word in row.aliases or typed in row.spellings]:
            return [row.usage(language) for row in named]
        key = "help.no_topic" if word else "help.overview"
        return Text(key, word=shortened(word), topics=list(names.values()))


_HANDLERS = {
    "scene": (SceneCommands, SuggestCommands, HelpCommands),
    "preset": (StyleCommands, PresetCommands, UpdateCommands),
    "tuning": (EntryCommands, ChangeCommands, SavedPresetCommands, CompareCommands),
    "card": (CardCommands,),
    "lore": (LoreCommands,),
    "editing": (CardEditingCommands, LoreEditingCommands),
    "model": (TellingCommands, BanCommands, RegexCommands),
    "retry": (TimelineCommands,),
    "story": (StoryCommands, SaveCommands),
    "state": (StateCommands, DiceCommands),
    "group": (GroupCommands, WhisperCommands, KeeperCommands),
    "pre": (PreprocessCommands, TemplateCommands),
    "memory": (MemoryCommands,),
    "owner": (ImportCommands, FileCommands, PromptCommands, UsageCommands, DoctorCommands),
}


def _by_topic() -> dict[str, list[Command]]:
    """An owner's subcommand, such as an import, stands under its first word. Imports come first."""
    topics: dict[str, list[Command]] = {topic: [] for topic in _HANDLERS}
    for topic, handlers in _HANDLERS.items():
        for row in commands_of(*handlers):
            first, _, last = row.path.rpartition(" ")
            rows = topics[first if topic == "owner" and first in topics else topic]
            rows.insert(0 if last == "import" else len(rows), row)
    return topics


TOPICS = _by_topic()
COMMANDS = tuple(row for rows in TOPICS.values() for row in rows)
