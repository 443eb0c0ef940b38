"""Fill in a template, ask the model, and keep its answer for the turn."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from zlib import crc32

from pydantic import BaseModel

from ...assembler.tokens import estimate
from ...db import posts
from ...db.database import DatabaseReader
from ...db.posts import Post
from ...errors import UserError
from ...library.template_files import TemplateFiles
from ...library.templates import PreprocessTemplate
from ...log import logger
from ...messages import Text
from ...preset_manager.draft import draft_prompt
from ...preset_manager.inputs import HistoryLine, PromptSetup, TurnInputs
from ...settings import Environment
from ...tavern.chance import Chance
from ...tavern.macros import expand_template
from ..agents import Payer
from ..agents.agents import Agents
from ..agents.room import SIDE_SECONDS
from ..reply import escape_markers
from ..reply.preprocessor import read_answer
from ..story.opening import SceneOpener
from ..story.players import words_of
from ..story.scenes import Scene
from ..story.text import without_trailer
from ..story.turns import Turn, history_of

MACROS = ("userInput", "chatHistory", "worldbookContext", "context")
HISTORY_LINES = 8
HISTORY_TURNS = 6
PART_TOKENS = 2000  # For each of the history, the lore and the character.


class PreprocessedMove(BaseModel):
    """What a template made of a move. It is stored, so that a retry does not pay again."""

    template: str
    asked: int = 0  # A checksum of the template, the words and their place in the story.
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


@dataclass(frozen=True)
class Preprocessor:
    """Runs the scene's template on a move. A failure only leaves the players' own words."""

    db: DatabaseReader
    opener: SceneOpener
    agents: Agents
    templates: TemplateFiles
    env: Environment

    async def run(
        self,
        scene: Scene,
        payer: Payer,
        move: Sequence[Post] | Turn,
        before: Turn,
        setup: PromptSetup,
    ) -> PreprocessedMove | None:
        """`move` is new posts, or a turn that is written again. None if it is not wanted."""
        if isinstance(move, Turn):
            words, kept, by_hand = move.input, move.preprocessed, bool(move.preprocessed)
        else:
            words, kept = words_of(move, named=scene.is_shared), move[-1].preprocessed
            by_hand = any(post.preprocess for post in move)
        if not (words and scene.choices.template and (by_hand or scene.choices.auto_preprocess)):
            return None
        started, language = perf_counter(), self.env.language
        result = PreprocessedMove(template=scene.choices.template)
        try:
            template = await asyncio.to_thread(self.templates.get, scene.choices.template)
            result.template = template.name[language]
            result.asked = crc32(repr((template, words, before.id)).encode())
            if kept and (old := PreprocessedMove.model_validate_json(kept)).asked == result.asked:
                return old
            # The wait for a free slot counts too: a player is waiting for the story behind this.
            async with asyncio.timeout(
                self.env.settings.models.side_timeout_seconds or SIDE_SECONDS
            ):
                first = before.depth + 1 - HISTORY_TURNS
                history = [line for _, line in await history_of(self.db, scene.id, first, before)]
                inputs = await asyncio.to_thread(_filled, template, words, history, setup, self.env)
                answer = await self.agents.ask("preprocessor", inputs, payer)
            output, result.query = read_answer(answer.text)
            result.output = escape_markers(output)
            result.replaces = not result.query and not template.asks_for_query(language)
            error = None if output else Text("pre.no_output")
        except TimeoutError:
            error = Text("pre.timeout")
        except UserError as failure:
            error = failure.text
        except Exception:
            logger.exception("Preprocessing failed")
            error = Text("pre.failed")
        if error:
            result.error, reason = error.render(language), error.render("en")
            logger.warning("Scene {} goes on without preprocessing: {}", scene.id, reason)
        result.ms = round((perf_counter() - started) * 1000)
        if not isinstance(move, Turn):  # It waits with the posts, in case the turn fails.
            async with self.opener.open(scene) as opened, opened.transaction() as tx:
                await posts.set_preprocessed(tx, scene.id, move[-1], result.model_dump_json())
        return result


def _filled(
    template: PreprocessTemplate,
    words: str,
    history: Sequence[HistoryLine],
    setup: PromptSetup,
    env: Environment,
) -> dict[str, str]:
    now, context_tokens = env.now(), env.settings.prompt.context_tokens
    language, card, chance = setup.language, setup.card, Chance.seeded(words)
    room = min(PART_TOKENS, context_tokens // 12)

    def expanded(text: str, outside: dict[str, str] | None = None) -> str:
        return expand_template(
            text, user=setup.user, char=setup.char, now=now, chance=chance, outside=outside
        )

    names = {"user": setup.user, "assistant": card.name}
    recent = [HistoryLine(x.role, without_trailer(x.content)) for x in history[-HISTORY_LINES:]]
    chat = "\n".join(f"{names.get(line.role, '*')}: {line.content}" for line in recent)
    lore = ""
    if setup.lorebooks or card.book:
        moment = TurnInputs(words, now, chance, context_tokens, 0, history=recent)
        lore = draft_prompt(setup, moment).lore_text
    parts = filter(None, (card.description, card.personality, card.scenario))
    character = expanded("\n".join(parts))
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
