"""From a scene's setup and one turn's moment to the blocks of a prompt, and back from its reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from ..assembler.assemble import last_with_text
from ..assembler.blocks import AssemblyRules, Block
from ..log import logger
from ..messages import Text
from ..tavern.chance import Chance
from ..tavern.lore.activation import Timers
from . import scene_layout, tavern_layout
from .expansion import MessageExpander, expand, refusing_past_limits
from .inputs import HistoryLine, PromptSetup, TurnInputs
from .scripted_text import run_scripts


@dataclass(frozen=True)
class PromptDraft:
    blocks: list[Block]
    rules: AssemblyRules
    params: dict[str, float]
    variables: Mapping[str, str]
    global_variables: Mapping[str, str]
    timers: Timers
    input: str  # As it is stored.
    prefill: str  # The text of a last assistant message, which the reply continues.
    lore_text: str
    problems: list[Text]  # Logged already. `reply` adds its own.
    _setup: PromptSetup = field(repr=False)
    after: TurnInputs = field(repr=False)  # As the reply's scripts find them.

    def reply(self, story: str) -> tuple[str, str]:
        scripted = run_scripts(self._setup, self.after, story, "reply")
        self.problems.extend(scripted.problems)
        return scripted.stored, scripted.displayed


def draft_prompt(setup: PromptSetup, moment: TurnInputs) -> PromptDraft:
    expanded = expand(setup, moment)
    layout = scene_layout if setup.layout == "scene" else tavern_layout
    blocks, rules = layout.arrange(setup, moment, expanded)
    _log(expanded.problems)
    return PromptDraft(
        blocks=blocks,
        rules=rules,
        params=setup.preset.preset.params.request() | {"max_tokens": moment.reply_tokens},
        variables=expanded.variables,
        global_variables=expanded.global_variables,
        timers=expanded.timers,
        input=expanded.input,
        prefill=_prefill(blocks),
        lore_text="\n".join(lore.text for lore in expanded.lore),
        problems=list(expanded.problems),
        _setup=setup,
        after=replace(
            moment,
            history=expanded.stored,
            variables=expanded.variables,
            global_variables=expanded.global_variables,
        ),
    )


@refusing_past_limits()
def greetings(setup: PromptSetup, now: datetime, chance: Chance) -> list[tuple[str, str]]:
    """Each greeting of the card that has any text, as it is stored and as it is displayed."""
    chat = _between_turns(setup, now, chance)
    stored = [chat.greeting(text) for text in setup.card.greetings]
    forms = [(text, chat.displayed(text)) for text in stored if text.strip()]
    _log(chat.problems)
    return forms


def store_reply(setup: PromptSetup, story: str, now: datetime, chance: Chance) -> tuple[str, str]:
    """`PromptDraft.reply` for a story that no prompt asked for."""
    return _reply_forms(_between_turns(setup, now, chance), story)


def _between_turns(setup: PromptSetup, now: datetime, chance: Chance) -> MessageExpander:
    return MessageExpander(setup, TurnInputs("", now, chance, context_tokens=0, reply_tokens=0))


def _reply_forms(chat: MessageExpander, story: str) -> tuple[str, str]:
    stored = chat.stored_reply(story)
    chat.see([*chat.moment.history, HistoryLine("assistant", stored)])
    displayed = chat.displayed(stored)
    _log(chat.problems)
    return stored, displayed


def _prefill(blocks: Sequence[Block]) -> str:
    last = last_with_text(blocks)
    return last.content if last and last.role == "assistant" and last.position != "history" else ""


def _log(problems: Sequence[Text]) -> None:
    for problem in problems:
        logger.warning("{}", problem.render("en"))
