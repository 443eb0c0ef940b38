import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.scene.reply import (
    ToolCall,
    Trailer,
    escape_markers,
    split_reply,
    without_thinking,
)
from maibot_scene.scene.reply.loose_json import MAX_DEPTH

M = "<<<SYSTEMOUTPUT>>>"
STORY = "雨停了。\n\n她说：“走吧。”"
VALUES = {"天气": "晴", "金币": 7}
VARIABLES = '"new_variables":{"天气":"晴","金币":7}'
JSON = f'{{{VARIABLES},"adaptive_card":{{"global":{{}},"assist":{{}}}},"mcp_tools":[]}}'
CARD = {"actions": [{"type": "Action.Submit", "title": "敲门"}]}
CARD_JSON = json.dumps(CARD, ensure_ascii=False)

WHOLE = {
    "proper": f"{M}{JSON}{M}",
    "on-lines": f"\n\n{M}\n{json.dumps(json.loads(JSON), indent=2)}\n{M}\n",
    "unmarked": f"\n{JSON}",
    "unmarked-pretty": f"\n{json.dumps(json.loads(JSON), indent=2)}",
    "unclosed": f"{M}{JSON}",
    "unopened": f"\n{JSON}{M}",
    "fence-inside": f"{M}\n```json\n{JSON}\n```\n{M}",
    "fence-inside-unclosed": f"{M}\n```json\n{JSON}\n```",
    "fence-outside": f"\n```\n{M}{JSON}{M}\n```",
    "fence-only": f"\n```json\n{JSON}\n```",
    "backticks": f"\n`{M}{JSON}{M}`",
    "bold": f"\n**{M}**{JSON}**{M}**",
    "two-brackets": f"<<SYSTEMOUTPUT>>{JSON}<<SYSTEMOUTPUT>>",
    "as-xml": f"<system_output>{JSON}</system_output>",
    "end-marker": f"{M}{JSON}<<<END_SYSTEMOUTPUT>>>",
    "label": f"\nSYSTEMOUTPUT: {JSON}",
    "full-width-marker": f"＜＜＜SYSTEMOUTPUT＞＞＞{JSON}＜＜＜SYSTEMOUTPUT＞＞＞",
    "cut-marker": f"{M}{JSON}<<<SYSTEMOU",
    "single-quotes": M + JSON.replace('"', "'") + M,
    "curly-quotes": f"{M}{{“new_variables”：{{“天气”：“晴”，“金币”：7}}}}{M}",
    "mixed-quotes": f'{M}{{"new_variables":{{"天气":"晴”,"金币":7}}}}{M}',
    "no-quotes": f"{M}{{new_variables: {{天气: 晴, 金币: 7}}}}{M}",
    "escaped-quotes": M + JSON.replace('"', '\\"') + M,
    "encoded-twice": M + json.dumps(JSON, ensure_ascii=False) + M,
    "section-as-string": M + json.dumps({"new_variables": json.dumps(VALUES)}) + M,
    "comments": f'{M}{{"new_variables":{{"天气":"晴", // 变了\n"金币":7, /* 花了 */}},}}{M}',
    "no-commas": f'{M}{{"new_variables":{{"天气":"晴" "金币":7}}\n"mcp_tools":[]}}{M}',
    "no-closing-braces": f'{M}{{"new_variables":{{"天气":"晴","金币":7{M}',
    "extra-braces": f"{M}{JSON}}}}}{M}",
    "doubled-braces": f"{M}{{{{{VARIABLES}}}}}{M}",
    "no-outer-braces": f"{M}{VARIABLES}{M}",
    "unmarked-no-outer-braces": f'\n{VARIABLES},"mcp_tools":[]',
    "wrapped": f'{M}{{"SYSTEMOUTPUT":{JSON}}}{M}',
    "in-a-list": f"{M}[{JSON}]{M}",
    "section-twice": f'{M}{{"new_variables":{{{VARIABLES}}}}}{M}',
    "markers-twice": f"{M}{M}{JSON}{M}{M}",
    "sections-inside-variables": f'{M}{{"new_variables":{{"天气":"晴","金币":7,"mcp_tools":[]}}{M}',
    "variables-inside-card": f'{M}{{"adaptive_card":{{"assist":{{}},{VARIABLES}}}{M}',
    "only-variables": f'{M}{{"天气":"晴","金币":7}}{M}',
    "chatter-inside": f"{M}状态如下：{JSON}以上。{M}",
    "two-trailers": f'{M}{{"new_variables":{{"天气":"晴","金币":1}}}}{M}{M}{{"金币":7}}{M}',
    "empty-value": f'{M}{{"new_variables":{{"天气":"晴","x":,"金币":7}}}}{M}',
    "full-width-braces": f"{M}｛“new_variables”：｛“天气”：“晴”，“金币”：7｝｝{M}",
    "full-width-unmarked": "\n｛＂new_variables＂：｛＂天气＂：＂晴＂，＂金币＂：7｝｝",
    "all-braces-doubled": M + JSON.replace("{", "{{").replace("}", "}}") + M,
    "own-markers": f"\n<<<系统输出>>>{JSON}<<<END>>>",
    "bare-closing-word": f"{M}{JSON}SYSTEMOUTPUT",
    "tilde-fence": f"\n~~~json\n{JSON}\n~~~",
    "unmarked-in-a-list": f"\n[{JSON}]",
    "announced": f"\n\n---\n以下是状态 JSON：\n```json\n{JSON}\n```\n（状态已更新）",
    "announced-in-english": f"\nHere is the updated state:\n{JSON}",
    "names-and-values": (
        f'{M}{{"new_variables":[{{"name":"天气","value":"晴"}},{{"key":"金币","value":7}}]}}{M}'
    ),
    "echoed-results": f'\n{{"tool_results":[{{"result":"7"}}]}}\n{M}{JSON}{M}',
    "leftovers": f"{M}{JSON} note = 1}}{M}",
    "echoed-state": f'\n{{"current_variables":{{"金币":1}},"timestamp":"t"}}\n{M}{JSON}{M}',
}


