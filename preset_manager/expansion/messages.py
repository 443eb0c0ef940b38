"""Run macros and regex scripts on chat messages, for storing, for the prompt and for display."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from ...messages import Text
from ...tavern import mvu
from ...tavern.macros.context import MacroContext
from ...tavern.macros.engine import MacroEngine
from ...tavern.macros.inert import unescape_macros
from ...tavern.macros.variables import MacroVariables
from ...tavern.pages import without_browser
from ...tavern.script_runner import ScriptRunner
from ...tavern.scripts import ScriptPlacement
from ...tavern.spaces import trim
from ..inputs import CardVariables, HistoryLine, PromptSetup, TurnInputs
from .scripting import CardScripting

_SPACE_AT_LINE_END = re.compile(r"(?<![^\S\r\n])[^\S\r\n]++(?=[\r\n]|\Z)")


class MessageExpander:
    """Runs macros and regex scripts on chat messages. One serves one turn."""

    def __init__(
        self, setup: PromptSetup, inputs: TurnInputs, problems: list[Text] | None = None
    ) -> None:
        self.setup = setup
        self.inputs = inputs
        self.problems = [] if problems is None else problems
        variables = MacroVariables(inputs.variables, inputs.global_variables, inputs.state)
        self.engine = MacroEngine(_macro_context(setup, inputs), inputs.chance, variables)
        scripts = setup.all_scripts
        scripts = list(map(without_browser, scripts)) if setup.in_play else scripts
        self.scripts = ScriptRunner(scripts, self.engine, self.problems)
        self.card = CardScripting(setup, inputs, self.engine, self.problems)
        self.see(inputs.history)

    def see(self, lines: Sequence[HistoryLine]) -> None:
        """Make `lines` the chat that macros such as `lastMessage` read."""
        last = {
            "any": lines[-1].content if lines else "",
            "user": next((x.content for x in reversed(lines) if x.role == "user"), ""),
            "char": next((x.content for x in reversed(lines) if x.role != "user"), ""),
        }
        count = self.inputs.earlier + len(lines)
        self.engine.context = replace(self.engine.context, last=last, messages=count)
        self.card.chat = lines

    def greeting(self, text: str) -> str:
        """A greeting as it is stored. It is the card's own text, so its macros run."""
        [text] = self.card.render([text], [self.setup.card.name])
        text = self.scripts.run(text, ScriptPlacement.REPLY, "store", outside=False)
        return unescape_macros(self.engine.expand(text))

    def opening(self, first: HistoryLine | None) -> list[HistoryLine]:
        """The chat's first message, which gets its names before any script; or else a greeting."""
        if first:
            return [HistoryLine(first.role, self.engine.context.with_names(first.content))]
        card = self.setup.card
        choices = (card.first_mes, *card.alternate_greetings[:1])
        texts = map(self.greeting, card.greetings if self.setup.in_play else choices)
        return [HistoryLine("assistant", text) for text in islice(filter(None, texts), 1)]

    def player_input(self) -> str:
        """The player's text, or the preset's `send_if_empty` in its place."""
        if self.inputs.input or self.setup.layout == "scene":
            return self.inputs.input
        stand_in = trim(self.setup.preset.preset.formats.send_if_empty)
        return unescape_macros(self.engine.expand(stand_in))

    def stored_input(self, text: str) -> str:
        if self.inputs.input_is_stored:
            return text
        stored = self._keeping_input(text, self.scripts.run(text, ScriptPlacement.USER, "store"))
        return self.inputs.escape_markers(self.engine.context.with_names(stored))

    def for_prompt(self, lines: Sequence[HistoryLine], *, has_input: bool) -> list[HistoryLine]:
        """Newest first, so that it is the oldest that go without if the scripts' time runs out."""
        shown = list(lines)
        scripted, with_names = self.scripts.has("prompt"), self.engine.context.with_names
        for depth, line in enumerate(reversed(lines)):
            text = line.content
            if scripted:
                placement = ScriptPlacement.USER if line.role == "user" else ScriptPlacement.REPLY
                # In play, a reply's scripts changed the variables once, when it was stored.
                counts = line.role == "user" or not self.setup.in_play
                text = self.scripts.run(text, placement, "prompt", depth, counts=counts)
                if has_input and depth == 0:
                    text = self._keeping_input(line.content, text)
            if "{" in text or "\r" in text:
                text = with_names(text).replace("\r", "")
            if text is not line.content:
                shown[-1 - depth] = HistoryLine(line.role, text)
        return shown

    def stored_reply(self, story: str) -> str:
        text = self.scripts.run(story, ScriptPlacement.REPLY, "store")
        text = _SPACE_AT_LINE_END.sub("", text)
        if not self.setup.in_play:  # Play has cut these already, and spared a status bar's rows.
            text = f"\n{text}".partition(f"\n{self.setup.user}:")[0][1:]
            text = text.partition("<|endoftext|>")[0]
        if name := self.setup.card.name:
            text = re.sub(rf"(^|\n){re.escape(name)}:\s*", r"\1", text).removeprefix(f"{name}:")
        return trim(text) or (trim(story) if self.setup.in_play else "")

    def displayed(self, stored: str) -> str:
        text = self.scripts.run(stored, ScriptPlacement.REPLY, "display", 0)
        if not self.setup.in_play:
            return text
        return self.engine.context.with_names(text if text.strip() else stored)

    def shown(self, stored: str) -> str:
        """For players. MVU's placeholder is for display scripts alone."""
        if not self.setup.uses_mvu:
            return self.displayed(stored)
        text = self.displayed(f"{mvu.without_updates(stored)}\n\n{mvu.PLACEHOLDER}")
        return text.replace(mvu.PLACEHOLDER, "")

    def start(self, greeting: str) -> None:
        self.card.start(greeting)

    def catch_up(self) -> None:
        self.card.catch_up(replays=self.card.variables.holder is None)

    def update(self, reply: str) -> None:
        self.card.update(reply)

    def correct(self, card: int, path: str, typed: str) -> None:
        """`card` says whose tree it is, in a cast."""
        self.catch_up()
        self.card.correct(path, typed)

    def card_variables(self) -> CardVariables:
        return self.card.variables

    def variables(self, scope: str) -> dict[str, str]:
        """In play they stay escaped, so that outside text is still inert on the next turn."""
        values = self.engine.variables.scope(scope)
        if self.setup.in_play:
            return values
        return {name: unescape_macros(text) for name, text in values.items()}

    def _keeping_input(self, typed: str, scripted: str) -> str:
        """In the scene layout a script may add to what the player said, but take nothing away."""
        said = (typed.strip(), self.engine.context.with_names(typed.strip()))
        if self.setup.layout == "scene" and not any(form in scripted for form in said):
            return typed
        return scripted


def _macro_context(setup: PromptSetup, inputs: TurnInputs) -> MacroContext:
    card = setup.card
    greetings = (card.first_mes, *card.alternate_greetings)
    context = MacroContext(setup.user, setup.char, inputs.now)
    note = setup.note.content if setup.note else ""
    return replace(
        context,
        seed=setup.seed,
        card={  # In the sequence in which their macros run.
            "system_prompt": card.system_prompt,
            "examples": card.mes_example,
            "description": card.description,
            "personality": card.personality,
            # In play, a player wrote it.
            "persona": context.inert(setup.persona) if setup.in_play else setup.persona,
            "scenario": card.scenario,
            "post_history_instructions": card.post_history_instructions,
            "version": card.version,
            "depth_prompt": card.depth_prompt.content,
            "creator_notes": card.creator_notes,
            **{f"greeting {number}": text for number, text in enumerate(greetings)},
        },
        note=context.inert(note) if setup.in_play else note,
        context_tokens=inputs.context_tokens,
        reply_tokens=inputs.reply_tokens,
        outside={name.lower(): text for name, text in inputs.macros.items()},
        tidy=setup.layout == "scene",
        keeps_code=not setup.in_play and setup.layout == "tavern",
    )
