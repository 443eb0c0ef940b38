from random import Random

import pytest

from maibot_scene.scene.reply import MARKER, clean, split_reply
from maibot_scene.scene.reply.loops import without_loops
from maibot_scene.scene.reply.sequels import rejoined
from maibot_scene.scene.reply.speakers import without_players_lines
from maibot_scene.scene.reply.tokens import without_tokens

PLAYERS = ["阿栗", "Ann (2)", "Bo"]
PARAGRAPH = "She looked at the door, and the door did not open. So she waited a little more.\n\n"
CHORUS = "Row, boys, row, the tide is low,\nAnd home is far away.\n\n"


@pytest.mark.parametrize(
    ("text", "kept", "ends"),
    [
        ("钟响了。" + "当，当，当。" * 500, "钟响了。" + "当，当，当。" * 3, True),
        ("钟响了。" + "当，当，当。" * 500 + "当，", "钟响了。" + "当，当，当。" * 3, True),
        ("钟响了：" + "当，" * 500 + "天亮了。", "钟响了：当，当，当，天亮了。", False),
        ("Night.\n" + PARAGRAPH * 20 + "She lo", "Night.\n" + (PARAGRAPH * 3).strip(), True),
    ],
    ids=range(4),
)
def test_a_loop_keeps_a_few_rounds(text, kept, ends):
    shorter, has_ended = without_loops(text)
    assert has_ended == ends and text.startswith(shorter[:8])
    assert shorter == kept or (ends and kept.startswith(shorter) and len(shorter) > len(kept) * 0.6)


def test_a_loop_that_counts_is_one_too():
    text = "".join(f"钟敲了第{n}下。" for n in range(100, 900))
    assert len(without_loops(text)[0]) < 40


@pytest.mark.parametrize(
    "text",
    [
        "嘿哟！" * 20,
        "哈" * 60,
        "南无阿弥陀佛，" * 12,
        CHORUS * 4,
        "".join(f"Verse {verse}.\n{CHORUS}" for verse in "abcdefghij"),
        "━" * 300,
        '<div class="star"></div>' * 40,
        "".join(f"第{n}格：空\n" for n in range(60)),
    ],
    ids=range(8),
)
def test_a_refrain_or_a_drawing_is_no_loop(text):
    assert without_loops(text) == (text, False)


@pytest.mark.parametrize(
    "text",
    [
        "门开了。<|user|>我进去。<|assistant|>好。",
        "门开了。<｜end▁of▁sentence｜>下一题",
        "门开了。<|im_end|>\n<|im_start|>user\n走",
        "<|im_start|>assistant\n门开了。<|im_end|>",
        "门开了。<end_of_turn>",
        "<s>门开了。</s>[INST]走",
        "<|begin_of_box|>门开了。<|end_of_box|>",
        "<think>不要写 <|user|>。</think>门开了。<|eot_id|>走",
        "<|channel|>analysis<|message|>想<|end|><|start|>assistant<|channel|>final<|message|>门开了。<|return|>",
        "门开了。<|start|>assistant<|channel|>commentary "
        'to=functions.roll<|message|>{"n":1}<|call|>',
        '<tool_call>{"name": "roll"}</tool_call>门开了。',
        '门开了。\n<tool_call>\n{"name": "ro',
        '门开了。<function_calls><invoke name="roll"></invoke></function_calls>',
        '门开了。<｜DSML｜function_calls>\n<｜DSML｜invoke name="a">'
        "</｜DSML｜invoke></｜DSML｜function_calls>",
        "门<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>a<｜tool▁call▁end｜><｜tool▁calls▁end｜>开了。",
        '门开了。[TOOL_CALLS][{"name": "roll"}]',
    ],
)
def test_tokens_and_tool_calls_go(text):
    assert split_reply(without_tokens(text)[0]).story == "门开了。"


