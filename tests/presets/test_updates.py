"""An update is a merge: played as messages in and messages out."""

import json

import pytest

from maibot_scene.db import tuned_presets
from maibot_scene.preset_manager.updates import is_numbered_before
from maibot_scene.scene.actions import updates
from maibot_scene.scene.story.scenes import all_scenes
from support.bot import PLAYER, give, play
from support.phone import fits_a_phone
from support.presets import HISTORY, entry, preset

COMMON = (
    entry("main", "你是这个故事的讲述者，要把故事讲得明白好懂。"),
    entry("light", "LIGHT 句子轻快，对白俏皮一些。", name="文风-轻快"),
    entry("slow", "SLOW 节奏缓慢，多写光线和食物。", name="文风-舒缓", on=False),
    entry("third", "THIRD", name="第三人称", on=False),
)
V1 = preset(
    *COMMON,
    entry("ban", "不要写：嘴角", name="禁词"),
    entry("wish", "WISH", name="心愿"),
    entry("pace", "每一段都要有一个看得见的细节。", name="细节"),
    entry("rain", "RAIN", name="天气", on=False),
    HISTORY,
    temperature=0.8,
)
V2 = preset(
    *COMMON,
    entry("second", "SECOND", name="第二人称"),
    entry("ban", "不要写：嘴角、眸光", name="禁词"),
    entry("pace-2", "每一段都要有一个看得见的细节。", name="描写"),
    entry("rain", "RAIN", name="天气"),
    HISTORY,
    temperature=1.1,
)
GROUP = "500"


async def sent(bot, **where):
    await bot.say("/sc on", **where)
    await bot.say("推开门", to_bot=True, **where)
    await bot.say("/sc undo", **where)
    return bot.prompt


@pytest.fixture
async def tuned(bot):
    await give(bot, 晚风V1=V1)
    await play(bot, "/sc use 晚风V1", "/sc use 舒缓", "/sc preset toggle third")
    await play(bot, *(f"/sc preset edit {key} MY-{key}" for key in ("ban", "wish", "pace")))
    return bot


async def update(bot, route):
    answer = await give(bot, **{"晚风V1" if route == "import" else "晚风V2": V2})
    return answer if route == "import" else await bot.say(f"/sc {route}")


ROUTES = pytest.mark.parametrize("route", ["import", "preset update", "use 晚风V2", "use 2"])


@ROUTES
async def test_the_tuning_follows_and_the_answer_says_what_it_met(tuned, route):
    answer = await update(tuned, route)
    for said in ("新增：「第二人称」", "删去：「心愿」", "默认开：「天气」", "温度 0.8→1.1"):
        assert said in answer
    assert "「禁词」：作者改写了；仍用你改的文字" in answer
    assert "「心愿」：已删去；你的修改留着" in answer
    assert "删除" not in answer and fits_a_phone(answer)
    prompt = await sent(tuned)
    assert all(text in prompt for text in ("MY-ban", "MY-pace", "SLOW", "THIRD", "RAIN"))
    assert not any(text in prompt for text in ("MY-wish", "LIGHT", "SECOND"))


@ROUTES
async def test_taking_it_back_keeps_what_was_tuned_since(tuned, route):
    first = await sent(tuned)
    await update(tuned, route)
    await play(tuned, "/sc preset edit 描写 LATER", "/sc preset edit second NEW-ONLY")
    assert "你改过的 1 个条目" in await tuned.say("/sc preset rollback")
    assert await sent(tuned) == first.replace("MY-pace", "LATER")
    assert "没有可以退回" in await tuned.say("/sc preset rollback")
    await update(tuned, "import" if route == "import" else "preset update")
    assert "NEW-ONLY" in await tuned.say("/sc preset show second")


async def test_both_texts_can_be_read_but_the_authors_only_in_private(tuned):
    await play(tuned, "/sc use 晚风V1", "/sc preset edit ban OURS", group=GROUP)
    assert "另有 1 个" in await update(tuned, "preset update")
    assert "先发" in await tuned.say("/sc preset diff 1")
    answer = await tuned.say("/sc preset diff 禁词")
    assert "MY-ban" in answer and "嘴角、眸光" in answer
    answer = await play(tuned, "/sc preset diff", "/sc preset diff 1", group=GROUP)
    assert "OURS" in answer and "眸光" not in answer


