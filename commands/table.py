"""The one table of commands. Parsing, permissions, help and the command reference all read it."""

from ..scene.outbox import Answer
from .command import Command
from .handlers import (
    cards,
    cast,
    copying,
    doctor,
    group,
    importing,
    lore,
    memory,
    model,
    pre,
    prompt,
    regex_sets,
    saves,
    scene,
    state,
    telling,
    timeline,
    usage,
)
from .handlers.presets import rows as presets
from .help import show_help
from .request import CommandRequest, Rank

# The aliases of a word that has subcommands. The first is the Chinese one.
GROUPS = {
    "preset": ("预设", "style", "文风", "presets", "styles"),
    "card": ("角色", "角色卡", "卡", "cards"),
    "lore": ("世界书", "设定", "lorebook"),
    "pre": ("预处理",),
    "memory": ("记忆",),
}


async def _help(request: CommandRequest) -> Answer:
    return show_help(TOPICS, GROUPS, request)


HELP = Command("help", ("帮助", "?"), Rank.PLAYER, _help, "help.about")

TOPICS: dict[str, tuple[Command, ...]] = {
    "scene": (*scene.COMMANDS, HELP),
    "preset": presets.COMMANDS,
    "card": (*cards.COMMANDS, *cast.COMMANDS),
    "lore": lore.COMMANDS,
    "telling": (*telling.COMMANDS, *model.COMMANDS),
    "timeline": (*timeline.COMMANDS, *saves.COMMANDS),
    "state": state.COMMANDS,
    "group": (*group.COMMANDS, *copying.COMMANDS),
    "pre": pre.COMMANDS,
    "memory": memory.COMMANDS,
    "owner": (
        *importing.COMMANDS,
        *regex_sets.COMMANDS,
        *prompt.COMMANDS,
        *usage.COMMANDS,
        *doctor.COMMANDS,
    ),
}

COMMANDS = tuple(command for commands in TOPICS.values() for command in commands)
