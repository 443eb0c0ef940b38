"""Mistakes that SmolLM2-1.7B-Instruct made in `benchmarks/real_model.py`, and their like."""

import pytest

from maibot_scene.messages import Text
from maibot_scene.scene.reply import Trailer, split_reply

STATE = (
    '{"current_variables":{},"current_adaptive_card":{"global":{},"assist":{}},'
    '"timestamp":"2030-05-01T09:30:00+08:00"}'
)
ACTION = (
    '{"type":"Action.Submit","title":"Tried to light the flare",'
    '"data":{"type":"Object","properties":{}}}'
)
STORY = "You help the fisher, and we wait for the storm to pass."
NO_STORY = [
    f'{{"body":{{"action":{ACTION},"actions":[{ACTION}]}}',
    '{"action":"roll","parameters":{"dice":"1d20"}}',
    STATE,
    f"{STATE}\n(The current state.)",
    f"{STATE}\n（当前状态。）",
    *(
        f"{STATE}\n{Text(f'protocol.note_{mode}').render(language)}"
        for mode in ("inline", "planner")
        for language in ("zh", "en")
    ),
]


@pytest.mark.parametrize("slip", [*NO_STORY, '<tool>{"type":"roll","dice":"2d6"}</tool>'])
async def test_a_reply_of_nothing_but_our_protocol_is_a_failed_turn(on, slip):
    on.script(slip, slip, slip)
    assert "/sc 重" in await on.say("点火")
    on.host.scripts.clear()
    await on.say("再点一次")
    assert not [m for m in on.story_calls[-1].messages[2:] if m["role"] == "assistant"]


@pytest.mark.parametrize("slip", NO_STORY)
@pytest.mark.parametrize("order", [1, -1])
def test_the_story_beside_such_a_slip_arrives(slip, order):
    split = split_reply("\n\n".join([slip, STORY][::order]))
    assert (split.story, split.trailer) == (STORY, Trailer())


@pytest.mark.parametrize(
    "line",
    [
        "(The current is strong.)",
        "(That is the current state of affairs.)",
        "The current state of the lamp is poor.",
        "（当前状态：疲惫）",
        'The telegram reads {"body":"Come home","actions":["sail"]}.',
        '屏幕上写着 {"type":"警报","action":"roll"}。',
    ],
)
def test_a_story_that_looks_like_one_stays(line):
    assert split_reply(f"{STATE}\n{line}").story == line
