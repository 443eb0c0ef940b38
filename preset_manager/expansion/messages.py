"""A chat's messages on their way into the store, the prompt and the chat."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from ...messages import Text
from ...tavern.macros.engine import MacroEngine
from ...tavern.macros.inert import unescape_macros
from ...tavern.macros.variables import MacroVariables
from ...tavern.macros.world import MacroContext
from ...tavern.script_runner import ScriptRunner
from ...tavern.scripts import ScriptPlacement
from ...tavern.spaces import trim
from ..inputs import HistoryLine, PromptSetup, TurnInputs

_SPACE_AT_LINE_END = re.compile(r"(?<![^\S\r\n])[^\S\r\n]++(?=[\r\n]|\Z)")


class MessageExpander:
    """One turn's macro engine and scripts, and what they do to chat text."""

    def __init__(self, setup: PromptSetup, moment: TurnInputs) -> None:
        self.setup = setup
        self.moment = moment
        self.problems: list[Text] = []
        variables = MacroVariables(moment.variables, moment.global_variables, moment.state)
        self.engine = MacroEngine(_world(setup, moment), moment.chance, variables)
        preset = setup.preset.preset
        extension = preset.extension_scripts if setup.extension_scripts else ()
        scripts = [*setup.scripts, *preset.scripts, *extension, *setup.card.scripts]
        self.scripts = ScriptRunner(scripts, self.engine, self.problems)
        self.see(moment.history)

    def see(self, lines: Sequence[HistoryLine]) -> None:
        """Make `lines` the chat that macros such as `lastMessage` read."""
        last = {
            "any": lines[-1].content if lines else "",
            "user": next((x.content for x in reversed(lines) if x.role == "user"), ""),
            "char": next((x.content for x in reversed(lines) if x.role != "user"), ""),
        }
        count = self.moment.earlier + len(lines)
        self.engine.world = replace(self.engine.world, last=last, messages=count)

    def greeting(self, text: str) -> str:
        """It is the card's own text, so its macros run; once stored, it is chat text."""
        text = self.scripts.run(text, ScriptPlacement.REPLY, "store", outside=False)
        return unescape_macros(self.engine.expand(text))

    def opening(self, first: HistoryLine | None) -> list[HistoryLine]:
        """The chat's first message, which gets its names before any script; or else a greeting."""
        if first:
            return [HistoryLine(first.role, self.engine.world.with_names(first.content))]
        card = self.setup.card
        choices = (card.first_mes, *card.alternate_greetings[:1])
        texts = map(self.greeting, card.greetings if self.setup.in_play else choices)
        return [HistoryLine("assistant", text) for text in islice(filter(None, texts), 1)]

    def words(self) -> str:
        """What the player sends."""
        if self.moment.input or self.setup.layout == "scene":
            return self.moment.input
        stand_in = trim(self.setup.preset.preset.formats.send_if_empty)
        return unescape_macros(self.engine.expand(stand_in))

    def stored_input(self, text: str) -> str:
        if self.moment.input_is_stored:
            return text
        stored = self._keeping(text, self.scripts.run(text, ScriptPlacement.USER, "store"))
        return self.moment.escape_markers(self.engine.world.with_names(stored))

    def for_prompt(self, lines: Sequence[HistoryLine], *, has_input: bool) -> list[HistoryLine]:
        """Newest first, so that it is the oldest that go without if the scripts' time runs out."""
        shown = list(lines)
        scripted, with_names = self.scripts.has("prompt"), self.engine.world.with_names
        for depth, line in enumerate(reversed(lines)):
            text = line.content
            if scripted:
                placement = ScriptPlacement.USER if line.role == "user" else ScriptPlacement.REPLY
                # In play, a reply's scripts changed the variables once, when it was stored.
                counts = line.role == "user" or not self.setup.in_play
                text = self.scripts.run(text, placement, "prompt", depth, counts=counts)
                if has_input and depth == 0:
                    text = self._keeping(line.content, text)
            if "{" in text or "\r" in text:
                text = with_names(text).replace("\r", "")
            if text is not line.content:
                shown[-1 - depth] = HistoryLine(line.role, text)
        return shown

    def stored_reply(self, story: str) -> str:
        text = self.scripts.run(story, ScriptPlacement.REPLY, "store")
        text = _SPACE_AT_LINE_END.sub("", text)
        text = f"\n{text}".partition(f"\n{self.setup.user}:")[0][1:]
        text = text.partition("<|endoftext|>")[0]
        if name := self.setup.card.name:
            text = re.sub(rf"(^|\n){re.escape(name)}:\s*", r"\1", text).removeprefix(f"{name}:")
        return trim(text) or (trim(story) if self.setup.in_play else "")

    def displayed(self, stored: str) -> str:
        text = self.scripts.run(stored, ScriptPlacement.REPLY, "display", 0)
        if not self.setup.in_play:
            return text
        return self.engine.world.with_names(text if text.strip() else stored)

    def variables(self, scope: str) -> dict[str, str]:
        """In play they stay escaped, so that outside text is still inert on the next turn."""
        values = self.engine.variables.scope(scope)
        if self.setup.in_play:
            return values
        return {name: unescape_macros(text) for name, text in values.items()}

    def _keeping(self, words: str, scripted: str) -> str:
        """In the scene layout a script may add to what the player said, but take nothing away."""
        said = (words.strip(), self.engine.world.with_names(words.strip()))
        if self.setup.layout == "scene" and not any(form in scripted for form in said):
            return words
        return scripted


def _world(setup: PromptSetup, moment: TurnInputs) -> MacroContext:
    card = setup.card
    greetings = (card.first_mes, *card.alternate_greetings)
    world = MacroContext(setup.user, card.name, moment.now)
    note = setup.note.content if setup.note else ""
    return replace(
        world,
        seed=setup.seed,
        card={  # In the sequence in which their macros run.
            "system_prompt": card.system_prompt,
            "examples": card.mes_example,
            "description": card.description,
            "personality": card.personality,
            # In play, a player wrote it.
            "persona": world.inert(setup.persona) if setup.in_play else setup.persona,
            "scenario": card.scenario,
            "post_history_instructions": card.post_history_instructions,
            "version": card.version,
            "depth_prompt": card.depth_prompt.content,
            "creator_notes": card.creator_notes,
            **{f"greeting {number}": text for number, text in enumerate(greetings)},
        },
        note=world.inert(note) if setup.in_play else note,
        context_tokens=moment.context_tokens,
        reply_tokens=moment.reply_tokens,
        outside={name.lower(): text for name, text in moment.macros.items()},
        tidy=setup.layout == "scene",
        keeps_code=not setup.in_play and setup.layout == "tavern",
    )
