import json

import pytest

from support.bot import PLAYER, give, play, trailer
from support.pages import change, read
from support.phone import fits_a_phone
from support.photos import card_with_portrait
from support.scripted import STATE_MACRO, card_with, mvu_card, update

LAYOUTS = pytest.mark.parametrize("layout", ["scene", "tavern"])
START = "好感度: 10"


def script(find, replace, placement=2, **rest):
    return {"findRegex": find, "replaceString": replace, "placement": [placement], **rest}


def person(name, *lore, scripts=(), start="", **fields):
    extensions = {"regex_scripts": list(scripts), **fields.pop("extensions", {})}
    fields = {"description": "{{char}}住在岛上。", "first_mes": f"{name}点点头。", **fields}
    if start:
        return mvu_card(start, STATE_MACRO, *lore, name=name, extensions=extensions, **fields)
    return card_with(*lore, name=name, extensions=extensions, **fields)


async def cast(bot, first=None, second=None, **where):
    await give(bot, a=first or person("青禾"), b=second or person("老周"))
    return await play(bot, "/sc card use 青禾", "/sc on", "/sc card add 老周", **where)


async def two_trees(bot):
    await cast(bot, person("青禾", start=START), person("老周", start=START))


async def fondness(bot):
    state = json.loads(await bot.say("/sc state json"))
    trees = state.get("cast", {"": state})
    return {name: own["stat_data"]["好感度"] for name, own in trees.items()}


async def answer(bot, reply, move="然后呢", **where):
    bot.script(reply)
    return await bot.say(move, **where)


@LAYOUTS
async def test_each_cards_char_is_that_card_and_the_presets_is_all(bot, layout):
    def full(name):
        return person(
            name,
            "{{char}}的传说。",
            {"content": "{{char}}的灯。", "constant": False, "keys": ["{{char}}"]},
            "<%= '模板' + charName %>",
            mes_example="<START>\n{{user}}: 早\n{{char}}: 我是{{char}}",
            system_prompt="{{original}}演好{{char}}。",
            post_history_instructions="别忘了{{char}}。",
            extensions={"depth_prompt": {"prompt": "{{char}}怕水。", "depth": 0}},
        )

    bot.settings.prompt.layout = layout
    await cast(bot, full("青禾"), full("老周"))
    await bot.say("我去找 老周 聊天")
    assert len(bot.story_calls) == 1 and "老周的灯。" in bot.prompt and "{{" not in bot.prompt
    for name in ("青禾", "老周"):
        for text in ("N住在岛上", "N的传说", "模板N", "N: 我是N", "演好N", "别忘了N", "N怕水"):
            assert bot.prompt.count(text.replace("N", name)) == 1, text
    assert "青禾、老周住在" not in bot.prompt and "青禾点点头" in bot.prompt


@LAYOUTS
async def test_a_presets_char_and_description_are_the_whole_cast(bot, layout):
    bot.settings.prompt.layout = layout
    main = {"identifier": "main", "name": "main", "content": "扮演{{char}}。资料{{description}}"}
    await give(bot, mine={"prompts": [main]})
    await bot.say("/sc preset use mine")
    await cast(bot, person("青禾", system_prompt="只演{{char}}"))
    await bot.say("你们好")
    assert "扮演青禾、老周。资料[青禾]\n青禾住在岛上。\n\n[老周]\n老周住在岛上。" in bot.prompt


@pytest.mark.parametrize("labels", [("【青禾】", "【老周】\n"), ("青禾：", "**老周**: ")])
async def test_a_cards_scripts_meet_only_its_own_lines(bot, labels):
    shown = script("/茶/g", "{{char}}的茶", markdownOnly=True)
    await cast(
        bot,
        person("青禾", scripts=[shown, script("/雨/g", "雪", promptOnly=True)]),
        person("老周", scripts=[script("/好/g", "妙")]),
    )
    said = await answer(bot, f"雨停了，茶好了。\n{labels[0]}好茶，好雨。\n{labels[1]}好茶，好雨。")
    assert "".join(said.split()) == "雨停了，茶好了。【青禾】好青禾的茶，好雨。【老周】妙茶，妙雨。"
    await bot.say("再来")
    assert "好茶，好雪。" in bot.prompt and "妙茶，妙雨。" in bot.prompt


