"""The plugin and the probe, each in a real MaiBot of its own."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

from support import ROOT
from support.maibot_rig import Rig

PROBE = Path(__file__).with_name("probe")
WAIT_SECONDS = 60


@contextmanager
def side_by_side(preset, players):
    """Our host, with the preset imported as `preset`, and the probe's.

    The players are operators: others may not send as fast as a benchmark does.
    """
    with Rig(ROOT, {"access": {"operators": players}}) as ours, Rig(PROBE) as probe:
        (data_folder(ours) / "imports").mkdir(exist_ok=True)
        shutil.copyfile(preset, data_folder(ours) / "imports" / "preset.json")
        ours.say("/sc preset import preset.json")
        yield ours, probe


def data_folder(rig):
    manifest = json.loads((rig.plugin_dir / "_manifest.json").read_bytes())
    return rig.directory / "data" / "plugins" / manifest["id"]


def command(rig, text, player):
    rig.say(text, player, settle=0, timeout=WAIT_SECONDS)


def play(rig, player, words, reply):
    """One turn. Returns the story's request, and the milliseconds from the message to that."""
    rig.script(reply)
    rig.llm_requests.clear()
    left = rig.send(words, player)

    def asked():
        return next((r for r in rig.llm_requests if r["model"] == "mock-replyer"), None)

    if not rig._wait(lambda: asked() and rig.sent[-1].timestamp > asked().timestamp, WAIT_SECONDS):
        raise RuntimeError(f"the move was not played; the bot last said: {rig.sent[-1].text}")
    return asked(), (asked().timestamp - left) * 1000
