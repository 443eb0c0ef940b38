"""A warm build of a 500-message chat in the tavern layout, beside SillyTavern and fast-tavern.

The case and the peers' timing scripts are in `../shared/tavern`, whose README says how to install
SillyTavern and name it in `ST_DIR`.
"""

import json
import re
import subprocess
import sys
from datetime import UTC, datetime
from statistics import median

from maibot_scene.cli.build import build, time_turns
from maibot_scene.cli.cases import load_case
from maibot_scene.tavern.chance import Chance
from support import SHARED

from .table import not_run, row

WHAT = "warm build of 500 messages, `tavern`"
TAVERN = SHARED / "tavern"
CASE = TAVERN / "timing" / "history-500.json"
RECORDED_AT = datetime(2025, 1, 15, 15, 4, 5, tzinfo=UTC)
TURNS = 200

# The name, how many times faster we mean to be, the rounds, the script, and its printed median.
PEERS = (
    ("SillyTavern", 30, 1, ("st_oracle.py", "check", "--time"), r"median ([\d.]+) ms"),
    ("fast-tavern", 10, 7, ("time_fast_tavern.py",), r"([\d.]+)\s*\Z"),
)


def measure():
    if not CASE.exists():
        return [not_run(WHAT, "the case is not in ../shared")]
    case = load_case(CASE, "tavern", RECORDED_AT, Chance.first())
    if build(case)["messages"] != json.loads(CASE.read_bytes())["expected"]["messages"]:
        raise RuntimeError("the prompt is not the one that SillyTavern sent")
    return [_row(case, *peer) for peer in PEERS]


def _row(case, name, factor, rounds, script, pattern):
    command = [sys.executable, TAVERN / script[0], *script[1:], CASE]
    target, pairs = f"{factor}× faster", []
    for _ in range(rounds):
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        ours = median(time_turns(case, TURNS))
        if done.returncode or not (found := re.search(pattern, done.stdout)):
            cause = (done.stderr or done.stdout).strip().rpartition("\n")[2]
            return row(WHAT, f"{ours:.1f} ms", f"{name} not run: {cause}", target)
        pairs.append((ours, float(found[1])))
    ours, theirs = map(median, zip(*pairs, strict=True))
    figure = f"{ours:.1f} ms, {theirs / ours:.1f}× faster"
    return row(WHAT, figure, f"{name}: {theirs:.1f} ms", target, theirs >= ours * factor)
