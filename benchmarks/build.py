"""A warm build of a 500-message chat in the tavern layout, beside SillyTavern and fast-tavern.

The case and the peers' timing scripts are in `../shared/tavern`. SillyTavern needs `ST_DIR`,
playwright and Chromium; the other peer needs `pip install fast-tavern==0.1.8`.
"""

import json
import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from maibot_scene.cli.build import build, time_turns
from maibot_scene.cli.cases import load_case
from maibot_scene.tavern.chance import Chance

TAVERN = Path(__file__).resolve().parents[2] / "shared" / "tavern"
CASE = TAVERN / "timing" / "history-500.json"
RECORDED_AT = datetime(2025, 1, 15, 15, 4, 5, tzinfo=UTC)
TURNS = 200

# The name, how many times faster we mean to be, the script, and where it prints its median.
PEERS = (
    ("SillyTavern", 30, ("st_oracle.py", "check", "--time"), r"median ([\d.]+) ms"),
    ("fast-tavern", 10, ("time_fast_tavern.py",), r"([\d.]+)\s*\Z"),
)


def measure() -> list[dict]:
    """One row a peer. `met` is None for a peer that could not be run."""
    case = load_case(CASE, "tavern", RECORDED_AT, Chance.first())
    if build(case)["messages"] != json.loads(CASE.read_bytes())["expected"]["messages"]:
        raise RuntimeError("the prompt is not the one that SillyTavern sent")
    rows = []
    for name, factor, (script, *arguments), pattern in PEERS:
        command = [sys.executable, TAVERN / script, *arguments, CASE]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        ours = median(time_turns(case, TURNS))  # Right after the peer, under a like load.
        row = {
            "what": f"warm build of 500 messages, beside {name}",
            "figure": f"{ours:.2f} ms",
            "target": f"{factor}× faster",
        }
        if done.returncode == 0 and (found := re.search(pattern, done.stdout)):
            theirs = float(found[1])
            row |= {
                "peer": f"{theirs:.1f} ms ({theirs / ours:.1f}×)",
                "met": theirs >= ours * factor,
            }
        else:
            cause = (done.stderr or done.stdout).strip().rpartition("\n")[2]
            row |= {"peer": f"not run: {cause}", "met": None}
        rows.append(row)
    return rows


if __name__ == "__main__":
    for row in measure():
        print(json.dumps(row, ensure_ascii=False))
