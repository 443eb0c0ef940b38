"""`/scene preset`, played as messages in and messages out."""

import json

import pytest

from maibot_scene.preset_manager.labels import width
from maibot_scene.scene.actions.tuning import MAX_EDIT_CHARS
from support import needs_shared
from support.bot import PLAYER
from support.presets import CORPUS, HISTORY, entry, preset

ENTRIES = (
    entry("main", "MAIN"),
    entry("head", name="==文风=="),
    entry("light", "LIGHT", name="轻小说"),
    entry("cozy", "COZY", name="日系治愈", on=False),
    entry("noir", "NOIR", name="日系推理", on=False),
    entry("marked", "MARKED", name="成人向", on=False),
    entry("rest", name="==其他=="),
    entry("second", "SECOND", name="第二人称"),
    entry("third", "THIRD", name="第三人称", on=False),
    entry("wish", "WISH", name="Plot wishes (自填)"),
    entry("late", "LATE", name="NSFW指导"),
    HISTORY,
)
EVENING = preset(*ENTRIES)
MORNING = preset(
    entry("a", "DAWN", name="文风-晨光"), entry("b", "MIST", name="文风-薄雾", on=False)
)


async def load(bot, name, raw, **where):
    bot.put_import(f"{name}.json", raw)
    return await bot.say(f"/scene preset import {name}.json", **where)


async def sent(bot, **where):
    """The prompt of one more turn."""
    await bot.say("/sc 开", **where)
    await bot.say("推开门", to_bot=True, **where)
    return bot.prompt


@pytest.fixture
async def evening(bot):
    await load(bot, "晚风V3", EVENING)
    await bot.say("/sc 用 晚风V3")
    return bot


async def test_from_import_to_a_style(bot):
    answer = await load(bot, "晚风V3", preset(*ENTRIES[:5]))
    assert answer.splitlines() == [
        "已导入「晚风V3」：3 种文风，每轮约 300 token。",
        "文风：1 轻小说、2 日系治愈、3 日系推理",
        "选一个：/sc 用 2；看全部：/sc 列表",
    ]
    listed = (await bot.say("/sc 列表")).splitlines()
    assert listed[:4] == ["晚风V3 的文风", "1 轻小说（默认）", "2 日系治愈", "3 日系推理"]
    assert listed[-1] == "选一个：/sc 用 2"
    assert await bot.say("/sc 用 治愈") == "已换成「日系治愈」，只对这个聊天生效。开始：/sc 开"
    assert "2 日系治愈（当前）" in await bot.say("/sc 列表")
    prompt = await sent(bot)
    assert "COZY" in prompt
    assert "LIGHT" not in prompt


@pytest.mark.parametrize(
    ("names", "listed"),
    [
        (["🍵文风：游记", "🌿文风：游记2"], ["游记", "游记2"]),
        (["Style: Noir", "Style: Sci-Fi"], ["Noir", "Sci-Fi"]),
        (["文风甲：晴", "文风甲：雨", "文风乙：晴"], ["文风甲：晴", "雨"]),
        (["文风：晴", "文风：雨", "🌿文风：雨"], ["晴", "雨"]),
        (["海边文风：渔歌", "山里文风：樵歌"], ["海边文风：渔歌", "山里文风：樵歌"]),
    ],
)
async def test_a_label_that_the_styles_share_is_not_repeated(bot, names, listed):
    await load(bot, "晚风", preset(*(entry(n, "S", name=n, on=False) for n in names)))
    lines = (await bot.say("/sc 列表")).splitlines()
    assert lines[1:3] == [f"{number} {name}" for number, name in enumerate(listed, 1)]
    assert f"已换成「{listed[0]}」" in await bot.say(f"/sc 用 {listed[0]}")
    assert f"文风：{listed[0]}\n" in await bot.say("/sc 状态")


@pytest.mark.parametrize("word", ["2", "２", "cozy", "日系治愈", "「治愈」"])
async def test_use_right_after_an_import_is_about_that_preset(bot, word):
    await bot.say("/sc 列表")
    await load(bot, "晚风V3", EVENING)
    await bot.say(f"/sc 用 {word}")
    assert "COZY" in await sent(bot)


async def test_a_look_at_the_status_does_not_lose_the_import(evening):
    await load(evening, "晨", MORNING)
    status = await evening.say("/sc 预设 状态")
    assert "预设：晚风V3" in status
    assert "「晨」还没用上" in status
    await evening.say("/sc 用 2")
    assert "MIST" in await sent(evening)


async def test_a_chat_that_has_yet_to_choose_is_offered_the_newest_import(bot):
    await load(bot, "晚风V3", EVENING)
    await bot.restart()
    assert "2 日系治愈" in await bot.say("/sc 列表", user=PLAYER)
    await bot.say("/sc 用 2")
    assert "COZY" in await sent(bot)


async def test_the_next_page_is_not_taken_for_a_preset_named_2(bot):
    await load(bot, "2", MORNING)
    await load(
        bot, "多", preset(*(entry(f"s{n}", "S", name=f"文风-{n}", on=False) for n in range(14)))
    )
    assert "/sc 列表 2" in await bot.say("/sc 列表")
    assert "14 文风-13" in await bot.say("/sc 列表 2")