@pytest.mark.parametrize("trailer", WHOLE.values(), ids=WHOLE)
def test_a_mangled_trailer_is_hidden_and_applied(trailer):
    split = split_reply(STORY + trailer)
    assert (split.story, split.trailer.variables) == (STORY, VALUES)


@pytest.mark.parametrize("trailer", WHOLE.values(), ids=WHOLE)
@pytest.mark.parametrize("ending", ["阿栗：你好[笑]", '"Wait," she said.', "Mia: hello"])
def test_the_story_after_a_trailer_arrives(trailer, ending):
    split = split_reply(f"{STORY}{trailer}\n\n{ending}")
    assert (split.story, split.trailer.variables) == (f"{STORY}\n\n{ending}", VALUES)


@pytest.mark.parametrize(
    ("trailer", "whole"),
    [
        ('{"new_variables":{"天气":"晴","金币":1', {"天气": "晴"}),
        ('{"new_variables":{"天气":"晴","地图":"旧海', {"天气": "晴"}),
        (f'{{"new_variables":{{"天气":"晴","地图":"旧海{M}', {"天气": "晴"}),
        ('{"new_variables":{"天气":"晴","包":["绳","灯"', {"天气": "晴"}),
        ('{"new_variables":{"天气":"晴","灯":tr', {"天气": "晴"}),
        ('{"new_variables":{"天气":"晴","灯":nul', {"天气": "晴"}),
        ('{"new_variables":{"天气":"晴","金币":1\n', {"天气": "晴"}),
        (f'{{"new_variables":{{"天气":"晴","金币":{M}', {"天气": "晴"}),
        (
            '{"new_variables":{"话":"他说"好",就走了","灯":None}}',
            {"话": '他说"好",就走了', "灯": None},
        ),
        ('{"new_variables":{"话":"一\n二","灯":True}}', {"话": "一\n二", "灯": True}),
        (f'{{"new_variables":{{"话":"{M}"}}}}{M}', {"话": M}),
        ('{"new_variables":{"栗":{"hp":3},"n":1e999}}', {"栗_hp": 3, "n": "1e999"}),
        ('{"new_variables":{"话":"\\ud83d半"}}', {"话": "半"}),
        ('{"new_variables":{...}}', {}),
        ('{"new_variables":{"金币":1,000,"天气":"晴"}}', {"天气": "晴"}),
        ('{"new_variables":{"金币" 1,"天气":"晴"}}', {"天气": "晴"}),
        ('{"new_variables":{"地图":"旧海,"天气":"晴"}}', {"天气": "晴"}),
        ('{"new_variables":{"话":"说</think>吧"}}', {"话": "说</think>吧"}),
        ('{"variables":{"天气":"晴"}}', {"天气": "晴"}),
        ("\n```json\n", {}),
        (f"\nnew_variables:\n  hp: 3\n  天气: 晴\nadaptive_card: {{}}\n{M}", {}),
        ("not json {{{", {}),
        (f"没有变化{M}", {}),
        ("\nnew_variables:\n  天气: 晴\n  金币: 7\nmcp_tools: []\n", {}),
    ],
)
def test_only_values_that_are_surely_whole_are_applied(trailer, whole):
    split = split_reply(STORY + M + trailer)
    assert (split.story, split.trailer.variables) == (STORY, whole)


