"""How much of each request repeats the start of the last, in the scene layout at a full context."""

import json
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from statistics import mean, median

from maibot_scene.assembler.assemble import assemble
from maibot_scene.assembler.tokens import estimate
from maibot_scene.cli.cases import load_case
from maibot_scene.errors import UserError
from maibot_scene.preset_manager.draft import draft_prompt
from maibot_scene.preset_manager.inputs import Line
from maibot_scene.preset_manager.selection import Selection
from maibot_scene.scene.state import State, passing_blocks
from maibot_scene.tavern.chance import Chance

ROOT = Path(__file__).resolve().parents[1]
CORPUS = ROOT.parent / "shared" / "corpus" / "presets"
START = datetime(2025, 1, 15, tzinfo=UTC)
CONTEXT_TOKENS = 32_000
REPLY_TOKENS = 2048
TURNS = 200
LETTERS = "雨停了橘猫跳上窗台灯塔每晚亮起，。"
FILLING_TURNS = 60  # Stored beforehand: more than the context holds.
INPUT_CHARACTERS = (10, 60)
REPLY_CHARACTERS = (300, 700)


def measure() -> list[dict]:
    """The peer is the same prompt with no history step: one old message leaves at a time."""
    rows = [_row("the bundled preset", [ROOT / "presets" / "default.zh.json"], 0.9)]
    if presets := sorted(CORPUS.glob("*.json")):
        rows.append(_row("the median corpus preset, changing entries moved", presets, 0.8))
    return rows


def _row(what: str, presets: list[Path], target: float) -> dict:
    ours, unstepped = [], []
    for preset in presets:
        try:
            ours.append(mean(_shares(preset, stepped=True)))
        except UserError:
            continue  # Too big for this context.
        unstepped.append(mean(_shares(preset, stepped=False)))
    return {
        "what": f"repeated start of a request, {what}",
        "figure": f"{median(ours):.1%} ({len(ours)} of {len(presets)} fit)",
        "peer": f"{median(unstepped):.1%} with no step",
        "target": f"{target:.0%}",
        "met": median(ours) >= target,
    }


def _shares(preset: Path, *, stepped: bool) -> Iterator[float]:
    random = Random(0)

    def prose(lengths: tuple[int, int]) -> str:
        return "".join(random.choices(LETTERS, k=random.randint(*lengths)))

    case = load_case(preset, "scene", START, Chance.seeded(0))
    setup = replace(case.setup, selection=Selection(move_changing=True), extension_scripts=True)
    exchange = (("user", INPUT_CHARACTERS), ("assistant", REPLY_CHARACTERS))
    history = [Line(role, prose(size)) for _ in range(FILLING_TURNS) for role, size in exchange]
    moment = replace(
        case.moment, context_tokens=CONTEXT_TOKENS, reply_tokens=REPLY_TOKENS, history=history
    )
    last = ""
    for turn in range(TURNS + 1):
        now = START + timedelta(minutes=turn)
        passing = passing_blocks(State(), "inline", now, setup.language)
        moment = replace(moment, input=prose(INPUT_CHARACTERS), now=now, passing=passing)
        draft = draft_prompt(setup, moment)
        rules = draft.rules if stepped else replace(draft.rules, history_step=0)
        assembly = assemble(draft.blocks, rules)
        request = "".join(f"{m['role']}\n{m['content']}\n" for m in assembly.messages)
        if last:
            yield estimate(_common_start(last, request)) / estimate(request)
        last = request
        new = Line("user", draft.input), Line("assistant", prose(REPLY_CHARACTERS))
        moment = replace(
            moment,
            history=[*moment.history[assembly.history_dropped :], *new],
            earlier=moment.earlier + assembly.history_dropped,
            variables=draft.variables,
            global_variables=draft.global_variables,
        )


def _common_start(old: str, new: str) -> str:
    length = bisect_left(range(len(new) + 1), True, key=lambda n: not old.startswith(new[:n]))
    return new[: length - 1]


if __name__ == "__main__":
    for row in measure():
        print(json.dumps(row, ensure_ascii=False))
