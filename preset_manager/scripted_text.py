"""Run a scene's regex scripts, and a greeting's macros, on one text of the story."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..messages import Text
from ..tavern import mvu
from ..tavern.macros.variables import GLOBAL, LOCAL
from .expansion import expander_for, refusing_past_limits
from .inputs import CardVariables, HistoryLine, PromptSetup, TurnInputs

ScriptedAs = Literal["reply", "edit", "greeting", "stored"]


@dataclass(frozen=True)
class ScriptedText:
    """A text after its scripts, and the macro variables as they left them."""

    stored: str
    displayed: str
    variables: Mapping[str, str]
    global_variables: Mapping[str, str]
    card_variables: CardVariables
    problems: Sequence[Text]


@refusing_past_limits()
def run_scripts(
    setup: PromptSetup, inputs: TurnInputs, text: str, kind: ScriptedAs
) -> ScriptedText:
    """A text as it is stored and shown. In play, each script changes the variables once.

    A text that is "stored" already skips the scripts that ran then. Only a reply or a greeting
    changes MVU's tree. A script may take seconds.
    """
    expander = expander_for(setup, inputs)
    if kind == "greeting":
        expander.start(text)
        text = expander.greeting(text)
    elif kind != "stored":
        text = expander.stored_reply(text)
    if kind == "reply":
        expander.update(text)
    if setup.any_uses_mvu:  # The placeholder never reaches a prompt.
        text = mvu.as_stored(text).replace(mvu.PLACEHOLDER, "").strip()
    expander.see([*inputs.history, HistoryLine("assistant", text)])
    displayed = expander.shown(text)
    if setup.in_play:
        expander.scripts.count_remaining(text)
    variables = expander.variables(LOCAL), expander.variables(GLOBAL)
    return ScriptedText(text, displayed, *variables, expander.card_variables(), expander.problems)


def caught_up(setup: PromptSetup, inputs: TurnInputs) -> CardVariables:
    """With the start values that MVU's tree does not have yet."""
    expander = expander_for(setup, inputs)
    expander.catch_up()
    return expander.card_variables()


def corrected(
    setup: PromptSetup, inputs: TurnInputs, path: str, typed: str, card: int
) -> CardVariables:
    """With one value of MVU's tree as a player typed it. The card's schema has its say."""
    expander = expander_for(setup, inputs)
    expander.correct(card, path, typed)
    return expander.card_variables()
