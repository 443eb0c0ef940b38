"""Saved presets, the default, `preset changes`, and the export that a friend imports."""

import random
from dataclasses import replace

import pytest

from maibot_scene.preset_manager.selection import EntrySelection, OwnStyle
from maibot_scene.scene.story.choices import PresetTuning, SceneChoices
from maibot_scene.scene.story.merging import is_untouched, merged
from maibot_scene.tavern.chance import Chance
from support import needs_shared
from support.bot import PLAYER, Bot, give, play
from support.presets import CORPUS, HISTORY, entry, preset

EVENING = preset(
    entry("main", "MAIN"),
    entry("light", "LIGHT", name="文风-轻小说"),
    entry("cozy", "COZY", name="文风-治愈", on=False),
    entry("first", "FIRST", name="第一人称", on=False),
    entry("second", "SECOND", name="第二人称"),
    entry("third", "THIRD", name="第三人称", on=False),
    entry("wish", "WISH", name="愿望"),
    entry("plain", "PLAIN", name="杂记", on=False),
    entry("late", "LATE", name="NSFW指导"),
    HISTORY,
)
MORNING = preset(
    entry("a", "DAWN", name="文风-晨光"), entry("b", "MIST", name="文风-薄雾", on=False)
)
FRIEND, GROUP = {"user": PLAYER}, {"group": "7"}


async def sc(bot, *lines, **where):
    return await play(bot, *(f"/sc {line}" for line in lines), **where)


async def sent(bot, **where):
    before = len(bot.story_calls)
    await play(bot, "/sc on", "推开门", to_bot=True, **where)
    assert len(bot.story_calls) > before
    return bot.prompt


def has(prompt, *words):
    return all((word.lstrip("-") in prompt) != word.startswith("-") for word in words)


@pytest.fixture
async def mine(bot):
    await give(bot, 晨雾=MORNING, 晚风=EVENING)
    await sc(bot, "use 治愈", "preset edit 愿望 CATS", "length 777", "preset save 我的")
    return bot


async def test_a_saved_preset_is_listed_and_used_elsewhere(mine):
    await mine.restart()
    for line in ("list", "list all"):
        assert "我的" in await sc(mine, line, **FRIEND)
    assert "777" in await sc(mine, "use 我的", **FRIEND)
    assert has(await sent(mine, **FRIEND), "COZY", "CATS", "777", "-WISH", "-LIGHT")
    for line in ("preset save 别的", "preset default", "preset delete 我的 confirm"):
        assert "只有管理员" in await sc(mine, line, **FRIEND)


async def test_saving_again_reaches_a_chat_less_its_own_changes(mine):
    await sc(mine, "preset toggle 第二人称 on", "preset save 我的")
    await sc(mine, "use 我的", "preset toggle 第三人称", "length 333", **FRIEND)
    await sc(mine, "preset edit 愿望 DOGS", "preset toggle 第一人称", "length 888", "use 轻小说")
    assert "1 个聊天" in await sc(mine, "preset save")
    assert has(await sent(mine, **FRIEND), "DOGS", "LIGHT", "THIRD", "333", "-FIRST", "-COZY")


async def test_a_chat_that_took_another_preset_is_not_reached(mine):
    await sc(mine, "use 我的", "use 晨雾", **FRIEND)
    await sc(mine, "length 888", "preset save 我的")
    assert has(await sent(mine, **FRIEND), "DAWN", "-888")


async def test_replacing_a_name_or_a_chats_edits_asks_first(mine):
    await sc(mine, "use 晚风", "preset edit 愿望 DOGS", **GROUP)
    assert "确认" in await sc(mine, "preset save 我的", **GROUP)
    assert "确认" in await sc(mine, "use 我的", **GROUP)
    assert "DOGS" in await sent(mine, **GROUP) and "CATS" in await sent(mine)
    await sc(mine, "use 我的 确认", **GROUP)
    assert "CATS" in await sent(mine, **GROUP)
    await sc(mine, "use 晨雾", "preset save 我的 确认", **GROUP)
    assert "DAWN" in await sent(mine)


@pytest.mark.parametrize("name", ["3", "全部", "晨雾", "治愈", "长" * 31, "确认", "off"])
async def test_a_name_that_means_something_else_is_refused(mine, name):
    assert "换" in await sc(mine, f"preset save {name}")
    assert "存下的预设：我的（当前）。" in await sc(mine, "list")