@pytest.mark.parametrize(
    "text",
    [
        "价目牌上写着<s>十文</s>五文。",
        "屏幕上只有“<|endoftext|>”几个字。",
        "He typed `<tool_call>` and waited.",
        "墙上刻着<tool_call>，没人认得。",
        "He hands you the <tool>hammer</tool>.",
        "她画了一条鱼：<|><|",
        "The user said: end of turn.",
        "<|begin_of_thought|>想<|end_of_thought|>门开了。",
        '门开了。<tool_call>{"mcp_tools": []}</tool_call>',
    ],
)
def test_what_only_looks_like_a_token_stays(text):
    assert without_tokens(text) == (text, False)


@pytest.mark.parametrize(
    ("story", "kept"),
    [
        ("门开了。\n阿栗、Bo：好的！", "门开了。"),
        ("The door opens.\nBo and 阿栗: We're in!", "The door opens."),
        ("他递来一封信。\n阿栗：我不看。", "他递来一封信。"),
        *(
            (f"门开了。\n{line}\n老板点点头。", "门开了。")
            for line in (
                "阿栗：我不进去了。",
                "阿栗: 好",
                "【阿栗】我不进去了。",
                "【阿栗】你是谁？",
                "**阿栗**: 走吧。",
                "**阿栗：**走吧。",
                "阿栗（摇头）：不去。",
                "阿栗：\n“不去。”",
                "Ann (2): No, thanks.",
                "BO: I'll pay 5/6 of it!",
            )
        ),
        ("阿栗：我推开门。\n老板：欢迎。\n阿栗：来间房。\n老板：好。", "老板：欢迎。"),
        ("【阿栗】推门\n【Bo】跟上\n门开了。", "门开了。"),
        (
            "<content>门开了。\n阿栗：不去。</content><status>\n阿栗：很累。\n</status>",
            "<content>门开了。\n</content>\n<status>\n阿栗：很累。\n</status>",
        ),
        ("门开了。\n阿栗：不去。\n她走了。\n_.add('油', 1);", "门开了。\n_.add('油', 1);"),
        ("门开了。\nBo: No.\n【状态栏】\n阿栗：累了。", "门开了。\n【状态栏】\n阿栗：累了。"),
    ],
)
def test_a_story_is_cut_before_a_players_line(story, kept):
    assert without_players_lines(story, PLAYERS) == kept


@pytest.mark.parametrize(
    "story",
    [
        "门开了。\n老板对阿栗说：请进。",
        "门开了。信上写着：\n\n阿栗：\n见字如面，我很好。",
        "The door opens. The note reads:\nBo: I have gone fishing.",
        "门开了。\n阿栗的猫：喵。",
        "门开了。\n阿栗推门进去：里面没有人。",
        "The door opens.\nBob: Come in.",
        "门开了。\n阿栗：体力 7/10",
        "The door opens.\nBo: HP 7, MP 3",
        "门开了。\n\n地点：客栈\n阿栗：疲惫",
        "门开了。\n\n【当前状态】\n阿栗：有点累，想睡觉。",
        "门开了。\n【阿栗】\n体力：7",
        "门开了。\n<details><summary>大家</summary>\n阿栗：我好累。\n</details>",
        "门开了。\n```\n阿栗：我好累。\n```",
        "门开了。\n【阿栗】你看见柜台后没有人。\n【Bo】你听见楼上有脚步声。",
        "门开了。\n【阿栗】的剑断了。",
        "阿栗：客官里面请。",
    ],
)
def test_what_only_looks_like_a_players_line_stays(story):
    assert without_players_lines(story, PLAYERS) == story