@pytest.mark.parametrize("move", ["老周：几点了", "几点了 @老周", "@老周 几点了", "老周，几点了"])
@pytest.mark.parametrize("group", [None, "30001"])
async def test_a_player_addresses_one(bot, move, group):
    await cast(bot, group=group)
    await bot.say("/sc join", group=group)
    assert (await answer(bot, "“三点。”", move, group=group)).startswith("【老周】")
    assert "对老周说话" in bot.prompt
    await bot.say("/sc retry", group=group)
    assert "对老周说话" in bot.prompt
    await bot.say("老周的船呢", group=group)
    assert "对老周说话" not in bot.prompt


async def test_a_line_for_a_player_is_cut_and_the_casts_stay(bot):
    await bot.say("/sc me 小林")
    await cast(bot)
    said = await answer(bot, "【青禾】“坐吧。”\n【小林】“我不坐！”\n他站着。\n【老周】“喝茶。”")
    assert said == "【青禾】“坐吧。”\n【老周】“喝茶。”"


async def test_two_trees_with_the_same_paths_stay_apart(bot):
    await two_trees(bot)
    reply = f"【青禾】她笑了。{update('/好感度', 20)}\n【老周】他皱眉。{update('/好感度', 5)}"
    said = await answer(bot, reply)
    assert "青禾·好感度" in said and "10 → 5" in said and "Update" not in said
    assert await fondness(bot) == {"青禾": 20, "老周": 5}
    assert "是谁的" in await bot.say("/sc set 好感度 7")
    assert "5 → 7" in await bot.say("/sc set 老周 好感度 7")
    for command in ("/sc state", "/sc more text"):
        assert "【青禾】\n好感度：20\n【老周】\n好感度：7" in await bot.say(command)
    await bot.restart()
    await bot.say("然后呢")
    assert (
        "[青禾]\n<state>\n好感度: 20" in bot.prompt and "[老周]\n<state>\n好感度: 7" in bot.prompt
    )


@pytest.mark.parametrize("story", ["【青禾】她笑了。\n【老周】他也笑了。U U", "两人都笑了。U"])
async def test_an_update_that_could_be_eithers_is_said_and_not_applied(bot, story):
    await two_trees(bot)
    assert "哪个角色" in await answer(bot, story.replace("U", update("/好感度", 20)))
    assert await fondness(bot) == {"青禾": 10, "老周": 10}


async def test_a_path_that_only_one_has_finds_its_tree_from_anywhere(bot):
    await cast(bot, person("青禾", start=START), person("老周", start="好感度: 1\n鱼: 0"))
    await answer(bot, "【老周】他收网。\n【青禾】她数鱼。" + update("/鱼", 3))
    assert "3 → 4" in await bot.say("/sc set 鱼 4")


async def test_state_stays_with_its_card_as_the_cast_changes(bot):
    await give(bot, a=person("青禾", start=START), b=person("老周", start=START))
    await play(bot, "/sc card use 青禾", "/sc on")
    await answer(bot, "她笑了。" + update("/好感度", 50))
    await bot.say("/sc card add 老周")
    assert await fondness(bot) == {"青禾": 50, "老周": 10}
    await answer(bot, "【老周】他来了。" + update("/好感度", 11), "/sc retry")
    assert await fondness(bot) == {"青禾": 10, "老周": 11}
    await play(bot, "/sc set 青禾 好感度 60", "/sc card remove 青禾")
    assert await fondness(bot) == {"": 11}
    await answer(bot, "他笑了。" + update("/好感度", 12))
    assert "青禾住在" not in bot.prompt and "同时扮演" not in bot.prompt
    await bot.say("/sc card add 青禾")
    assert await fondness(bot) == {"青禾": 60, "老周": 12}


async def test_macro_variables_are_each_cards_own(bot):
    def counting(name):
        count = script("/叮/g", "{{incvar::n}}")
        return person(name, "{{char}}数到{{getvar::n}}，{{getvar::心情}}。", scripts=[count])

    await give(bot, a=counting("青禾"), b=counting("老周"))
    await play(bot, "/sc card use 青禾", "/sc on")
    await answer(bot, "她说叮，叮。")
    await bot.say("/sc card add 老周")
    moods = trailer({"青禾": {"心情": "高兴"}, "老周_心情": "发愁"})
    await answer(bot, "【青禾】她说叮。\n【老周】他说叮。" + moods)
    await bot.say("然后呢")
    assert "青禾数到3，高兴" in bot.prompt and "老周数到1，发愁" in bot.prompt
    await play(bot, "/sc card remove 青禾", "然后呢")
    assert "老周数到1" in bot.prompt