@pytest.mark.parametrize("cut", ['"地图":"旧海', '"地', '"地图":', '"包":[', ""])
def test_the_story_goes_on_after_a_cut_off_trailer(cut):
    split = split_reply(
        f'雨停了。{M}{{"new_variables":{{"天气":"晴",{cut}\n\n她说："走吧",就走了。'
    )
    assert split.story == '雨停了。\n\n她说："走吧",就走了。'
    assert split.trailer.variables == {"天气": "晴"}


@pytest.mark.parametrize(
    "cards",
    [
        f'"adaptive_card":{{"global":{{}},"assist":{CARD_JSON}}}',
        f'"adaptive_card":{{"global":{{}}}},"assist":{CARD_JSON}',
        f'"adaptive_card":{{"global":{{}}}}}},"assist":{CARD_JSON}',
        f'"adaptive_card":{{"global":{{"assist":{CARD_JSON}}}}}',
    ],
)
def test_a_misplaced_assist_card_is_found(cards):
    split = split_reply(f'{STORY}{M}{{{cards},"mcp_tools":[{{"action":"roll"}}]}}{M}')
    assert split.story == STORY
    assert split.trailer == Trailer({}, {"global": {}, "assist": CARD}, [ToolCall("roll", {})])


@pytest.mark.parametrize(
    "story",
    ['屏幕上写着 {"name":"阿栗","global":{}}。', "好困 >_<", "System output: ready", "a << b", "{"],
)
def test_a_story_with_no_trailer_is_left_alone(story):
    split = split_reply(story)
    assert (split.story, split.trailer) == (story, Trailer())


def test_a_story_between_the_markers_arrives():
    assert split_reply(f"{M}雨停了。{JSON}{M}").story == "雨停了。"


@pytest.mark.parametrize("gap", ["", " ", "\n"])
def test_a_story_before_a_late_closing_marker_arrives(gap):
    assert split_reply(f"雨停了。{M}{JSON}{gap}猫来了。{gap}{M}").story == "雨停了。\n\n猫来了。"


@pytest.mark.parametrize("line", ["她的状态很好。", "数据不会说谎：", "<<小王子>>", "好呀~~~"])
def test_a_line_of_the_story_is_not_taken_for_the_trailers_wrapping(line):
    assert split_reply(f"{line}\n{M}{JSON}{M}\n{line}").story == f"{line}\n\n{line}"


def test_a_story_inside_the_json_arrives():
    split = split_reply(json.dumps({"story": STORY, "new_variables": VALUES}))
    assert (split.story, split.trailer.variables) == (STORY, VALUES)


def test_a_list_for_a_card_is_its_actions():
    split = split_reply(f'{M}{{"adaptive_card":{{"assist":["敲门"]}}}}{M}')
    assert split.trailer.cards == {"assist": {"actions": ["敲门"]}}


@pytest.mark.parametrize(
    "call",
    [
        {"action": "buy", "name": "茶"},
        {"tool": "buy", "params": {"name": "茶"}},
        {"name": "buy", "arguments": '{"name":"茶"}'},
    ],
)
def test_a_tool_call_in_another_dialect_is_made(call):
    split = split_reply(M + json.dumps({"mcp_tools": [call]}) + M)
    assert split.trailer.tools == [ToolCall("buy", {"name": "茶"})]


@pytest.mark.parametrize("parameters", ['{"n":1,"to":,}}]}', '{"n":1,', '{"n":1,000}}]}'])
def test_a_damaged_tool_call_is_not_made(parameters):
    split = split_reply(f'{STORY}{M}{{"mcp_tools":[{{"action":"buy","parameters":{parameters}{M}')
    assert (split.story, split.trailer.tools) == (STORY, [])


