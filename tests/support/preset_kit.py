"""Small presets to test with, and the prompts that they build."""

import json
from datetime import UTC, datetime
from functools import cache

from maibot_scene.assembler.assemble import assemble
from maibot_scene.preset_manager.compiled import compile_preset
from maibot_scene.preset_manager.draft import draft_prompt
from maibot_scene.preset_manager.inputs import Moment, Setup
from maibot_scene.tavern.cards import Card
from maibot_scene.tavern.chance import Chance

from . import SHARED

CORPUS = sorted((SHARED / "corpus" / "presets").glob("*.json"))


def entry(identifier, content="", *, on=True, name=None, **fields):
    """`on=None` leaves it out of the order."""
    prompt = {"identifier": identifier, "name": name or identifier, "content": content}
    return {**prompt, "role": "system", "system_prompt": False, **fields}, on


HISTORY = entry("chatHistory", marker=True)


def preset(*entries, **fields):
    order = [{"identifier": p["identifier"], "enabled": on} for p, on in entries if on is not None]
    return {
        "prompts": [prompt for prompt, _ in entries],
        "prompt_order": [{"character_id": 100001, "order": order}],
        **fields,
    }


@cache
def from_corpus(path):
    return compile_preset(json.loads(path.read_bytes()), path.stem)


def build(source, moment=None, **choices):
    """The messages for a preset, raw or compiled. `moment` holds fields of `Moment`."""
    compiled = compile_preset(source, "test") if isinstance(source, dict) else source
    setup = Setup(compiled, **{"card": Card(name="阿栗"), "user": "小林", **choices})
    fields = {
        "input": "推开门",
        "now": datetime(2030, 5, 1, tzinfo=UTC),
        "chance": Chance.first(),
        "context_tokens": 200_000,
        "reply_tokens": 1000,
    }
    draft = draft_prompt(setup, Moment(**fields | (moment or {})))
    return assemble(draft.blocks, draft.rules).messages
