"""Styles, pick-one groups and adult marks, on presets shaped unlike those of the corpus."""

import pytest

from maibot_scene.preset_manager.compiled import compile_preset
from maibot_scene.preset_manager.labels import brief
from maibot_scene.preset_manager.selection import EntrySelection, sequence
from maibot_scene.preset_manager.structure.adult import is_adult
from support.presets import HISTORY, entry, preset

TEXT = "写得具体一些，少用形容词。"


def compiled_from(sketch):
    """Entries parted by commas: + is on, - is off, ? is outside the order; = gives a text."""
    entries = [entry("main", TEXT), entry("防全知", TEXT)]
    for item in sketch.split(", "):
        name, has_text, text = item[1:].partition(" = ")
        on = {"+": True, "-": False, "?": None}[item[0]]
        entries.append(entry(name, text if has_text else TEXT, on=on))
    return compile_preset(preset(*entries, entry("禁词表", TEXT), HISTORY), "test")


@pytest.mark.parametrize(
    ("sketch", "styles"),
    [
        ("+文风-甲, -文风-乙, +文风增强, -额外文风：战斗", "文风-甲|文风-乙"),
        ("+【文風】甲, -【文風】乙, -雙語對白", "【文風】甲|【文風】乙"),
        ("+Style: Noir, -Style: Cozy, -Pacing: Slow", "Style: Noir|Style: Cozy"),
        ("+==文风（选一）== = , -张三, +李四, -王五, +==其他== = , -甲", "张三|李四|王五"),
        ("+🎨Prose Styles = , +Terse, -Lush, +Extras = , -Dice", "Terse|Lush"),
        ("+== Prose (pick one) == = , +Terse, -Lush, +Extras = , -Dice", "Terse|Lush"),
        ("+上 = <文风>, +🌙晚风, -🌙晨雾, +下 = </文风>, -🌙随机事件", "🌙晚风|🌙晨雾"),
        ("+甲 = {{setvar::wenfeng::冷}}, -乙 = {{setvar::wenfeng::暖}}", "甲|乙"),
        ("+甲 = <prose_style>冷</prose_style>, -乙 = <prose_style>暖</prose_style>", "甲|乙"),
        ("+🖋轻小说, -🖋古风, -🖋鲁迅, -🎲随机事件, ?🖋海明威", "🖋轻小说|🖋古风|🖋鲁迅|🖋海明威"),
        ("+文风：甲, +字数, -文风：乙", "文风：甲|文风：乙"),
        ("+轻小说文风, +字数, -古龙文风", "轻小说文风|古龙文风"),
        ("+轻小说风格, +世界观, -武侠风格", "轻小说风格|武侠风格"),
        ("+文风一, +文风二, -文风三", "文风一|文风二|文风三"),
        ("+文风：甲, +文风：乙, +文风：丙", "文风：甲|文风：乙|文风：丙"),
        ("+文风：甲（以下必开一个）, -文风：乙", "文风：甲（以下必开一个）|文风：乙"),
        ("+冷硬（文风）, -温柔（文风）, +对话风格：多, -对话风格：少", "冷硬（文风）|温柔（文风）"),
        ("+━ Styles, -Terse, +Lush, +━ Prose Guidelines, +No clichés, -Honorifics", "Terse|Lush"),
        ("+文风选择（可多选）, +松风, -海潮, +▍功能, -骰子", "松风|海潮"),
        ("+氛围美学文风, -防空洞文风, -文风基调：暖", "氛围美学文风|防空洞文风"),
        ("-建议(乡土文风), +建议(诗意文风), +建议(少用省略号)", "建议(乡土文风)|建议(诗意文风)"),
        ("+文风-甲, -第一人称文风-乙, -文风人称检查", "文风-甲|第一人称文风-乙"),
        (
            "+🍵甲文风, -🍵乙文风, -🍵丙文风, -🍵丁, -🍵戊文风, -🍵骰子",
            "🍵甲文风|🍵乙文风|🍵丙文风|🍵丁|🍵戊文风",
        ),
        (
            "+甲文风 = <rule>冷</rule>, -乙文风 = <rule>暖</rule>, -骰子 = <rule>掷</rule>",
            "甲文风|乙文风",
        ),
        ("+==文风== = , +松风, -海潮, +==故事风格== = , +喜剧, -悬疑", "松风|海潮"),
        ("+文风：甲, -文风：乙, +==推进== = , +极简推进, -极简转场", "文风：甲|文风：乙"),
        (
            "+导游 = {{setvar::style::热情}}, -船长 = {{setvar::style::沉稳}}, "
            "+==风格== = , +松风, -海潮",
            "松风|海潮",
        ),
        ("+文风：甲, -文风：乙, -文风（自己加） = , -天气, -骰子", "文风：甲|文风：乙"),
        (
            "+文风开始 = , +甲文风, -乙文风, -丙文风, -海潮, +文风结束 = , -骰子",
            "甲文风|乙文风|丙文风|海潮",
        ),
        ("+思维链开始, +==可选== = , +文风回顾甲, -文风回顾乙, +思维链结束", ""),
        ("+📖小说模式甲, -📖小说模式乙", ""),
        ("+甲 = {{setvar::VisualStyle::彩色}}, -乙 = {{setvar::VisualStyle::素}}", ""),
        ("+Writing Style, +Formatting", ""),
        ("+Narrative Style, +Dialogue Style, +Combat Style", ""),
        ("+第一人称（选一）, -第三人称（选一）", ""),
        ("-面板甲 = <style>a{}</style>, -面板乙 = <style>b{}</style>", ""),
        ("-NSFW风格：甲, -NSFW风格：乙", ""),
    ],
)
def test_styles(sketch, styles):
    assert "|".join(style.name for style in compiled_from(sketch).styles) == styles