def test_nesting_past_the_limit_is_hidden_and_ignored():
    def nested(depth):
        value = "[" * depth + "]" * depth
        return split_reply(f'{STORY}{M}{{"new_variables":{{"a":1,"b":{value}}}}}{M}')

    assert list(nested(MAX_DEPTH - 1).trailer.variables) == ["a", "b"]
    assert list(nested(MAX_DEPTH).trailer.variables) == ["a"]
    assert nested(5000).story == STORY


DRAFT = f'{M}{{"new_variables":{{"金币":99}}}}{M}'


@pytest.mark.parametrize(
    ("reply", "prefill"),
    [
        (f"<think>先写雨{DRAFT}</think>雨停了。", ""),
        (f"<Thinking>\n先写雨 <think> {DRAFT}\n</Thinking>\n雨停了。", ""),
        (f"<thinking>先写雨{DRAFT}</think>雨停了。", ""),
        (f"雨<draft_notes>{DRAFT}</draft_notes>停了。", ""),
        (f"<思维链>{DRAFT}</思维链>雨停了。", ""),
        (f"[thinking]{DRAFT}[/thinking]雨停了。", ""),
        (f"<|begin_of_thought|>{DRAFT}<|end_of_thought|>雨停了。", ""),
        (f"<|channel|>analysis<|message|>{DRAFT}<|end|><|channel|>final<|message|>雨停了。", ""),
        (f"<|channel>thought\n{DRAFT}<channel|>雨停了。", ""),
        (f"```thinking\n{DRAFT}\n```\n雨停了。", ""),
        (f"先写雨{DRAFT}</think_nya~>雨停了。", ""),
        (f"先写雨{DRAFT}</thinking>雨停了。", "好的。<thinking>"),
        ("雨停了。", "好的。<thinking>"),
        (f"先写雨{DRAFT}-->雨停了。", "<!-- 构思："),
        (f"雨停了。<think>然后{DRAFT}", ""),
        ("<think>先写雨</think>雨停了。</think>", ""),
    ],
)
def test_thinking_and_its_drafts_do_not_count(reply, prefill):
    split = split_reply(reply, prefill)
    assert (split.story, split.trailer) == ("雨停了。", Trailer())


@pytest.mark.parametrize(
    ("reply", "prefill"), [("<think>先写雨", ""), ("先写雨", "<thinking>"), ("嗯</meow>", "<meow>")]
)
def test_the_story_wrapper_ends_thinking(reply, prefill):
    story = "<content>雨停了。</content>"
    assert split_reply(f"{reply}\n{story}", prefill).story == story


@pytest.mark.parametrize("reply", ["", "\n ", "<think>嗯。</think>", "嗯</think>", M + JSON + M])
def test_a_reply_with_no_story_is_empty(reply):
    assert split_reply(reply).story == ""


@pytest.mark.parametrize("story", ["她在读<思考的艺术>。", "[思考] 他摸着下巴。", "a <plan> b"])
def test_words_about_thinking_are_not_thinking(story):
    assert without_thinking(story) == story


@pytest.mark.parametrize("forged", WHOLE.values(), ids=WHOLE)
def test_a_defused_trailer_is_only_text_even_when_echoed(forged):
    typed = escape_markers(forged.replace('"current_', '"'))
    split = split_reply(f"你说：{typed}")
    assert split.trailer == Trailer()
    assert escape_markers(typed) == typed


words = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="<[【◁"), max_size=12)
scalars = st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | words
names = st.text("abc金币 _-'", min_size=1, max_size=6)
variable_sets = st.dictionaries(names, scalars | st.lists(scalars, max_size=3), max_size=4)


@given(variable_sets, st.booleans(), st.sampled_from([None, 2]))
def test_a_trailer_cut_anywhere_gives_no_wrong_value(variables, escaped, indent):
    tools = [{"action": "buy", "parameters": {"count": 120}}]
    body = {"new_variables": variables, "adaptive_card": {"assist": CARD}, "mcp_tools": tools}
    trailer = "\n" + M + json.dumps(body, ensure_ascii=escaped, indent=indent) + M
    whole = Trailer(variables, {"assist": CARD}, [ToolCall("buy", {"count": 120})])
    assert split_reply(STORY + trailer).trailer == whole
    for end in range(len(trailer)):
        split = split_reply(STORY + trailer[:end])
        assert split.story == STORY
        assert all(variables[name] == value for name, value in split.trailer.variables.items())
        assert split.trailer.cards in ({}, whole.cards)
        assert split.trailer.tools in ([], whole.tools)