async def test_a_presets_variables_outlast_a_change_of_cast(bot):
    main = {"identifier": "main", "name": "main", "content": "第{{incvar::round}}回合"}
    await give(bot, mine={"prompts": [main]}, a=person("青禾"), b=person("老周"))
    await play(bot, "/sc preset use mine", "/sc card use 青禾", "/sc on", "一")
    await play(bot, "/sc card add 老周", "二", "/sc card remove 青禾", "三")
    assert "第3回合" in bot.prompt


async def test_a_status_bar_says_whose_it_is(bot):
    await cast(bot)
    bar = "\n<status>\n心情：{}\n</status>\n"
    reply = f"【青禾】她笑了。{bar.format('好')}【老周】他叹气。\n【老周】{bar.format('差')}"
    said = await answer(bot, reply)
    assert "青禾: 心情：好\n老周: 心情：差" in said and said.count("【老周】") == 1


async def test_a_continuation_is_the_last_speakers(bot):
    await cast(bot, person("青禾", scripts=[script("/茶/g", "酒")]))
    await answer(bot, "【青禾】她坐下。\n【老周】他起身。")
    assert await answer(bot, "他去烧茶。", "/sc continue") == "【老周】\n他去烧茶。"


async def test_the_cast_follows_the_timeline(bot):
    async def present():
        return [name for name in ("青禾", "老周") if name in await bot.say("/sc status")]

    await cast(bot)
    await play(bot, "/sc save 两人", "你们好", "/sc undo")
    assert await present() == ["青禾", "老周"]
    assert "在场：青禾" in await bot.say("/sc undo") and await present() == ["青禾"]
    await play(bot, "/sc card use 老周", "/sc load 两人")
    assert "青禾点点头" in await bot.say("/sc new") and await present() == ["青禾", "老周"]
    await bot.say("/sc card use 老周")
    assert await present() == ["老周"]


async def test_a_new_story_starts_every_tree_afresh(bot):
    await two_trees(bot)
    await play(bot, "/sc set 老周 好感度 7", "/sc new")
    assert await fondness(bot) == {"青禾": 10, "老周": 10}


async def test_a_cast_chosen_before_on_opens_with_its_first_card(bot):
    await give(bot, a=person("青禾"), b=person("老周"))
    await play(bot, "/sc card add 青禾", "/sc card add 老周", "/sc card remove 青禾")
    assert "老周点点头" in await bot.say("/sc on")


async def test_what_cannot_join_or_leave_is_refused(bot):
    await bot.say("/sc me 小林")
    await cast(bot)
    long = person("长卷", description="很长的设定。" * bot.settings.prompt.context_tokens)
    await give(bot, c=person("周叔", nickname="老周"), d=person("小林"), e=long)
    for name, why in {"老周": "已经在场", "周叔": "分不清", "小林": "改名", "长卷": "太长"}.items():
        assert why in await bot.say(f"/sc card add {name}")
    assert "青禾、老周" in await bot.say("/sc card remove 长卷")
    assert "哪一个" in await bot.say("/sc card edit 描述 新的")
    assert "只剩" in await play(bot, "/sc card remove 老周", "/sc card remove 青禾")
    assert fits_a_phone(await bot.say("/sc help card"))


async def test_a_private_card_is_not_anothers_to_add(bot):
    await give(bot, a=person("青禾"), b=person("老周"))
    await bot.say("/sc card share 青禾")
    await play(bot, "/sc card use 青禾", "/sc on", "/sc card add 老周", "你好", user=PLAYER)
    assert "青禾住在" in bot.prompt and "老周住在" not in bot.prompt


async def test_the_others_play_on_when_a_card_is_deleted(bot):
    await two_trees(bot)
    await play(bot, "/sc set 老周 好感度 7", "/sc card delete 青禾 confirm")
    assert "其他角色照常" in await bot.say("你好")
    assert await fondness(bot) == {"": 7}
    assert "在场：老周" in await bot.say("/sc card remove")


async def test_the_lore_and_scripts_of_all_can_be_switched(bot):
    second = person(
        "老周", {"content": "渔网破了。", "comment": "渔网"}, scripts=[script("网", "船")]
    )
    await cast(bot, second=second)
    await play(bot, "/sc lore toggle 渔网", "/sc regex off 网")
    assert "补网" in await answer(bot, "【老周】他在补网。") and "渔网破了" not in bot.prompt


