"""Several cards in one turn. Each has an expander of its own, and so its own names and state."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...messages import Text
from ...tavern import mvu
from ...tavern.macros.variables import GLOBAL, LOCAL
from ...tavern.mvu.commands import TreeCommand, find_commands
from ...tavern.mvu.editing import editor_for
from ...tavern.mvu.paths import exists
from ...tavern.script_runner import ScriptRunner, Stage
from ...tavern.scripts import ScriptPlacement
from ..inputs import OF_A_CARD, CardVariables, HistoryLine, PromptSetup, TurnInputs, prefix_of
from ..speaking import ReplyPart, addressed_in, label_of, parts_of
from .messages import MessageExpander

_UPDATE_BLOCK = re.compile(r"</update_?variables?>", re.I)


def expander_for(setup: PromptSetup, inputs: TurnInputs) -> MessageExpander:
    return CastExpander(setup, inputs) if setup.cast else MessageExpander(setup, inputs)


class CastExpander(MessageExpander):
    """Runs what is the preset's and the scene's itself, and gives each card its own lines."""

    def __init__(self, setup: PromptSetup, inputs: TurnInputs) -> None:
        self.members: dict[int, MessageExpander] = {}
        shared = replace(
            inputs,
            variables=_shared(inputs.variables),
            global_variables=_shared(inputs.global_variables),
        )
        super().__init__(setup, shared)
        self._kept = {LOCAL: inputs.variables, GLOBAL: inputs.global_variables}
        for member in setup.cast:
            own = replace(
                inputs,
                variables=_under(prefix_of(member.id), inputs.variables),
                global_variables=_under(prefix_of(member.id), inputs.global_variables),
                card_variables=inputs.card_variables.of(member.id),
                state={**inputs.state, **_under(f"{member.name}_", inputs.state)},
                timers={
                    name: end
                    for name, end in inputs.timers.items()
                    if member is setup.cast[0] or not name.startswith("greeting:")
                },
                lore_excess=0,  # The lore of all is cut together.
            )
            self.members[member.id] = MessageExpander(member.setup, own, self.problems)
        self.scripts = _CastScripts(self.scripts, setup, self.members)

    def see(self, lines: Sequence[HistoryLine]) -> None:
        super().see(lines)
        for member in self.members.values():
            member.see(lines)

    def variables(self, scope: str) -> dict[str, str]:
        """With those of the cards that have left, which may come back."""
        present = tuple(map(prefix_of, self.members))
        values = {
            name: value
            for name, value in self._kept[scope].items()
            if name.startswith(OF_A_CARD) and not name.startswith(present)
        }
        for prefix, member in zip(present, self.members.values(), strict=True):
            values |= {prefix + name: value for name, value in member.variables(scope).items()}
        return values | _shared(super().variables(scope))

    def card_variables(self) -> CardVariables:
        own = {
            member.id: replace(self.members[member.id].card.variables, name=member.name)
            for member in self.setup.cast
        }
        return replace(self.card.variables, cast={**self.card.variables.cast, **own})

    def catch_up(self) -> None:
        """A card that joins starts from its own values: the story so far was not about them."""
        for member in self.members.values():
            member.card.catch_up(replays=False)

    def greeting(self, text: str) -> str:
        """It is the first card's."""
        assert isinstance(self.scripts, _CastScripts)
        text = self.members[self.setup.cast[0].id].greeting(text)
        return self.scripts.shared.run(text, ScriptPlacement.REPLY, "store")

    def start(self, greeting: str) -> None:
        self.members[self.setup.cast[0].id].start(greeting)
        self.catch_up()

    def stored_reply(self, story: str) -> str:
        """One that names nobody is the answer of whoever alone was addressed."""
        asked = addressed_in(self.inputs.input, self.setup.cast)
        if len(asked) == 1 and not parts_of(story, self.setup.cast)[-1].label:
            story = f"{label_of(asked[0])}\n{story}"
        return super().stored_reply(story)

    def update(self, reply: str) -> None:
        """Each command changes one card's tree, or none."""
        trees = {
            key: tree for key, each in self.members.items() if (tree := each.card.variables.tree)
        }
        texts = dict.fromkeys(trees, "")
        commands: dict[int, list[TreeCommand]] = {key: [] for key in trees}
        for part in parts_of(reply, self.setup.cast) if trees else ():
            speaker = part.speaker.id if part.speaker else 0
            if speaker in trees:
                texts[speaker] += part.body
            # Several blocks under one name, or one under none, may be meant for anybody.
            is_clear = part.label and len(_UPDATE_BLOCK.findall(part.body)) <= 1
            for command in find_commands(part.body)[0]:
                fitting = _fitting(command, trees)
                if owner := speaker if is_clear and speaker in fitting else _only(fitting):
                    commands[owner].append(command)
                else:
                    self.problems.append(Text("cast.whose_update"))
        for key, text in texts.items():
            if text or commands[key]:
                self.members[key].card.apply(text, commands[key])

    def shown(self, stored: str) -> str:
        """Under plain labels, with a card's status bar after its last lines."""
        text = mvu.without_updates(stored) if self.setup.any_uses_mvu else stored
        parts = parts_of(text, self.setup.cast)
        spoken = [part for part in parts if part.body.strip()]
        last = {part.speaker.id: part for part in spoken if part.speaker}
        pieces = []
        for part in parts:
            label, body = part.label, part.body
            if part.speaker:
                label = label and label_of(part.speaker)
                if last.get(part.speaker.id) is part and part.speaker.setup.uses_mvu:
                    body = f"{body.rstrip()}\n\n{mvu.PLACEHOLDER}\n\n"
            pieces.append(part.before + (label + body if body.strip() else ""))
        return self.displayed("".join(pieces)).replace(mvu.PLACEHOLDER, "")

    def correct(self, card: int, path: str, typed: str) -> None:
        self.catch_up()
        self.members[card].card.correct(path, typed)


