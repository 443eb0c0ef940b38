import json

from support import picky
from support.maibot_rig import DEFAULT_REPLY

PLUGIN_CONFIG = {"play": {"pictures": False}}
LAYOUTS = {"scene": "31001", "tavern": "31002"}


def test_both_layouts_play_on_each_picky_provider_and_a_restart_keeps_the_lesson(rig, imports):
    def say(text, layout):
        return "\n".join(rig.say(text, group=LAYOUTS[layout], at_bot=True, settle=0.05))

    for name, content in picky.awkward_files().items():
        (imports / f"{name}.json").write_text(json.dumps(content))
    for layout in LAYOUTS:
        for line in picky.opening(layout):
            say(line, layout)
        rig.say("/sc status", group=LAYOUTS[layout], settle=0.5)
        for number in range(7):
            say(picky.long_move(number), layout)
    for name, rules in picky.PROVIDERS.items():
        rig.rules = rules
        rig.say("/sc doctor reset", settle=0)
        for layout in LAYOUTS:
            assert say("要一间房", layout) == DEFAULT_REPLY, (name, layout)
    rig.restart()
    for layout in LAYOUTS:
        before = len(rig.story_requests)
        assert say("上楼", layout) == DEFAULT_REPLY
        assert len(rig.story_requests) == before + 1


def test_a_provider_that_refuses_our_temperature_and_maibots_plays(rig):
    rig.rules = [lambda body: body["temperature"] < 1]
    for line in ("/sc doctor reset", "/sc on", "/sc temperature 1.7"):
        rig.say(line)
    assert rig.say("要一间房") == [DEFAULT_REPLY]
    assert "温度固定为 0.6" in rig.say("/sc doctor")[-1]
