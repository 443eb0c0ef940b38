"""Help, from the table."""

from collections.abc import Mapping, Sequence

from ..messages import Language, Text
from ..scene.outbox import Answer
from ..unicode import folded
from .command import Command
from .request import CommandRequest

Topics = Mapping[str, Sequence[Command]]
Groups = Mapping[str, Sequence[str]]


def show_help(topics: Topics, groups: Groups, request: CommandRequest) -> Answer:
    word, language = folded(request.args), request.language
    names = {topic: Text(f"help.topic_{topic}").render(language) for topic in topics}
    for topic, commands in topics.items():
        if word in (topic, names[topic], *groups.get(topic, ())):
            return [help_line(command, groups, language) for command in commands]
    named = [
        help_line(command, groups, language)
        for commands in topics.values()
        for command in commands
        if word in (command.path, *command.aliases, *command.short)
    ]
    return named or Text("help.overview", topics=list(names.values()))


def help_line(command: Command, groups: Groups, language: Language) -> str:
    arguments, summary = described(command, language)
    typed = f"/sc {spelling(command, groups, language)} {arguments}".rstrip()
    return Text("help.line", typed=typed, summary=summary).render(language)


def spelling(command: Command, groups: Groups, language: Language) -> str:
    if short := [word for word in command.short if word.isascii() == (language == "en")]:
        return short[0]
    if language == "en":
        return command.path
    group = command.path.rpartition(" ")[0]
    return f"{groups[group][0]} {command.aliases[0]}" if group else command.aliases[0]


def described(command: Command, language: Language) -> tuple[str, str]:
    """A command's arguments and summary."""
    arguments, _, summary = Text(command.about).render(language).rpartition("|")
    return arguments, summary
