"""Own and borrowed styles, what a number means, and edits that lose nothing."""

import json
import random

import pytest

from maibot_scene.preset_manager.appending import appended
from maibot_scene.preset_manager.compiled import compile_preset
from maibot_scene.preset_manager.export import export_preset
from maibot_scene.preset_manager.own_style import borrowed, with_own_style
from maibot_scene.preset_manager.selection import EntrySelection, OwnStyle, styles_on
from maibot_scene.preset_manager.survey import survey

from ..support.bot import PLAYER, give, play
from ..support.drafting import build
from ..support.presets import CORPUS, GUIDELINE, HISTORY, STYLES, entry, evening_breeze, preset

PLAIN = "只写看得见的动作。"
OWN = OwnStyle("白描", PLAIN)
LIGHT, HEALING, HARD = STYLES.values()


def text_of(compiled, selection, layout="scene"):
    return "\n".join(m["content"] for m in build(compiled, selection=selection, layout=layout))


def by_variable():
    return preset(
        entry("main", "讲一个海边的故事。"),
        entry("a", "{{setvar::style::像写给{{user}}的信。}}{{trim}}", name="文风：书信"),
        entry("b", "{{setvar::style::像航海日志。}}", name="文风：日志", on=False),
        entry("c", "{{setvar::style::写得成熟。}}", name="文风：成人向", on=False),
        HISTORY,
        entry("jailbreak", "<style>照这样写：{{getvar::style}}</style>", name="文风"),
    )


@pytest.fixture
async def evening(bot):
    await give(bot, harbour=by_variable(), evening=evening_breeze())
    await play(bot, "/sc use evening", f"/sc preset add 白描 {PLAIN}", "/sc on")
    return bot


async def prompt_after(bot, *lines, **where):
    await play(bot, *lines, "推开门", to_bot=True, **where)
    return bot.prompt


@pytest.mark.parametrize("layout", ["scene", "tavern"])
@pytest.mark.parametrize("path", CORPUS, ids=lambda path: path.stem)
def test_an_own_style_is_sent_once_and_the_presets_are_not(path, layout):
    compiled = compile_preset(json.loads(path.read_text("utf-8-sig")), path.stem)
    keys = [style.identifier for style in compiled.styles]
    # Each style is switched on and marked, inside its variable if it has one.
    edits = tuple((s.identifier, appended(s.content, "作者的文风")) for s in compiled.styles)
    tuned = EntrySelection(switches=tuple((key, True) for key in keys), edits=edits)
    assert ("作者的文风" in text_of(compiled, tuned, layout)) == bool(keys)
    for hide_adult in (False, True):
        selection = EntrySelection(None, tuned.switches, edits, hide_adult)
        sent = text_of(*with_own_style(compiled, selection, OWN), layout)
        assert (sent.count(PLAIN), sent.count("作者的文风")) == (1, 0)


@pytest.mark.parametrize("path", CORPUS, ids=lambda path: path.stem)
def test_an_export_has_the_own_style_as_a_style_that_another_can_replace(path):
    compiled = compile_preset(json.loads(path.read_text("utf-8-sig")), path.stem)
    friends = compile_preset(export_preset(*with_own_style(compiled, EntrySelection(), OWN)), "x")
    assert "白描" in [style.name for style in styles_on(friends, EntrySelection())]
    assert text_of(friends, EntrySelection()).count(PLAIN) == 1
    assert PLAIN not in text_of(*with_own_style(friends, EntrySelection(), OwnStyle("诗", "押韵")))
    for style in compiled.styles[:3]:
        text = borrowed(compiled, EntrySelection(), style).text
        assert text
        assert "var::" not in text


async def test_it_outlasts_a_change_of_preset_and_ends_with_one_of_the_presets_styles(evening):
    sent = await prompt_after(evening, "/sc use 白描")
    assert (sent.count(PLAIN), LIGHT in sent, GUIDELINE in sent) == (1, False, True)
    assert "白描" in await evening.say("/sc preset status")
    assert "4 白描 ·自写（当前）" in await evening.say("/sc list")
    assert "白描" in await evening.say("/sc use harbour")
    sent = await prompt_after(evening)
    assert (sent.count(PLAIN), "的信" in sent, "海边" in sent) == (1, False, True)
    for ending in ("use 日志", "preset toggle 日志", "preset toggle 白描", "preset clear confirm"):
        assert PLAIN in await prompt_after(evening, "/sc use 白描")
        assert PLAIN not in await prompt_after(evening, f"/sc {ending}")


async def test_chats_follow_a_rewriting_which_can_be_taken_back(evening):
    await play(evening, "/sc use 白描", "/sc on", user=PLAYER)
    assert "撤销" in await evening.say("/sc preset add 白描 多用短句。")
    assert "多用短句。" in await prompt_after(evening, user=PLAYER)
    await evening.restart()
    await evening.say("/sc preset edit 白描 undo")
    assert PLAIN in await evening.say("/sc preset show 白描")
    assert "1 个聊天在用" in await evening.say("/sc preset delete 白描")
    assert PLAIN in await prompt_after(evening, user=PLAYER)
    await evening.say("/sc preset delete 白描")
    assert PLAIN not in await prompt_after(evening, user=PLAYER)
    assert "白描" not in await evening.say("/sc list")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("诗", "名字和内容"),
        ("7 押韵", "序号"),
        ("evening 押韵", "已经有预设"),
        ("诗" * 21 + " 押韵", "20"),
        pytest.param("诗 " + "长" * 10_001, "10000", id="long"),
    ],
)
async def test_a_style_that_cannot_be_kept_is_refused(evening, words, said):
    assert said in await evening.say(f"/sc preset add {words}")
    assert (await evening.say("/sc list")).count("自写") == 1


