"""From a scene's setup and one turn's inputs to the blocks of a prompt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..assembler.assemble import last_with_text
from ..assembler.blocks import AssemblyRules, Block
from ..log import logger
from ..messages import Text
from ..tavern.lore.activation import Timers
from . import scene_layout, tavern_layout
from .expansion import expand
from .expansion.results import LostLore
from .inputs import PromptSetup, TurnInputs
from .lore_in_chat import lift_lore_in_chat


@dataclass(frozen=True)
class PromptDraft:
    """A prompt's blocks before the budget, and what expanding them changed."""

    blocks: list[Block]
    rules: AssemblyRules
    params: dict[str, float]
    variables: Mapping[str, str]
    global_variables: Mapping[str, str]
    timers: Timers
    input: str  # As it is stored.
    prefill: str  # The text of a last assistant message, which the reply continues.
    lore_text: str
    lost_lore: Sequence[LostLore]
    keyed_lore_tokens: int
    problems: list[Text]  # Logged already.
    after: TurnInputs = field(repr=False)  # As the reply's scripts find them.


def draft_prompt(setup: PromptSetup, moment: TurnInputs) -> PromptDraft:
    expanded = expand(setup, moment)
    layout = scene_layout if setup.layout == "scene" else tavern_layout
    laid_out, in_chat = lift_lore_in_chat(expanded, moment)
    blocks, rules = layout.arrange(setup, moment, laid_out)
    blocks += in_chat
    rules = _with_post_processing(rules, setup)
    for problem in expanded.problems:
        logger.warning("{}", problem.render("en"))
    return PromptDraft(
        blocks=blocks,
        rules=rules,
        params=setup.preset.preset.params.request() | {"max_tokens": moment.reply_tokens},
        variables=expanded.variables,
        global_variables=expanded.global_variables,
        timers=expanded.timers,
        input=expanded.input,
        prefill="" if rules.post_processing == "single" else _prefill(blocks),
        lore_text="\n".join(lore.text for lore in expanded.lore),
        lost_lore=expanded.lost_lore,
        keyed_lore_tokens=expanded.keyed_lore_tokens,
        problems=list(expanded.problems),
        after=replace(
            moment,
            history=expanded.stored,
            variables=expanded.variables,
            global_variables=expanded.global_variables,
            card_variables=expanded.card_variables,
        ),
    )


def _with_post_processing(rules: AssemblyRules, setup: PromptSetup) -> AssemblyRules:
    own = setup.preset.preset.formats.post_processing
    return replace(
        rules,
        post_processing=setup.post_processing or own or "semi",
        user_name=setup.user,
        assistant_name=setup.card.name,
        filler=Text("base_prompt.filler").render(setup.language),
    )


def _prefill(blocks: Sequence[Block]) -> str:
    last = last_with_text(blocks)
    return last.content if last and last.role == "assistant" and last.position != "history" else ""
