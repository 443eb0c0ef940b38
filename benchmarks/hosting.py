"""The plugin and the probe, each in a real MaiBot of its own."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

from maibot_scene.settings import Limits
from support import ROOT
from support.maibot_rig import Rig

PROBE = Path(__file__).with_name("probe")
# Still checked on each turn, but never reached.
HIGH_LIMITS = {"limits": {name: 10**12 for name in Limits.model_fields if "_per_" in name}}


@contextmanager
def side_by_side(preset):
    """Our host, with the preset imported as `preset`, and the probe's."""
    with Rig(ROOT, HIGH_LIMITS) as ours, Rig(PROBE) as probe:
        (data_folder(ours) / "imports").mkdir(exist_ok=True)
        shutil.copyfile(preset, data_folder(ours) / "imports" / "preset.json")
        ours.say("/sc preset import preset.json")
        yield ours, probe


def data_folder(rig):
    manifest = json.loads((rig.plugin_dir / "_manifest.json").read_bytes())
    return rig.directory / "data" / "plugins" / manifest["id"]


def command(rig, text, player):
    return rig.say(text, player, settle=0)


def play(rig, player, words, reply):
    """One turn. Returns the story's request, and the milliseconds from the message to that."""
    rig.script(reply)
    rig.llm_requests.clear()
    answered = len(rig.sent)
    left = rig.send(words, player)
    rig._wait(lambda: len(rig.sent) > answered, 60)
    (request,) = (request for request in rig.llm_requests if request["model"] == "mock-replyer")
    return request, (request.timestamp - left) * 1000