async def test_an_adult_card_does_not_join_a_group(bot):
    await cast(bot, second=person("老周", tags=["NSFW"]), group="30001")
    status = await bot.say("/sc status", group="30001")
    assert "青禾" in status and "老周" not in status


async def test_copy_brings_the_whole_cast(bot):
    await cast(bot)
    assert "青禾、老周" in await play(bot, "/sc copy", "/sc status", group="30001")


async def test_a_card_that_replaces_the_bot_says_so_and_undo_brings_the_bot_back(bot):
    await give(bot, a=person("青禾"))
    said = await play(bot, "/sc on", "你好", "/sc card add 青禾")
    assert "麦麦自己退场" in said and "/sc 撤回" in said
    assert "在场：麦麦" in await bot.say("/sc undo")


async def test_a_card_shows_its_portrait_as_it_joins(bot):
    await give(bot, a=person("青禾"))
    bot.put_import("b.png", card_with_portrait(person("老周")))
    await play(bot, "/sc import b.png", "/sc card use 青禾", "/sc on", "你好")
    assert not bot.host.images
    await bot.say("/sc card add 老周")
    assert len(bot.host.images) == 1


@pytest.mark.parametrize("move, label", [("然后呢", "【老周】"), ("老周：你呢", "")])
async def test_a_lone_speaker_who_omits_its_name_changes_its_own_variable(bot, move, label):
    await cast(bot)
    start = {"好感": 50, "老周_好感": 1, "青禾_心情": "好", "时间": "早"}
    await answer(bot, "【青禾】她笑了。\n【老周】他来了。" + trailer(start))
    await answer(bot, f"{label}他叹气。" + trailer({"好感": 2, "心情": "差", "时间": "晚"}), move)
    state = await bot.say("/sc state json")
    for pair in ('"好感":50', '"老周_好感":2', '"老周_心情":"差"', '"时间":"晚"'):
        assert pair in "".join(state.split())


async def test_the_planner_is_told_to_keep_variables_by_character(bot):
    bot.settings.prompt.state = "planner"
    await cast(bot)
    await bot.say("你们好")
    assert "青禾_心情" in next(call.text for call in bot.host.calls if call.task == "planner")


async def test_an_export_gives_each_line_to_whoever_said_it_then(bot):
    bot.host.files = []
    await give(bot, a=person("青禾"), b=person("老周"))
    await play(bot, "/sc card use 青禾", "/sc on")
    await answer(bot, "她笑了。")
    await bot.say("/sc card add 老周")
    await answer(bot, "天黑了。\n【青禾】她点灯。\n【老周】他收网。")
    await play(bot, "/sc card remove 青禾", "/sc export jsonl", "/sc export html")
    log, page = (file.data.decode() for file in bot.host.files)
    lines = [json.loads(line) for line in log.splitlines()[1:]]
    assert [f"{line['name']} {line['mes']}" for line in lines if not line["is_user"]] == [
        "青禾 青禾点点头。",
        "青禾 她笑了。",
        "旁白 天黑了。",
        "青禾 她点灯。",
        "老周 他收网。",
    ]
    assert "<b>老周</b><p>他收网。</p>" in page and "【" not in page


async def test_a_name_is_not_doubled_in_a_change_nor_a_label_made_a_title(bot):
    await cast(bot, person("青禾", start="青禾:\n  好感度: 10"))
    said = await answer(bot, "【青禾】她把灯点亮了。" + update("/青禾/好感度", 20))
    assert "\n青禾·好感度：10 → 20" in said
    assert "1 她把灯点亮了" in await bot.say("/sc story")


async def test_a_page_changes_one_of_a_cast_and_asks_before_it_drops_all(bot):
    await cast(bot)
    await play(bot, "你们好", "/sc off")
    assert "青禾、老周" in (await change(bot, "use_card", scene=1, item=2))["question"]
    await change(bot, "set_in_cast", scene=1, item=1, on=False)
    await change(bot, "set_in_cast", scene=1, item=1, on=True)
    assert (await read(bot, "setup", scene=1))["card"] == ["老周", "青禾"]
    await play(bot, "/sc on", "然后呢")
    assert "你们好" in bot.prompt