async def test_an_import_alone_changes_no_chat(evening):
    await load(evening, "晨", MORNING)
    assert "LIGHT" in await sent(evening)


@pytest.mark.parametrize("word", ["薄雾", "b"])
async def test_a_style_of_another_preset_brings_that_preset(bot, word):
    await load(bot, "晨", MORNING)
    await load(bot, "晚风V3", EVENING)
    assert "预设「晨」的「薄雾」" in await bot.say(f"/sc use {word}")
    assert "MIST" in await sent(bot)
    assert "预设：晨" in await bot.say("/sc 文风 状态")


async def test_a_tie_lists_candidates_that_a_number_picks(evening):
    assert "1 日系治愈\n2 日系推理" in await evening.say("/sc 用 日系")
    assert "日系推理" in await evening.say("/sc 用 2")


async def test_presets_are_listed_and_picked_by_number(evening):
    assert "2 晚风V3（当前）" in await evening.say("/sc 列表 全部")
    assert "白描" in await evening.say("/sc 列表 1")
    await evening.say("/sc 列表 全部")
    await evening.say("/sc 用 1")
    assert "MAIN" not in await sent(evening)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("用 不存在", "没有叫「不存在」"),
        ("用 9", "没有第 9 项"),
        ("用 main", "main"),
        ("预设 删除 3", "要删哪个"),
        ("预设 删除 内置", "不能删"),
        ("预设 布局 酒吧", "只有「场景」和「酒馆」"),
        ("预设 开关", "哪个条目"),
        ("预设 清除 晚风", "清除 [全部]"),
        ("预设 更新", "没有找到"),
        ("预设 修改 main", "新内容"),
        (f"预设 修改 main {'长' * (MAX_EDIT_CHARS + 1)}", "上限"),
    ],
    ids=lambda value: value[:12],
)
async def test_a_refusal_names_the_cause_and_changes_nothing(evening, command, cause):
    before = await evening.say("/sc 预设 状态")
    assert cause in await evening.say(f"/sc {command}")
    assert await evening.say("/sc 预设 状态") == before


async def test_two_chats_hold_their_own_styles_across_a_restart(evening):
    await evening.say("/sc 用 治愈")
    await evening.say("/sc 用 推理", user=PLAYER)
    await evening.restart()
    assert "COZY" in await sent(evening)
    assert "NOIR" in await sent(evening, user=PLAYER)


async def test_clear_and_delete_return_to_the_bundled_preset(evening):
    await evening.say("/sc 用 治愈")
    await evening.say("/sc 预设 开关 third")
    await evening.say("/sc 预设 清除")
    assert "MAIN" not in await sent(evening)
    await evening.say("/sc 用 晚风V3")
    assert "THIRD\n\nWISH\n\nLATE\n\nLIGHT" in await sent(evening)
    await evening.say("/sc 预设 清除 全部")
    await evening.say("/sc 用 晚风V3")
    assert "SECOND" in await sent(evening)
    assert "1 个聊天" in await evening.say("/sc 预设 删除 晚风")
    await evening.say("/sc 预设 删除 晚风 确认")
    assert "MAIN" not in await sent(evening)


async def test_one_of_a_group_switches_its_siblings_off(evening):
    assert "1 ● 第二人称 ·单选\n2 ○ 第三人称 ·单选" in await evening.say("/sc 预设 条目 视角")
    assert "「第二人称」已关闭" in await evening.say("/sc 预设 开关 2")
    prompt = await sent(evening)
    assert "THIRD" in prompt
    assert "SECOND" not in prompt


async def test_an_edit_is_read_sent_exported_and_undone(evening):
    evening.host.files = []
    await evening.say("/sc 预设 修改 Plot wishes (自填) 多写{{char}}\n和猫")
    await evening.say("/sc 用 推理")
    assert "多写{{char}}\n和猫" in await evening.say("/sc 预设 查看 wishes")
    assert "多写麦麦\n和猫" in await sent(evening)
    await evening.say("/sc 预设 导出")
    exported = json.loads(evening.host.files[0].data)
    on = [item["identifier"] for item in exported["prompt_order"][0]["order"] if item["enabled"]]
    assert {"light", "noir"} & set(on) == {"noir"}
    assert "多写{{char}}\n和猫" in [prompt["content"] for prompt in exported["prompts"]]
    await evening.say("/sc 预设 修改 wishes 还原")
    assert "WISH" in await sent(evening)


@pytest.mark.parametrize("command", ["查看 main", "导出", "修改 main x", "删除 晚风", "成人 开"])
async def test_a_keeper_who_is_no_operator_is_refused(evening, command):
    await evening.say("/sc 用 晚风V3", user=PLAYER)
    assert "只有管理员" in await evening.say(f"/sc 预设 {command}", user=PLAYER)


