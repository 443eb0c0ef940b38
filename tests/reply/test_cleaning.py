import pytest
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.scene.reply import clean, split_message
from maibot_scene.scene.reply.cleaning import MAX_PANELS
from maibot_scene.scene.reply.panels import MAX_PANEL_CHARS

PAGE = (
    "<!DOCTYPE html><html><head><title>页</title><style>b{color:red}</style></head><body>"
    '<div class="row" onclick="go()"><b>体力</b><span>7</span></div><script>go("<b>")</script>'
    '<img src="x.png"></body></html>'
)


@pytest.mark.parametrize(
    "text",
    [
        "爱你 <3",
        "a < b，b > c",
        "if a<b and c>d",
        "x<y",
        "3*4*5 = 60，2 * 3 * 4，2**3**2",
        "体积是长*宽*高，总价是单价*数量*折扣",
        "好困 >_< 真的 >_<",
        ">_< 好困",
        ">.<",
        "她在读<小王子>和<Moby Dick>。",
        "<第一章>\n雨停了。",
        "<Alice> hello, press <Enter> now",
        "(*^▽^*) (*´ω｀*) ^_^ T_T -_- ^_^",
        "snake_case_name and file_name.txt",
        "好呀~~我来啦~~",
        "#1 是她，C# 不是",
        "R&D &copy=1",
        "你这个**！f*** it",
        "-5 度，1. 起床",
        "mia@all.example",
        "　　雨停了。\n\n　　猫来了。".strip(),
    ],
)
def test_ordinary_text_survives(text):
    cleaned = clean(text)
    assert (cleaned.text, cleaned.panels) == (text, [])


@pytest.mark.parametrize(
    ("marked", "text"),
    [
        ("<content>\n雨停了。\n\n猫来了。\n</content>", "雨停了。\n\n猫来了。"),
        ("她*轻轻*点头，真*高*啊", "她轻轻点头，真高啊"),
        ("<正文>雨停了。", "雨停了。"),
        ("雨停了。</content><end>", "雨停了。"),
        ("<content>雨停了。</cont", "雨停了。"),
        ('雨停了。<div style="col', "雨停了。"),
        ("<旁白>雨</旁白><say who=栗>停了。</say>", "雨停了。"),
        ('<p>雨<font color="#f00">停</font>了。</p><p>猫<br>来了。</p>', "雨停了。\n\n猫\n来了。"),
        ("<style>p>b{top:0}</style>雨<!-- 注\n释 -->停了。<script>if(a<b)", "雨停了。"),
        ("雨停了。<StatusPlaceHolderImpl/><|im_end|>", "雨停了。"),
        ("雨停了。<UpdateVariable>_.set('a',1)</UpdateVariable>", "雨停了。"),
        ("<details><summary>💭 思维链</summary>先写雨</details>雨停了。", "雨停了。"),
        (
            "### 正文\n## 雨\n> **“停了。”**她说\n\n---\n*猫 **来** 了*",
            "雨\n“停了。”她说\n\n猫 来 了",
        ),
        ("***雨***，_rain_，__停__，`了`，~~不~~", "雨，rain，停，了，不"),
        ("*她抬头。\n雨停了。*", "她抬头。\n雨停了。"),
        ("- 雨\n* 猫", "· 雨\n· 猫"),
        ("| 物 | 数 |\n|---|:-:|\n| 灯 | 1 |", "物｜数\n灯｜1"),
        ("[地图](https://a.example/b)![](x.png) \\*注\\*", "地图 *注*"),
        ('<span class="bar"><b>体力</b><i>7</i></span>', "体力 7"),
        ("<narrative>雨停了。</narrative><dialogue>“走。”</dialogue>", "雨停了。\n“走。”"),
        ("<text>雨停了。</text><栗>“走。”</栗><text>猫。</text>", "雨停了。\n“走。”\n猫。"),
        ("雨停了。\n```json", "雨停了。"),
        ("```\n雨停了。\n```", "雨停了。"),
        ("```css\np{top:0}\n```\na &lt; b&nbsp;&amp; c", "a < b\xa0& c"),
        ("<details><summary>第一幕</summary>雨停了。</details>", "第一幕\n雨停了。"),
        ("```html\n<body><div>雨停了。</div></body>\n```", "雨停了。"),
        ("<status><content>雨停了。</content>", "雨停了。"),
        ("<disclaimer>雨停了。</disclaimer>", "雨停了。"),
        ("<b>" * 500 + "雨停了。", "雨停了。"),
    ],
)
def test_marks_go_and_the_story_stays(marked, text):
    cleaned = clean(marked)
    assert (cleaned.text, cleaned.panels) == (text, [])


