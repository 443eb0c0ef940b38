"""Fuzz macros and regex scripts: `python tests/fuzz/fuzz_macros.py -max_total_time=180`.

Any preset text must expand or be refused at a limit. Whatever a player says, and whatever a script
does with it, the player's macro must never run.
"""

import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))
import support  # noqa: F401

with atheris.instrument_imports(include=["maibot_scene"]):
    from maibot_scene.tavern.chance import Chance
    from maibot_scene.tavern.macros import unknown_macros
    from maibot_scene.tavern.macros.context import MacroContext
    from maibot_scene.tavern.macros.engine import MacroEngine
    from maibot_scene.tavern.macros.limits import MacroLimitError
    from maibot_scene.tavern.macros.table import MACROS
    from maibot_scene.tavern.macros.variables import LOCAL, MacroVariables
    from maibot_scene.tavern.script_runner import ScriptRunner
    from maibot_scene.tavern.scripts import RegexScript, ScriptPlacement

NOW = datetime(2025, 1, 15, tzinfo=UTC)
TRAP = "{{setvar::陷阱::落下}}"
# Bytes above ASCII stand for whole words, so that the fuzzer finds macros quickly.
WORDS = ["{{", "}}", "::", "{{/", "{{.a", "$1", "<user>", "\\{", "\\}", "文", "²", "[1]", "1e308"]
WORDS += ["{{" + name for name in MACROS if "global" not in name]


def expand(data):
    tidy = bool(data and data[0] & 1)
    decoded = "".join(chr(b) if b < 128 else WORDS[(b - 128) % len(WORDS)] for b in data[1:])
    text, said, find, replacement, *_ = [*decoded.split("\0"), "", "", ""]
    said += TRAP
    context = MacroContext(
        said, "Mira", NOW, card={"description": text}, last={"user": said}, tidy=tidy
    )
    variables = MacroVariables({}, {}, {"s": said})
    engine = MacroEngine(context, Chance.seeded(0), variables)
    unknown_macros(text)
    with suppress(MacroLimitError):
        engine.expand_again(engine.expand(text))
        script = RegexScript(
            "script", find, replacement, placement=frozenset([ScriptPlacement.USER])
        )
        ScriptRunner([script], engine, []).run(said, ScriptPlacement.USER, "store")
        assert variables.scope(LOCAL).get("陷阱") != "落下"


if __name__ == "__main__":
    atheris.Setup(sys.argv, expand)
    atheris.Fuzz()