@pytest.mark.parametrize(
    ("head", "more", "whole"),
    [
        ("他喊道：“快上", "船！”", "他喊道：“快上船！”"),
        ("他喊道：“快上", "“快上船！”", "他喊道：“快上船！”"),
        ("他喊道：“快上", "上船！”", "他喊道：“快上船！”"),
        ("他喊道：“快上", "（接上文）……船！”", "他喊道：“快上船！”"),
        ("他喊道：“快上", "<think>接着写</think>船！”", "他喊道：“快上船！”"),
        ("她慢", "慢走远了。", "她慢慢走远了。"),
        ("雨停了。船夫回头喊", "船夫回头大喊。", "雨停了。船夫回头大喊。"),
        ("雨停了。船夫回头喊", "雨停了。船夫回头喊她。", "雨停了。船夫回头喊她。"),
        ("雨停了。船夫回头，", "船夫的狗叫了。", "雨停了。船夫回头，船夫的狗叫了。"),
        ("He untied the", "rope.", "He untied the rope."),
        ("He untied the ", "rope.", "He untied the rope."),
        ("He untied the ro", "the rope.", "He untied the rope."),
        ("He untied the ro", "rope.", "He untied the rope."),
        ("He saw the", "theatre.", "He saw the theatre."),
        ("He was wait", "ing there.", "He was waiting there."),
        ("He said,", '"Go."', 'He said, "Go."'),
        ('He said, "', 'Go."', 'He said, "Go."'),
        ('He said, "I', 'am here."', 'He said, "I am here."'),
        ('"Go,"', "he said.", '"Go," he said.'),
        ("He left", ", sadly.", "He left, sadly."),
        ("It cost 1", "5 coins.", "It cost 15 coins."),
        ("<think>她会", "进来</think>门开了。", "门开了。"),
        ("<think>她会", "门开了。", "门开了。"),
        ("<content>门开", "<content>了。</content>", "<content>门开了。</content>"),
        ("门。<status>体力：", "7</status>", "门。<status>体力：7</status>"),
        ("门。<status>体力：", "<status>血：7</status>", "门。\n\n<status>血：7</status>"),
        ("门。<status>体力：7", "猫来了。", "门。\n\n猫来了。\n<status>体力：7"),
    ],
)
def test_the_parts_of_a_cut_reply_join(head, more, whole):
    assert rejoined(head, more) == whole


@pytest.mark.parametrize(
    "story",
    ["船夫解开缆绳，回头喊道：“快上船！”", 'The ferryman untied the rope. "Get in," he said.'],
)
def test_a_reply_cut_anywhere_is_whole_again(story):
    whole = f'{story}\n<status>oil: 90</status>\n{MARKER}{{"new_variables": {{"油": 10}}}}{MARKER}'
    rng = Random(14)
    for cut in range(12, len(whole) - 1):
        again = max(0, whole.rfind(" ", 0, cut - rng.randint(6, 12)))
        assert rejoined(whole[:cut].strip(), whole[again:].strip()) == whole


@pytest.mark.parametrize(
    "text",
    [
        *("3*4*5", "a_b_c", "#1", "*_*", ">_<", "> <", "~~", "`_´ and `_´", "+ 5 金币"),
        *("你这个***，真是***！", "王**和李**来了", "**的，真**倒霉", "“你……***！”", "138****1234"),
        *("What the f***, you little s***!", "f***ing sh**", "Damn you, ***. Go to ***."),
        *("- 你来了？\n- 来了。", "- Who is there?\n- Me."),
    ],
)
def test_what_only_looks_like_markdown_stays(text):
    assert clean(text).text == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("这个**很重要**，那个**不重要**。", "这个很重要，那个不重要。"),
        ("真是**好人**的说法", "真是好人的说法"),
        ("It is a **big** and a ***bad*** one.", "It is a big and a bad one."),
        ("**...well**", "...well"),
        ("- 地点：港口。\n- 苹果", "· 地点：港口。\n· 苹果"),
    ],
)
def test_markdown_beside_those_still_goes(text, shown):
    assert clean(text).text == shown


def test_sentences_under_a_heading_are_still_choices():
    panels = clean("雨停了。\n请选择：\n- 去灯塔。\n- 回家。").panels
    assert panels[0].choices == ("去灯塔。", "回家。")
