"""Fill in a template, ask the model, and keep its answer for the turn."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from time import perf_counter
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict

from ...assembler.tokens import estimate
from ...errors import UserError
from ...library.template_files import TemplateFiles
from ...library.templates import PreprocessTemplate
from ...log import logger
from ...messages import Text
from ...preset_manager.draft import draft_prompt
from ...preset_manager.inputs import HistoryLine, PromptSetup, TurnInputs
from ...tavern.chance import Chance
from ...tavern.macros import expand_template
from ..agents import Payer
from ..reply import escape_markers
from ..reply.preprocessor import read_answer
from ..story.scenes import Scene

if TYPE_CHECKING:
    from ..services import Services

MACROS = ("userInput", "chatHistory", "worldbookContext", "context")
HISTORY_LINES = 8
PART_TOKENS = 2000  # For each of the history, the lore and the character.


class PreprocessedMove(BaseModel):
    """Stored with a move, so that a retry uses it again."""

    model_config = ConfigDict(frozen=True)

    template: str
    output: str = ""
    query: str = ""
    replaces: bool = False
    ms: int = 0
    error: str = ""

    def apply(self, words: str) -> str:
        """What the story call is given for the players' words."""
        if not self.output:
            return words
        return self.output if self.replaces else f"{words}\n\n[{self.output}]"


async def preprocess(
    services: "Services",
    scene: Scene,
    payer: Payer,
    words: str,
    history: Sequence[HistoryLine],
    setup: PromptSetup,
) -> PreprocessedMove:
    """Run the scene's template. It never raises: the turn goes on with the players' own words."""
    started, language = perf_counter(), services.language
    settings = services.settings
    result = PreprocessedMove(template=scene.choices.template)
    try:
        # The wait for a free slot counts too: a player is waiting for the story behind this.
        async with asyncio.timeout(settings.models.side_timeout_seconds):
            template = await asyncio.to_thread(
                TemplateFiles(services.data_dir).get, result.template
            )
            context = settings.prompt.context_tokens
            inputs = await asyncio.to_thread(
                _filled, template, words, history, setup, services.now(), context
            )
            answer = await services.agents.ask("preprocessor", inputs, payer)
        output, query = read_answer(answer.text)
        result = PreprocessedMove(
            template=template.name[language],
            output=escape_markers(output),
            query=query,
            replaces=not query and not template.asks_for_query(language),
        )
        error = None if output else Text("pre.no_output")
    except TimeoutError:
        error = Text("pre.timeout")
    except UserError as failure:
        error = failure.text
    except Exception:
        logger.exception("Preprocessing failed")
        error = Text("pre.failed")
    if error:
        logger.warning("Scene {} goes on without preprocessing: {}", scene.id, error.render("en"))
    ms = round((perf_counter() - started) * 1000)
    return result.model_copy(update={"ms": ms, "error": error.render(language) if error else ""})


def _filled(
    template: PreprocessTemplate,
    words: str,
    history: Sequence[HistoryLine],
    setup: PromptSetup,
    now: datetime,
    context_tokens: int,
) -> dict[str, str]:
    language, card, chance = setup.language, setup.card, Chance.seeded(words)
    room = min(PART_TOKENS, context_tokens // 12)

    def expanded(text: str, outside: dict[str, str] | None = None) -> str:
        return expand_template(
            text, user=setup.user, char=card.name, now=now, chance=chance, outside=outside
        )

    names = {"user": setup.user, "assistant": card.name}
    recent = history[-HISTORY_LINES:]
    chat = "\n".join(f"{names.get(line.role, '*')}: {line.content}" for line in recent)
    lore = ""
    if setup.lorebooks or card.book:
        moment = TurnInputs(words, now, chance, context_tokens, 0, history=recent)
        lore = draft_prompt(setup, moment).lore_text
    character = expanded(
        "\n".join(filter(None, (card.description, card.personality, card.scenario)))
    )
    values = {
        "userInput": words,
        "chatHistory": chat[-_length(chat, room) :],
        "worldbookContext": lore[: _length(lore, room)],
    }
    values["context"] = Text(
        "pre.context",
        char=card.name,
        character=character[: _length(character, room)],
        user=setup.user,
        persona=setup.persona[: _length(setup.persona, room // 2)],
        lore=values["worldbookContext"],
        history=values["chatHistory"],
    ).render(language)
    return {
        "instruction": expanded(template.system[language], values),
        "request": expanded(template.user[language], values),
    }


def _length(text: str, tokens: int) -> int:
    """About how many characters of the text make so many tokens."""
    return len(text) * tokens // max(estimate(text), tokens)