async def test_prompt_text_is_never_posted_in_a_group(evening):
    await evening.say("/sc 用 晚风V3", group=1)
    assert "私聊" in await evening.say("/sc 预设 查看 main", group=1)
    assert not any("MAIN" in text for _, text in evening.host.sent)


async def test_adult_entries_in_a_group_wait_for_an_operator(bot):
    answer = await load(bot, "晚风V3", EVENING, group=1)
    assert "3 种文风" in answer
    assert "2 个成人条目在本群已关闭" in answer
    await bot.say("/sc 用 1", group=1)
    assert "成人" not in await bot.say("/sc 列表", group=1)
    assert "NSFW" not in await bot.say("/sc 预设 条目", group=1)
    assert "只有管理员能放开" in await bot.say("/sc 用 marked", group=1)
    assert "只有管理员能放开" in await bot.say("/sc 预设 开关 late 开", group=1)
    assert "LATE" not in await sent(bot, group=1)
    await bot.say("/sc 预设 成人 开", group=1)
    assert "成人向" in await bot.say("/sc 列表", group=1)
    assert "LATE" in await sent(bot, group=1)


async def test_the_layout_is_remembered_for_each_preset(evening):
    await evening.say("/sc 预设 布局 酒馆")
    assert "<scene>" not in await sent(evening)
    await evening.say("/sc 用 内置")
    assert "<scene>" in await sent(evening)
    await evening.say("/sc 用 晚风V3")
    assert "布局：酒馆" in await evening.say("/sc 预设 状态")


async def test_status_names_a_changing_entry_and_the_command_that_moves_it(bot):
    await load(bot, "骰", preset(entry("die", "DIE {{roll:1d100}}", name="骰子"), *ENTRIES))
    await bot.say("/sc 用 1")
    assert "「骰子」每轮都变" in (status := await bot.say("/sc 预设 状态"))
    assert "/sc 预设 缓存" in status
    await bot.say("/sc 预设 缓存")
    await sent(bot)
    assert bot.story_calls[-1].messages[-1]["content"].startswith("DIE")


async def test_the_report_says_what_is_left_out_and_what_cannot_work(bot):
    raw = preset(
        entry("main", "{{weather::now}} {{engramSummaries}} <% code %>"),
        entry("jailbreak", "长" * 500, name="结尾要求"),
        top_k=40,
        top_p=1,
        extensions={
            "tavern_helper": {"scripts": [{"name": "按钮", "content": "go()"}]},
            "regex_scripts": [{"findRegex": "/(/"}],
        },
    )
    answer = await load(bot, "怪", raw)
    assert "不发送「结尾要求」" in answer
    assert "更适合按酒馆原样发：/sc 预设 布局 酒馆" in answer
    for thing in (
        "脚本「按钮」不运行",
        "EJS 模板",
        "正则「/(/」写错了",
        "宏「weather」，",
        "top_k 不生效",
    ):
        assert thing in answer
    assert answer.endswith("/sc 用 怪")


async def test_a_preset_that_cannot_be_played_as_it_is_imports_and_says_why(bot):
    deep = entry("deep", "{{reverse::" * 500 + "}}" * 500, name="套娃")
    answer = await load(bot, "大", preset(deep, entry("long", "长" * 70_000)))
    assert answer.startswith("已导入「大」")
    assert "套娃" in answer
    assert "「上下文上限」" in answer


NEWER = preset(
    *(item for item in ENTRIES if item[0]["identifier"] not in ("noir", "cozy")),
    entry("cozy-2", "COZIER", name="日系治愈", on=False),
)


@pytest.mark.parametrize("name", ["晚风V3", "晚风V4"])
async def test_an_update_carries_each_chats_choices_and_says_what_vanished(evening, name):
    await evening.say("/sc 预设 修改 wish EDITED")
    await evening.say("/sc 预设 开关 third")
    await evening.say("/sc 用 推理")
    await evening.say("/sc 用 日系治愈", user=PLAYER)
    answer = await load(evening, name, NEWER)
    if name == "晚风V4":
        assert "像是「晚风V3」的新版" in answer
        assert "NOIR" in await sent(evening)
        answer = await evening.say("/sc 预设 更新")
    assert "「日系推理」：已删去；这里的文风先用预设默认的" in answer
    assert "THIRD\n\nEDITED\n\nLATE\n\nLIGHT" in await sent(evening)
    assert "COZIER" in await sent(evening, user=PLAYER)


async def test_an_unrelated_preset_is_not_offered_as_an_update(evening):
    assert "新版" not in await load(evening, "晨", MORNING)


@needs_shared
@pytest.mark.parametrize("language", ["zh", "en"])
async def test_every_answer_about_a_real_preset_fits_a_phone(bot, language):
    bot.settings.plugin.language = language
    for path in CORPUS:
        answers = [await load(bot, path.stem, path.read_bytes())]
        for command in ("list", f"use {path.stem}", "preset status", "preset entries"):
            answers.append(await bot.say(f"/sc {command}"))
        for answer in answers:
            assert "/sc " in answer.splitlines()[-1], answer
            assert sum(-(-width(line) // 40) for line in answer.splitlines()) <= 24, answer