@pytest.mark.parametrize(
    ("marked", "title", "text"),
    [
        ("<details><summary><b>摘要</b></summary>\n\n- 雨停\n</details>", "摘要", "· 雨停"),
        ("<summary>雨停</summary>", "", "雨停"),
        ("<状态栏><体力>7</体力><地点>港口</地点></状态栏>", "状态栏", "体力: 7\n地点: 港口"),
        ("<action_options>\n1. 走\n2. 留", "", "1 走\n2 留"),
        ("<bear>短信</bear>", "", "短信"),
        ('<div class="status-bar">体力 7</div>', "", "体力 7"),
        ("<div><i>✧</i><details><summary>摘要</summary>雨停</details></div>", "摘要", "雨停"),
        ("```status\n体力 7\n```", "", "体力 7"),
        (f"```html\n{PAGE}\n```", "", "体力 7"),
        (PAGE, "", "体力 7"),
    ],
)
def test_side_panels_are_set_aside(marked, title, text):
    cleaned = clean(f"<content>雨停了。</content>\n{marked}")
    assert cleaned.text == "雨停了。"
    assert [(panel.title, panel.text) for panel in cleaned.panels] == [(title, text)]


def test_a_panel_keeps_its_looks_and_nothing_that_runs():
    (panel,) = clean(f"雨停了。```{PAGE}```").panels
    assert (
        panel.html == '<div class="sc-document"><style>b{color:red}</style>'
        '<div class="row"><b>体力</b><span>7</span></div></div>'
    )


def test_a_story_inside_a_page_is_parted_from_its_panels():
    cleaned = clean("```html\n<body><content>雨停了。</content><recap>之前下雨</recap></body>```")
    assert (cleaned.text, [panel.text for panel in cleaned.panels]) == ("雨停了。", ["之前下雨"])


def test_words_that_a_display_script_put_into_javascript_are_still_read():
    stored = "雨停了。\n<choice>去灯塔 - 看海\n回家睡觉</choice>"
    page = '<body><h1>选择</h1><script>show("去灯塔", "看海", "回家睡觉", "加载中")</script></body>'
    cleaned = clean(f"雨停了。\n```{page}```", stored)
    assert (cleaned.text, cleaned.panels[0].text) == ("雨停了。", "选择\n去灯塔\n看海\n回家睡觉")
    assert clean("<body>下一页<script>play(`雨停了。`)</script></body>", stored).text == "雨停了。"


def test_panels_are_limited():
    panels = clean(
        "雨" + f"<recap>{'长' * (MAX_PANEL_CHARS + 1)}</recap>" * (MAX_PANELS + 1)
    ).panels
    assert [len(panel.text) for panel in panels] == [MAX_PANEL_CHARS] * MAX_PANELS


@pytest.mark.parametrize(
    "ping",
    [
        "@全体成员",
        "@<b>全体</b>成员",
        "@\u200b全体成员",
        "[CQ:at,qq=all]",
        "&#91;CQ:at]",
        "[**CQ**:at]",
    ],
)
def test_nobody_is_pinged(ping):
    cleaned = clean(f"喂 {ping}<recap>{ping}</recap>")
    for text in (cleaned.text, cleaned.panels[0].text):
        assert "@" not in text
        assert "[" not in text
        assert "全体成员" in text or "CQ" in text


