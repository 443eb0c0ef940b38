import pytest

from maibot_scene.scene.reply import MARKER, escape_markers, split_reply
from maibot_scene.scene.reply.sequels import rejoined

STORY = "灯灭了。"
SECRET = "钥匙在井里。\n\n管家撒了谎。"
SIGNS = set(SECRET) - set(STORY) - {"\n"}
WHOLE = [
    f'{MARKER}{{"new_variables":{{"a":1}},"whisper_to":{{"小林":"{SECRET}"}}}}{MARKER}',
    f'{MARKER}{{"whisper_to":{{"小林":"{SECRET}"}},"new_variables":{{"a":1}}}}{MARKER}',
    f'{MARKER}{{"new_variables":{{"a":1,"whisper_to":{{"小林":"{SECRET}"}}}}{MARKER}',
    f'{MARKER}{{"new_variables":{{"a":1}},"whispers":[{{"to":"小林","text":"{SECRET}"}}]}}',
    f'{MARKER}{{"new_variables":{{"a":1}}}}{MARKER}\n{{"whisper_to":{{"小林":"{SECRET}"}}}}',
    f'```json\n{{\n "new_variables": {{"a": 1}},\n "whisper_to": {{"小林": "{SECRET}"}}\n}}\n```',
]
DAMAGED = [
    f"{MARKER}{{'whisper_to':{{'小林':'{SECRET}'}}}}{MARKER}",
    f"｛“whisper_to”：｛“小林”：“{SECRET}”｝｝",
    f'{{"whisper_to":"小林","text":"{SECRET}"}}',
    f'{{"whisper_to":{{"小林":"嘘"}},"小周":"{SECRET}"}}',
    f'{{"whisper_to":{{"小林":"嘘"}}}},"小周":"{SECRET}"}}',
    f'{MARKER}{{"whisper_to":{{"小林":"他说"嘘", {SECRET}}}}}',
    f'{MARKER}{{"whisper_to":{{"小林":"嘘{MARKER}{SECRET}"}}}}{MARKER}',
    f"whisper_to:\n  小林: {SECRET}",
    f"**whisper_to**：小林，{SECRET}",
    f'<whisper_to name="小林">{SECRET}</whisper_to>',
    f"whisper_to 小林：{SECRET}",
]


@pytest.mark.parametrize("written", WHOLE)
def test_a_whisper_is_read_with_the_rest_of_its_trailer(written):
    split = split_reply(f"{STORY}\n{written}")
    assert (split.story, split.trailer.variables) == (STORY, {"a": 1})
    assert split.trailer.whispers == [("小林", SECRET)]


@pytest.mark.parametrize("story", [STORY, ""])
@pytest.mark.parametrize("written", WHOLE + DAMAGED)
def test_no_cut_or_damage_shows_a_whisper_or_sends_half_of_one(written, story):
    for end in range(len(written) + 1):
        split = split_reply(f"{story}\n{written[:end]}")
        assert split.story.startswith(story)
        assert not SIGNS & set(f"{split.story}{split.trailer.variables}"), written[:end]
        assert written in DAMAGED or split.trailer.whispers in ([], [("小林", SECRET)])


@pytest.mark.parametrize("written", WHOLE)
def test_what_finishes_a_cut_whisper_is_no_story(written):
    for cut in range(written.index("whisper"), written.index("谎")):
        for end in range(cut, len(written) + 1):
            joined = rejoined(f"{STORY}\n{written[:cut]}", written[cut:end])
            assert not SIGNS & set(split_reply(joined).story), joined


@pytest.mark.parametrize("written", DAMAGED)
def test_a_damaged_whisper_leaves_no_trace_in_the_story(written):
    assert split_reply(f"{STORY}\n{written}").story == STORY


def test_a_story_after_a_whole_trailer_stays():
    assert split_reply(f"{WHOLE[0]}\n{STORY}").story == STORY


def test_a_story_may_speak_of_whispers():
    story = 'She whispers: "Run." I whisper to Lin: "Now." {"whispers": {"volume": 1}}'
    assert split_reply(story).story == escape_markers(story) == story


@pytest.mark.parametrize("key", ["whisper_to", "Whispers_To", "whisperTo"])
def test_an_echo_of_a_player_whispers_nothing(key):
    assert not split_reply(escape_markers(f'{{"{key}":{{"小林":"快跑"}}}}')).trailer.whispers
