import pytest
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.scene.reply import clean

BOTH = ("去灯塔", "回家")


def choices_of(cleaned):
    return next((panel.choices for panel in cleaned.panels if panel.choices), ())


@pytest.mark.parametrize(
    "written",
    [
        "<choice>\n1. 去灯塔\n2. 回家\n</choice>",
        "<options>\nA.去灯塔\nB.回家",
        "<行动选项>①去灯塔 ②回家</行动选项>",
        "<options>1. 去灯塔 2. 回家</options>",
        "<options>\n去灯塔\n回家\n</options>",
        "<options>去灯塔|回家</options>",
        '<options>["去灯塔", "回家"]</options>',
        "<options>\n请选择：\n- 去灯塔\n- 回家\n或者自由输入\n</options>",
        "<choices><a1>去灯塔</a1><a2>回家</a2></choices>",
        "<choices>\n<option>去灯塔</option>\n<option>回家</option>\n</choices>",
        "<option>去灯塔</option>\n<option>回家</option>",
        "<选项1>去灯塔</选项1><选项2>回家</选项2>",
        "<branches>\n<details><summary>🍊岔路</summary>\n\nA.去灯塔\nB.回家\n</details>\n</branches>",
        "<details><summary>🎬 行动选项</summary><ol><li>去灯塔</li><li>回家</li></ol></details>",
        '<button class="choice">去灯塔</button><button class="choice">回家</button>',
        "**行动选项：**\n1. 去灯塔\n2. 回家",
        "【请选择】\n\n1️⃣ [去灯塔]\n\n2️⃣ [回家]\n（也可以自由输入）",
        "### Choices\n(a) 去灯塔\n(b) 回家",
        "选项：\n选项一：去灯塔\n选项二：回家",
        "<options>1. 甲\n2. 乙</options><UpdateVariable/><options>1. 去灯塔\n2. 回家</options>",
    ],
)
def test_a_list_of_choices_leaves_the_story(written):
    cleaned = clean(f"雨停了。\n\n{written}")
    assert (cleaned.text, choices_of(cleaned)) == ("雨停了。", BOTH)


@pytest.mark.parametrize(
    "written",
    [
        "<status>体力：7\n行动选项：\n1. 去灯塔\n2. 回家</status>",
        "<status>体力：7<options>1. 去灯塔\n2. 回家</options></status>",
        '<status>{"体力": 7, "options": ["去灯塔", "回家"]}</status>',
    ],
)
def test_choices_are_taken_out_of_a_status_bar(written):
    bar, menu = clean(f"雨停了。\n{written}").panels
    assert (bar.text.replace(": ", "："), menu.choices) == ("体力：7", BOTH)


def test_a_question_before_the_list_stays_in_the_story():
    cleaned = clean("雨停了。\n你要怎么做？\n1. 去灯塔\n2. 回家")
    assert (cleaned.text, choices_of(cleaned)) == ("雨停了。\n你要怎么做？", BOTH)


@pytest.mark.parametrize(
    "written",
    [
        "纸条上写着：\n1. 买米\n2. 喂猫",
        "这是她自己的选择。\n1. 买米\n2. 喂猫",
        "选项：\n1. 买米\n2. 喂猫\n她把问卷折好，出了门。",
        "选项：\n1. 买米",
        "<status>任务：\n1. 买米\n2. 喂猫</status>",
        "<summary>1. 买米\n2. 喂猫</summary>",
        '<div><button onclick="tab(1)">状态</button><button onclick="tab(2)">背包</button></div>',
        "<UpdateVariable><options>1. 买米\n2. 喂猫</options></UpdateVariable>",
        "<details><summary>思维链</summary><options>1. 买米\n2. 喂猫</options></details>",
    ],
)
def test_other_lists_are_no_menu(written):
    reply = f"雨停了。\n{written}"
    assert not choices_of(clean(reply, reply))


@given(
    st.lists(st.text("灯塔雨猫，", min_size=1).map("去{}".format), min_size=2, max_size=8),
    st.sampled_from(["{n}. ", "{n}、", "{letter}) ", "- ", "【{n}】"]),
    st.sampled_from(["<choice>\n{}\n</choice>", "行动选项：\n{}"]),
)
def test_every_item_is_offered_in_order(items, marker, frame):
    lines = (marker.format(n=n + 1, letter=chr(65 + n)) + item for n, item in enumerate(items))
    assert choices_of(clean("雨停了。\n" + frame.format("\n".join(lines)))) == tuple(items)