@pytest.mark.parametrize(("place", "stays"), [("", True), (" 天气", False), (" 禁词", True)])
async def test_an_idle_edit_outlives_its_version_and_can_be_put_back(tuned, place, stays):
    await update(tuned, "preset update")
    await give(tuned, 晚风V2={**V2, "temperature": 1})
    assert "1 「心愿」" in await tuned.say("/sc preset diff")
    await tuned.say("/sc preset delete 晚风V1")
    assert "MY-wish" in await play(tuned, "/sc preset diff", "/sc preset diff 1")
    assert "重新生效" in await tuned.say(f"/sc preset reuse 1{place}")
    prompt = await sent(tuned)
    assert prompt.count("MY-wish") == 1 and "MY-ban" in prompt and ("RAIN" in prompt) == stays
    assert "放回" not in await tuned.say("/sc preset diff")


async def test_edits_in_both_versions_are_both_kept(tuned):
    await give(tuned, 晚风V2=V2)
    await tuned.say("/sc preset edit ban EARLY")
    assert "另一份留在「晚风V1」：「禁词」" in await tuned.say("/sc use 晚风V2")
    assert "EARLY" in await sent(tuned) and "MY-pace" in tuned.prompt
    await tuned.say("/sc use 晚风V1")
    assert "MY-ban" in await sent(tuned) and "MY-pace" in tuned.prompt


async def test_only_those_who_were_moved_go_back(tuned):
    await update(tuned, "preset update")
    await tuned.say("/sc use 晚风V2", PLAYER)
    assert "1 个聊天" in await tuned.say("/sc preset rollback")
    assert "SECOND" in await sent(tuned, user=PLAYER)


@pytest.mark.parametrize("route", ["import", "preset update"])
async def test_a_saved_tuned_preset_goes_with_the_scenes(tuned, route):
    async def both():
        ((row,), (scene,)) = await tuned_presets.rows(tuned.app.db), await all_scenes(tuned.app.db)
        assert json.loads(row["choices"]) == json.loads(scene.choices.as_stored())
        return row["choices"]

    async with tuned.app.db.transaction() as tx:
        await tx.execute(
            "INSERT INTO tuned_preset (name, choices) SELECT '我的', choices FROM scene"
        )
    await update(tuned, route)
    assert "pace-2" in await both()
    await tuned.say("/sc preset rollback")
    assert "pace-2" not in await both()


async def test_a_file_and_its_tunings_are_replaced_together_or_not_at_all(tuned, monkeypatch):
    first = await sent(tuned)
    monkeypatch.delattr(updates.chats, "set_choices")
    await update(tuned, "import")
    monkeypatch.undo()
    assert await sent(tuned) == first


async def test_an_older_version_is_known_by_its_name(bot):
    await give(bot, **{"晚风V3.2": V2})
    await bot.say("/sc use 晚风V3.2")
    answer = await give(bot, **{"晚风V3.1": V1})
    assert "比已有的「晚风V3.2」旧" in answer and "新版" not in answer
    assert "没有换" in await bot.say("/sc preset update")
    assert "SECOND" in await sent(bot)
    await bot.say("/sc preset update 晚风V3.1 confirm")
    assert "WISH" in await sent(bot)
    await bot.say("/sc preset rollback")
    assert "SECOND" in await sent(bot)


async def test_an_earlier_file_does_not_replace_the_one_that_replaced_it(tuned):
    await update(tuned, "import")
    assert "以前的版本" in await give(tuned, 晚风V1=V1)
    assert "RAIN" in await sent(tuned)


async def test_where_nothing_shows_the_order_none_is_claimed(tuned):
    assert "看不出哪个新" in await give(tuned, 晚风改=V2)


async def test_a_version_with_all_identifiers_renewed_is_still_followed(tuned):
    text = json.dumps(V1)
    for key in ("light", "slow", "third", "ban", "wish", "pace", "rain"):
        text = text.replace(f'"{key}"', f'"new-{key}"')
    first = await sent(tuned)
    await give(tuned, 晚风V2=json.loads(text))
    await tuned.say("/sc use 晚风V2")
    assert await sent(tuned) == first


@pytest.mark.parametrize(
    ("a", "b", "known"),
    [
        ("晚风V3.1", "晚风V3.2", True),
        ("Dusk 9", "dusk 10 beta", True),
        ("V3", "V3.1", True),
        ("V3.2", "V3.15", False),
        ("晚风1", "晨光2", False),
        ("晚风", "晚风2", False),
    ],
)
def test_names_show_the_order_only_where_it_is_plain(a, b, known):
    assert (is_numbered_before(a, b), is_numbered_before(b, a)) == (known, False)
