"""Where saved presets, updates and own styles meet."""

import pytest

from support.bot import give, play
from support.presets import HISTORY, entry, preset

COMMON = (
    entry("main", "你是这个故事的讲述者，要把故事讲得明白好懂。"),
    entry("light", "LIGHT", name="文风-轻快"),
    entry("slow", "SLOW", name="文风-舒缓", on=False),
    entry("ban", "不要写：嘴角", name="禁词"),
    HISTORY,
)
V1 = preset(entry("wish", "WISH", name="心愿"), *COMMON)
V2 = preset(entry("new", "NEWER", name="新增"), *COMMON)
OTHER = preset(entry("a", "DAWN", name="文风-晨光"), entry("b", "LATE", name="文风-NSFW", on=False))
GROUP = {"group": "7"}


async def sc(bot, *lines, **where):
    return await play(bot, *(f"/sc {line}" for line in lines), **where)


async def sent(bot, **where):
    await play(bot, "/sc on", "推开门", to_bot=True, **where)
    return bot.prompt


@pytest.fixture
async def mine(bot):
    await give(bot, 晚风V1=V1)
    await sc(bot, "use 晚风V1", "preset add 短句 SHORT", "use 短句", "preset save 我的")
    return bot


async def test_saving_on_a_new_version_is_an_update_that_can_be_taken_back(mine):
    await sc(mine, "preset default")
    await sc(mine, "preset edit 禁词 GROUPS", **GROUP)
    await give(mine, 晚风V2=V2)
    assert "短句" in await sc(mine, "use 晚风V2")
    await sc(mine, "preset save")
    prompt = await sent(mine, **GROUP)
    assert "NEWER" in prompt and "GROUPS" in prompt and "SHORT" in prompt
    await sc(mine, "preset rollback")
    for where in ({}, {"group": "8"}, GROUP):
        prompt = await sent(mine, **where)
        assert "WISH" in prompt and "NEWER" not in prompt
    assert "GROUPS" in prompt


async def test_one_name_means_one_thing(mine):
    await sc(mine, "use 轻快")
    assert "换个名字" in await sc(mine, "preset add 我的 TEXT")
    assert "换个名字" in await sc(mine, "preset save 短句")
    assert "我的 (2)" in await give(mine, 我的=OTHER)
    await sc(mine, "use 我的 (2)")
    assert "DAWN" in await sent(mine)


async def test_changes_do_not_count_the_style_that_an_own_one_stands_in_for(mine):
    answer = await sc(mine, "preset changes")
    assert "短句" in answer and "轻快" not in answer


async def test_an_adult_style_in_the_default_is_neither_sent_nor_named_in_a_group(mine):
    await give(mine, 晨雾=OTHER)
    await sc(mine, "preset borrow NSFW", "preset default")
    assert "LATE" in await sent(mine)
    assert "LATE" not in await sent(mine, **GROUP)
    assert "NSFW" not in await sc(mine, "preset changes", **GROUP)


async def test_an_edit_whose_entry_is_gone_is_still_mentioned(mine):
    await sc(mine, "preset edit 心愿 CATS")
    await give(mine, 晚风V2=V2)
    await sc(mine, "preset update")
    for line in ("preset changes", "preset status"):
        assert "/sc 预设 差异" in await sc(mine, line)