async def test_only_an_operator_writes_one(evening):
    await evening.say("/sc preset add 诗 押韵", user=PLAYER)
    assert "诗" not in await evening.say("/sc list")


async def test_a_borrowed_style_comes_out_of_its_variable_and_leaves_its_preset(evening):
    sent = await prompt_after(evening, "/sc list harbour", "/sc preset borrow 1")
    assert sent.count("像写给玩家10001的信。") == 1
    assert (GUIDELINE in sent, LIGHT in sent, "海边" in sent) == (True, False, False)
    assert "海边" in await prompt_after(evening, "/sc use 书信")


async def test_a_borrowed_adult_style_follows_the_groups_switch(evening):
    await play(evening, "/sc use evening", "/sc on", group=1)
    assert "标着成人" in await evening.say("/sc preset borrow 文风：成人向", group=1)
    allowed = "/sc preset adult on", "/sc preset borrow 成人向"
    assert "写得成熟" in await prompt_after(evening, *allowed, group=1)
    sent = await prompt_after(evening, "/sc preset adult off", group=1)
    assert ("写得成熟" in sent, LIGHT in sent) == (False, True)


@pytest.mark.parametrize(
    ("heading", "aside", "together"),
    [
        ("文风（可多选）", "", True),
        ("文风", "（可叠加）", True),
        ("Styles (mix and match)", "", True),
        ("文风（多选一）", "", False),
        ("文风（不可多选）", "", False),
        ("文风（可多选）", "（不可叠加）", None),
        ("文风", "", False),
    ],
)
async def test_styles_combine_where_their_author_says_so(bot, heading, aside, together):
    styles = [
        entry("a", LIGHT, name="文风：轻快" + aside * (together is None)),
        entry("b", HEALING, name=f"文风：治愈{aside}", on=False),
        entry("c", HARD, name="文风：硬派", on=False),
    ]
    await give(bot, mix=preset(entry("h", name=f"=={heading}=="), *styles, HISTORY))
    sent = await prompt_after(bot, "/sc list", "/sc use 1", "/sc preset toggle 2", "/sc on")
    assert (LIGHT in sent, HEALING in sent) == (bool(together), True)


async def test_swipe_names_the_styles_only_where_they_differ(evening):
    await play(evening, "推开门", "/sc retry")
    assert "文风" not in await evening.say("/sc swipe")
    await play(evening, "/sc use 白描", "/sc retry")
    assert "第 1/3 版，文风：轻小说。其他：2 轻小说、3 白描" in await evening.say("/sc swipe 1")


async def test_a_number_is_of_the_last_list_or_is_refused(evening):
    for before in ("/sc status", "/sc list all"):
        await evening.say(before)
        for words in ("edit 2 换掉", "toggle 1", "show 2"):
            assert "没有第" in await evening.say(f"/sc preset {words}")
    assert "动过" not in await evening.say("/sc preset status")
    await evening.say("/sc list")
    assert HEALING in await evening.say("/sc preset show 2")
    assert "日系治愈" in await evening.say("/sc preset edit 2 换掉")
    assert "这里改写了 1 个条目。" in await evening.say("/sc preset status")
    assert "硬派侦探" in await evening.say("/sc preset toggle 3")
    assert PLAIN in await evening.say("/sc preset show 4")
    await evening.say("/sc preset entries")
    assert "不是文风" in await evening.say("/sc use 1")
    assert "轻小说" in await evening.say("/sc use 2")


async def test_an_edit_can_add_and_what_it_replaces_can_be_had_back(evening):
    sent = await prompt_after(evening, "/sc preset edit 写作指南 追加 眸光")
    assert f"{GUIDELINE}\n眸光" in sent
    for replacing in ("全换掉", "reset"):
        assert "撤销" in await evening.say(f"/sc preset edit 写作指南 {replacing}")
        assert "眸光" not in await prompt_after(evening)
        assert "眸光" in await prompt_after(evening, "/sc preset edit 写作指南 撤销")
    assert "没有更早" in await evening.say("/sc preset edit main undo")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "眸光"),
        ("禁用：一丝、仿佛、不禁", "禁用：一丝、仿佛、不禁、眸光"),
        ("<ban>\n- 一丝\n</ban>\n", "<ban>\n- 一丝\n- 眸光\n</ban>\n"),
        ("{{setvar::b::别写{{user}}}}{{trim}}", "{{setvar::b::别写{{user}}\n眸光}}{{trim}}"),
        ("一丝{{// 备注}}", "一丝\n眸光{{// 备注}}"),
    ],
)
def test_added_words_stand_with_the_others(text, expected):
    assert appended(text, "眸光") == expected


def test_adding_never_loses_a_character():
    rng = random.Random(15)
    bits = ["{{", "}}", "setvar::a::", "//", "trim", "</a>", "\n", "- ", "词、", "词"]
    for _ in range(500):
        text = "".join(rng.choices(bits, k=rng.randrange(12)))
        before, after = appended(text, "★").split("★")
        assert text.endswith(after)
        assert before.startswith(text.removesuffix(after))


def test_a_slot_that_only_prints_the_style_is_sent_and_not_reported_as_left_out():
    compiled = compile_preset(by_variable(), "harbour")
    assert survey(compiled, EntrySelection("b"), "scene").left_out == ()
    system = build(compiled, selection=EntrySelection("b"))[0]["content"]
    assert system.endswith("<style>照这样写：像航海日志。</style>")
    assert system.count("航海日志") == 1