@pytest.mark.parametrize("prefix", ["", "🍵", "【阿茶】", "阿茶改", "阿茶|", "🍵阿茶-"])
@pytest.mark.parametrize("heading", ["", "+==文风== = , "])
@pytest.mark.parametrize("text", [TEXT, f"<rule>{TEXT}</rule>", f"在不改变文风的前提下，{TEXT}"])
def test_named_styles_end_where_the_authors_other_switches_begin(prefix, heading, text):
    styles = [f"{prefix}文风：{name}" for name in "甲乙丙丁戊己庚辛壬癸子丑寅卯辰"]
    switches = [prefix + name for name in ("写实天气", "多写对话", "随机事件", "骰子")]
    listed = ", ".join(f"-{name} = {text}" for name in styles + switches)
    assert [style.name for style in compiled_from(heading + listed).styles] == styles


@pytest.mark.parametrize(
    ("sketch", "groups"),
    [
        (
            "+第一人称, -第三人称, -短回复, +长回复",
            ["pov 第一人称 第三人称", "length 短回复 长回复"],
        ),
        (
            "+二选一甲, -二选一乙, -二选一丙, +二选一丁",
            ["other 二选一甲 二选一乙", "other 二选一丙 二选一丁"],
        ),
        ("+--节奏（单选）-- = , +快, -慢, +--其他-- = ", ["other 快 慢"]),
        ("+甲 = {{setvar::tense::past}}, -乙 = {{setvar::tense::now}}", ["other 甲 乙"]),
        (
            "+甲 = {{setvar::a::1}}{{setvar::b::1}}, -乙 = {{setvar::b::2}}{{setvar::a::2}}",
            ["other 甲 乙"],
        ),
        ("+━ Response Length, -Short, +Epic, +━ Extras, -Dice", ["length Short Epic"]),
        ("+==字数== = , +抢话, -防抢话", ["other 抢话 防抢话"]),
        ("+第三人称, -第一人称, -第二人称（可与前几个一起开）", ["pov 第三人称 第一人称"]),
        ("+字数要求, -字数加强", []),
        ("+旁白用第三人称, +玩家用第二人称", []),
    ],
)
def test_groups(sketch, groups):
    found = dict.fromkeys(compiled_from(sketch).groups.values())
    assert sorted(" ".join((g.kind, *g.members)) for g in found) == sorted(groups)


@pytest.mark.parametrize(
    "name",
    [
        "NSFW指导",
        "ｎｓｆｗ",
        "🔞特化",
        "R-18",
        "R18G",
        "成人向",
        "Mature Core",
        "性场景",
        "必须发情",
        "xp：甲",
        "調教",
    ],
)
def test_adult_names(name):
    assert is_adult(name)


@pytest.mark.parametrize(
    "name",
    [
        "关闭NSFW",
        "禁止 NSFW",
        "防止色色",
        "NSFW抑制",
        "防发情",
        "SFW模式（不与NSFW同开）",
        "No NSFW",
        "生成人物",
        "性格",
        "女性爱好",
        "角色情绪",
        "角色情感",
        "角色色彩",
        "激发情绪",
        "理性描写",
        "整体位置",
        "剧情高潮",
        "黄油啤酒",
        "Intro",
        "Premature endings",
        "Young Adult",
        "Explicit formatting",
    ],
)
def test_names_that_only_look_adult(name):
    assert not is_adult(name)


@pytest.mark.parametrize(
    ("sketch", "adult"),
    [
        ("+==NSFW== = , +甲, -乙, +==其他== = , +丙", "甲|乙"),
        ("+NSFW开始 = , +甲, +--补充-- = , +乙, +NSFW结束 = , +丙", "甲|乙"),
        ("+==NSFW== = , +甲, +防发情, +第三人称, +==其他== = ", "甲"),
        ("+==NSFW== = , +甲", ""),
        ("+NSFW Prompt = , +甲, +==其他== = ", ""),
        ("+==对话和NSFW== = , +甲, +==其他== = ", ""),
    ],
)
def test_an_adult_heading_marks_what_it_surely_heads(sketch, adult):
    compiled = compiled_from(sketch)
    assert compiled.adult == set(filter(None, adult.split("|")))


def test_in_a_group_another_style_stands_in_for_an_adult_one():
    compiled = compiled_from("-文风：治愈, +文风：成人, +NSFW指导")
    selection = EntrySelection(hide_adult=True, switches=(("NSFW指导", True),))
    on = [entry.name for entry in sequence(compiled, selection)]
    assert on == ["main", "防全知", "文风：治愈", "禁词表", "chatHistory"]


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("🍵笔风（单选）丨雨夜慢读", "雨夜慢读"),
        ("🍵游记风格（还在试写，欢迎来信指正）", "🍵游记风格"),
        ("🍵HOUSE VOICE: Harbour Log", "Harbour Log"),
        ("一二三四五六七八九十", "一二三四五六七…"),
    ],
)
def test_a_long_name_keeps_what_tells_it_apart(name, short):
    assert brief(name, 16) == short
