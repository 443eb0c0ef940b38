"""Setups and moments for tests, and the prompts that they build."""

from dataclasses import replace
from datetime import UTC, datetime

from maibot_scene.assembler.assemble import assemble
from maibot_scene.preset_manager.compiled import compile_preset
from maibot_scene.preset_manager.draft import draft_prompt
from maibot_scene.preset_manager.inputs import HistoryLine, PromptSetup, TurnInputs
from maibot_scene.tavern.cards import CharacterCard
from maibot_scene.tavern.chance import Chance
from maibot_scene.tavern.scripts import read_scripts

from .presets import HISTORY, entry, preset

NOW = datetime(2025, 1, 15, 15, 4, 5, tzinfo=UTC)


def setup_of(*texts, injected=False, **choices):
    """A preset whose entries are `texts`, named "0", "1" and so on, followed by the history."""
    place = {"injection_position": 1, "injection_depth": 0} if injected else {}
    entries = [entry(str(number), text, **place) for number, text in enumerate(texts or [""])]
    raw = preset(*entries, HISTORY)
    return PromptSetup(
        compile_preset(raw, "test"), **{"card": CharacterCard("Mira"), "user": "Tom", **choices}
    )


def moment_of(said="Hello.", history=(), **fields):
    """`history` is texts, the character's and the player's in turn."""
    lines = [HistoryLine(("assistant", "user")[i % 2], text) for i, text in enumerate(history)]
    defaults = {"now": NOW, "chance": Chance.first(), "context_tokens": 10**6, "reply_tokens": 300}
    return TurnInputs(said, history=lines, **defaults | fields)


def script(find, replacement, *, on=(1, 2), **fields):
    raw = {"findRegex": find, "replaceString": replacement, "placement": list(on), **fields}
    return read_scripts(raw)[0]


def messages_of(draft):
    return assemble(draft.blocks, draft.rules).messages


def sent(draft):
    return "\n".join(message["content"] for message in messages_of(draft))


def build(source, moment=None, **choices):
    """The messages for a preset, raw or compiled. `moment` holds fields of `TurnInputs`."""
    compiled = compile_preset(source, "test") if isinstance(source, dict) else source
    setup = PromptSetup(compiled, **{"card": CharacterCard(name="阿栗"), "user": "小林", **choices})
    return messages_of(draft_prompt(setup, replace(moment_of("推开门"), **moment or {})))