async def test_the_default_starts_every_chat_that_chose_nothing(mine):
    old, chosen, bundled = ({"user": user} for user in "123")
    await sc(mine, "length 333", "on", **old)
    await sc(mine, "use 晨雾", **chosen)
    await sc(mine, "list all", "use 1", **bundled)
    await sc(mine, "preset default")
    assert "我的" in await sc(mine, "preset default show", **GROUP)
    assert has(await sent(mine, **FRIEND), "COZY", "CATS", "777", "LATE")
    assert has(await sent(mine, **old), "COZY", "333")
    assert has(await sent(mine, **GROUP), "COZY", "CATS", "-777", "-LATE")
    await sc(mine, "solo", **GROUP, **FRIEND)
    await sc(mine, "preset edit 愿望 DOGS", "length 888", "preset save 我的")
    assert has(await sent(mine, **GROUP, **FRIEND), "DOGS", "-888")
    assert "DAWN" in await sent(mine, **chosen) and "MAIN" not in await sent(mine, **bundled)


async def test_another_default_moves_only_those_that_tuned_nothing(mine):
    await sc(mine, "preset default")
    await sc(mine, "status", **FRIEND)
    await sc(mine, "use 轻小说", **GROUP)
    assert "默认 我的" in await sc(mine, "use 薄雾", "length 888", "preset default")
    assert has(await sent(mine, **FRIEND), "MIST", "888")
    assert has(await sent(mine, **GROUP), "LIGHT", "CATS")
    await sc(mine, "preset default off")
    assert has(await sent(mine, **FRIEND), "-MIST", "-888") and "MIST" in await sent(mine)


async def test_a_chat_on_the_default_lists_it_and_can_leave_and_return(mine):
    await sc(mine, "preset default")
    await give(
        mine, 新的=preset(entry("x", "NEW", name="文风-甲"), entry("y", "Y", name="文风-乙"))
    )
    assert "晚风 的文风" in await sc(mine, "list", **FRIEND)
    assert "新的 的文风" in await sc(mine, "import 新的.json", "list", **GROUP)
    await sc(mine, "use 1", **GROUP)
    assert has(await sent(mine, **GROUP), "NEW", "-CATS")
    assert "我的" in await sc(mine, "preset clear", **GROUP)
    assert has(await sent(mine, **GROUP), "COZY", "CATS")


async def test_deleting_a_saved_preset_asks_and_leaves_copies(mine):
    await sc(mine, "preset default")
    await sc(mine, "use 我的", **FRIEND)
    await sc(mine, "status", **GROUP)
    assert "默认预设" in await sc(mine, "preset delete 我的")
    await sc(mine, "preset delete 我的 确认")
    assert "我的" not in await sc(mine, "list all")
    assert "CATS" in await sent(mine, **FRIEND) and "CATS" not in await sent(mine, **GROUP)


async def test_deleting_the_preset_under_it_asks_and_says_so(mine):
    await sc(mine, "preset default")
    assert has(await sc(mine, "preset delete 晚风"), "我的", "默认预设", "确认")
    assert "我的" in await sc(mine, "preset delete 晚风 确认")
    assert "没有默认" in await sc(mine, "preset default show")


async def test_a_part_of_a_name_deletes_nothing(bot):
    await give(bot, Apollo=MORNING)
    assert "确认" in await sc(bot, "preset delete po")
    assert "Apollo" in await sc(bot, "list all")


async def test_changes_are_listed_and_given_back_by_number(bot):
    await give(bot, 晚风=EVENING)
    assert "没有改动" in await sc(bot, "use 晚风", "preset changes")
    listed = await sc(bot, "preset edit 愿望 CATS", "preset toggle 杂记", "preset changes")
    assert listed.splitlines()[1:3] == ["1 愿望：已改写", "2 杂记：打开了"]
    assert "没有改动" in await sc(bot, "preset edit 1 reset", "preset toggle 2", "preset changes")


async def test_clear_all_resets_only_the_preset_in_hand(bot):
    await sc(bot, "preset edit main OURS")
    await give(bot, 晚风=EVENING)
    await sc(bot, "use 晚风", "preset edit 愿望 CATS")
    await give(bot, 晨雾=MORNING)
    assert "晨雾" in await sc(bot, "preset toggle 薄雾", "preset clear all")
    assert "CATS" in await sent(bot)
    await sc(bot, "use 晨雾")
    assert has(await sent(bot), "DAWN", "-MIST")
    assert "确认" in await sc(bot, "use 晚风", "preset clear all")
    assert "CATS" in await sent(bot)
    await sc(bot, "preset clear all 确认")
    assert "OURS" in await sent(bot)
    await sc(bot, "use 晚风")
    assert "WISH" in await sent(bot)