class _CastScripts(ScriptRunner):
    """The preset's and the sets' scripts meet a whole message, and a card's only its own part."""

    def __init__(
        self, shared: ScriptRunner, setup: PromptSetup, members: Mapping[int, MessageExpander]
    ) -> None:
        self.shared, self._cast, self._members = shared, setup.cast, members

    def has(self, stage: Stage) -> bool:
        return self.shared.has(stage) or any(m.scripts.has(stage) for m in self._members.values())

    def run(
        self,
        text: str,
        placement: ScriptPlacement,
        stage: Stage,
        depth: int | None = None,
        *,
        outside: bool = True,
        counts: bool = True,
    ) -> str:
        def through(runner: ScriptRunner, words: str) -> str:
            return runner.run(words, placement, stage, depth, outside=outside, counts=counts)

        def scripted(part: ReplyPart) -> str:
            if not (part.speaker and (words := part.body.strip())):
                return part.before + part.label + part.body
            member = self._members[part.speaker.id]
            new = member.engine.context.with_names(through(member.scripts, words))
            return part.before + part.label + part.body.replace(words, new, 1)

        # The cards' come first, because a preset's script may rewrite the labels.
        if placement is ScriptPlacement.REPLY:
            text = "".join(map(scripted, parts_of(text, self._cast)))
        elif placement is ScriptPlacement.USER:
            for member in addressed_in(text, self._cast) or self._cast:
                text = through(self._members[member.id].scripts, text)
        return through(self.shared, text)

    def count_remaining(self, reply: str) -> None:
        self.shared.count_remaining(reply)
        parts = parts_of(reply, self._cast)
        for key, member in self._members.items():
            own = "".join(part.body for part in parts if part.speaker and part.speaker.id == key)
            member.scripts.count_remaining(own.strip())


def _fitting(command: TreeCommand, trees: Mapping[int, mvu.VariableTree]) -> list[int]:
    """The cards whose tree has the command's path; all of them if it is new."""
    target, path = editor_for(None).target, command.args[0]
    return [key for key, t in trees.items() if exists(t.values, target(t, path))] or [*trees]


def _only(cards: Sequence[int]) -> int:
    return cards[0] if len(cards) == 1 else 0


def _shared(values: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in values.items() if not name.startswith(OF_A_CARD)}


def _under(prefix: str, values: Mapping[str, str]) -> dict[str, str]:
    return {n.removeprefix(prefix): value for n, value in values.items() if n.startswith(prefix)}
