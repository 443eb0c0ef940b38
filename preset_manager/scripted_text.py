"""Run a scene's regex scripts, and a greeting's macros, on one text of the story."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..messages import Text
from ..tavern.macros.variables import GLOBAL, LOCAL
from .expansion import MessageExpander, refusing_past_limits
from .inputs import HistoryLine, PromptSetup, TurnInputs

ScriptedAs = Literal["reply", "greeting", "stored"]


@dataclass(frozen=True)
class ScriptedText:
    """A text after its scripts, and the macro variables as they left them."""

    stored: str
    displayed: str
    variables: Mapping[str, str]
    global_variables: Mapping[str, str]
    problems: Sequence[Text]


@refusing_past_limits()
def run_scripts(
    setup: PromptSetup, inputs: TurnInputs, text: str, kind: ScriptedAs
) -> ScriptedText:
    """A text as it is stored and shown. In play, each script changes the variables once.

    A text that is "stored" already skips the scripts that ran then. A script may take seconds.
    """
    expander = MessageExpander(setup, inputs)
    if kind != "stored":
        text = expander.greeting(text) if kind == "greeting" else expander.stored_reply(text)
    expander.see([*inputs.history, HistoryLine("assistant", text)])
    displayed = expander.displayed(text)
    if setup.in_play:
        expander.scripts.count_remaining(text)
    variables = expander.variables(LOCAL), expander.variables(GLOBAL)
    return ScriptedText(text, displayed, *variables, expander.problems)