@pytest.mark.parametrize(("line", "where"), [("copy", GROUP), ("copy 7", {})])
async def test_copy_asks_before_it_replaces_a_groups_text(mine, line, where):
    await sc(mine, "use 晚风", "preset edit 愿望 DOGS", **GROUP)
    asked = await sc(mine, line, **where)
    assert "DOGS" in await sent(mine, **GROUP)
    await mine.say(asked[asked.index("/sc") :], **where)
    assert "CATS" in await sent(mine, **GROUP)


@pytest.fixture
async def friend(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(Chance, "seeded", lambda *_: Chance.first())  # The same dice for both.
    other = Bot(tmp_path_factory.mktemp("friend"))
    await other.start()
    yield other
    await other.app.close()


async def handed_over(bot, friend, original, *words):
    """The friend has the original too. Returns the answer to their import."""
    bot.host.files = []
    await sc(bot, " ".join(("preset export", *words)))
    (file,) = bot.host.files
    await give(friend, 晚风=original)
    friend.put_import(file.name, file.data)
    answer = await sc(friend, f"import {file.name}")
    await sc(friend, f"use {file.name.removesuffix('.json')}")
    return answer


async def assert_same_request(bot, friend):
    friend.now = bot.now
    await sent(bot), await sent(friend)
    assert friend.story_calls[-1] == bot.story_calls[-1]


@pytest.mark.parametrize("layout", ["scene", "tavern"])
@pytest.mark.parametrize("style", ["治愈", "杂记"])
async def test_an_export_plays_the_same_for_a_friend(mine, friend, layout, style):
    await sc(mine, f"use {style}", f"preset layout {layout}", "pov 1", "preset save 我的")
    assert has(await handed_over(mine, friend, EVENING, "我的"), "已导入", "-新版")
    await assert_same_request(mine, friend)
    await sc(friend, "list", "use 1")
    assert has(await sent(friend), "LIGHT", "-PLAIN", "-COZY")


@needs_shared
@pytest.mark.parametrize("layout", ["scene", "tavern"])
@pytest.mark.parametrize("path", CORPUS, ids=lambda path: path.stem)
async def test_a_corpus_export_plays_the_same(bot, friend, path, layout):
    await give(bot, 晚风=path.read_bytes())
    await sc(bot, "use 晚风", "list 晚风", "use 2", "use 晚风", f"preset layout {layout}", "pov 3")
    await sc(bot, "preset entries", "preset toggle 4", "preset edit 3 多写猫。", "length 400")
    assert has(await handed_over(bot, friend, path.read_bytes()), "已导入", "-预设 更新")
    await assert_same_request(bot, friend)


@pytest.mark.parametrize(
    "ours",
    [[], "x", {"layout": 3, "length": 10**9, "pov": "{{x}}", "style": []}, {"length": True}],
)
async def test_bad_fields_in_our_part_of_a_file_are_left_out(bot, friend, ours):
    for each, raw in ((bot, {**EVENING, "extensions": {"maibot_scene": ours}}), (friend, EVENING)):
        await give(each, 晚风=raw)
        await sc(each, "use 晚风")
    await assert_same_request(bot, friend)


def facts(choices):
    tuning = choices.tuning(1)
    return {
        "style": (choices.own_style, tuning.selection.style),
        "layout": tuning.layout,
        "length": choices.length,
        "pov": choices.pov,
        **{("switch", key): dict(tuning.selection.switches).get(key) for key in "abcd"},
        **{("edit", key): dict(tuning.selection.edits).get(key) for key in "abcd"},
    }


def at_random(rng):
    def pairs(*values):
        return tuple((key, rng.choice(values)) for key in rng.sample("abcd", rng.randrange(5)))

    selection = EntrySelection(rng.choice([None, "s", "t"]), pairs(True, False), pairs("", "x"))
    return SceneChoices(
        preset=1,
        presets={1: PresetTuning(selection, rng.choice([None, "scene", "tavern"]))},
        own_style=rng.choice([None, None, OwnStyle("雨", "多写雨。")]),
        length=rng.choice([None, 0, 300]),
        pov=rng.choice([None, "first"]),
    )


def test_a_merge_takes_each_new_choice_unless_the_scene_changed_that_one():
    rng = random.Random(15)
    for _ in range(500):
        base, new, own = at_random(rng), at_random(rng), replace(at_random(rng), note="灯")
        result, was, now = merged(base, new, own), facts(base), facts(new)
        assert facts(result) == {k: now[k] if v == was[k] else v for k, v in facts(own).items()}
        assert result.note == "灯" and is_untouched(merged(base, new, base), new)