marks = st.sampled_from(
    [
        "<content>",
        "</content>",
        "<details>",
        "</details>",
        "<summary>",
        "</summary>",
        "<div>",
        "</div>",
        "<status>",
        "</status>",
        "<b>",
        "</b>",
        "<br>",
        "<旁白>",
        "</旁白>",
        "**",
        "*",
        "```",
        "#",
        ">",
        "-",
        "|",
        "雨",
        "\n",
    ]
)


@given(st.lists(marks, max_size=12), st.lists(marks, max_size=12))
def test_readable_text_is_never_lost_and_the_message_never_empty(before, after):
    cleaned = clean("".join([*before, "猫来了。", *after]))
    assert cleaned.text
    assert "猫来了。" in cleaned.text + "".join(p.title + p.text for p in cleaned.panels)


def test_a_long_reply_is_cut_between_paragraphs_into_few_messages():
    paragraphs = [f"{number:02}" + "雨停了。" * 49 + "猫。" for number in range(30)]
    messages = split_message("\n\n".join(paragraphs), 1500)
    assert [len(message.split("\n\n")) for message in messages] == [7, 7, 7, 7, 2]
    assert "\n\n".join(messages).split("\n\n") == paragraphs


@pytest.mark.parametrize(
    ("text", "limit", "messages"),
    [
        ("雨" * 6000, 1500, ["雨" * 1500] * 4),
        ("她说：“走吧。”猫来了。", 10, ["她说：“走吧。”", "猫来了。"]),
        ("Pi is 3.14. It rains.", 14, ["Pi is 3.14.", "It rains."]),
        ("雨雨雨👨‍👩‍👧", 6, ["雨雨雨", "👨‍👩‍👧"]),
        (" \n", 10, []),
    ],
)
def test_a_long_paragraph_is_cut_at_the_best_place(text, limit, messages):
    assert split_message(text, limit) == messages


@given(st.text("雨。，a. \n”\u0301", max_size=200), st.integers(1, 40))
def test_splitting_loses_nothing(text, limit):
    messages = split_message(text, limit)
    assert all(message.strip() and len(message) <= limit for message in messages)
    assert "".join("".join(messages).split()) == "".join(text.split())


@pytest.mark.parametrize(
    "reply",
    [
        "<cat_planning~>想一想</cat_planning~>雨停了。",
        "<ECoT>想一想</ECoT>雨停了。",
        "[metacognition]\n想一想\n<content>雨停了。</content>",
        "**思考过程：**\n想一想\n\n正文：\n雨停了。",
        "雨停了。<safe>纯属虚构</safe>",
        "雨停了。\n<image>1girl, rain</image>\nimage###1girl, rain###",
        '雨停了。\n![](https://example.com/a.png "雨")',
        "雨停了。<% setvar('a', 1 > 0) %>",
    ],
)
def test_only_the_story_is_left(reply):
    cleaned = clean(reply)
    assert (cleaned.text, cleaned.panels) == ("雨停了。", [])


@pytest.mark.parametrize(
    "text", ["f**k that s**t", "【思考】这个词让他发笑。", "思考：要走吗？\n不。"]
)
def test_text_that_only_looks_marked_survives(text):
    assert clean(text).text == text


@pytest.mark.parametrize(
    ("reply", "panel"),
    [
        ("<turn><content>雨停了。</content><天色>夜</天色></turn>", "夜"),
        ("<gametxt>雨停了。</gametxt><历程>出门</历程>", "出门"),
        ('雨停了。<status>{"时间": "夜", "米娅": {"好感": 3}}</status>', "时间: 夜\n米娅: 好感: 3"),
    ],
)
def test_what_stands_beside_the_story_is_a_readable_panel(reply, panel):
    cleaned = clean(reply)
    assert (cleaned.text, [found.text for found in cleaned.panels]) == ("雨停了。", [panel])


def test_a_long_row_of_flags_is_cut_between_flags():
    assert split_message("🇨🇳" * 16_000, 1001) == ["🇨🇳" * 500] * 32
