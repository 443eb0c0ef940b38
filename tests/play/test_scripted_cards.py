import json

import pytest

from maibot_scene.hosts.javascript import installing
from support import ROOT
from support.bot import give, play
from support.scripted import STATE_MACRO, card_with, lighthouse, mvu_card, update

CASES = sorted((ROOT / "tests" / "fixtures" / "scripted").glob("*.json"))


async def start(bot, card, **where):
    await give(bot, card=card)
    return await play(bot, "/sc card use 1", "/sc on", **where)


async def tree_of(bot):
    return json.loads(await bot.say("/sc state json")).get("stat_data")


def test_all_recorded_cases_are_here():
    assert len(CASES) == 50


@pytest.mark.parametrize("layout", ["scene", "tavern"])
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
async def test_a_recorded_case_plays_as_upstream(bot, path, layout):
    case = json.loads(path.read_text("utf-8"))
    expected, bot.settings.prompt.layout = case["expected"], layout
    await bot.say("/sc me 旅人")
    await start(bot, case["card"])
    assert await tree_of(bot) == expected["start"]
    for n, reply in enumerate(case["replies"]):
        bot.script(reply)
        answer = await bot.say("然后呢？")
        assert reply.split("\n")[0] in answer and "UpdateVariable" not in answer
        assert [text for text in expected["prompt_has"][n] if text not in bot.prompt] == []
        assert [text for text in expected["prompt_lacks"][n] if text in bot.prompt] == []
        assert expected["start"] is None or "SYSTEMOUTPUT" not in bot.prompt
        assert await tree_of(bot) == expected["after"][n]
    *_, before, last = [expected["start"], *expected["after"]]
    bot.script(case["replies"][-1])
    await bot.say("/sc retry")
    assert await tree_of(bot) == last
    await bot.say("/sc undo")
    assert await tree_of(bot) == before


async def test_changes_come_with_the_reply_and_the_whole_tree_on_request(bot):
    await start(bot, lighthouse())
    bot.script("他笑了。" + update("/守塔人/好感度", 500))
    answer = await bot.say("递上热茶")
    assert answer.startswith("他笑了。") and "10 → 100" in answer and "平静" not in answer
    for command in ("/sc state", "/sc more text"):
        assert "心情：平静" in await bot.say(command)


async def test_set_corrects_a_path_within_the_schema(bot):
    await start(bot, lighthouse())
    assert "10 → 100" in await bot.say("/sc set 好感度 999")
    await bot.say("/sc set 守塔人.心情 有点 困")
    assert await tree_of(bot) == {"守塔人": {"好感度": 100, "心情": "有点 困"}}
    assert "没有变" in await bot.say("/sc set 好感度 100")
    await bot.say("你好")
    assert "老朋友" in bot.prompt and "很客气" not in bot.prompt
    await bot.say("/sc undo 3")
    assert await tree_of(bot) == {"守塔人": {"好感度": 10, "心情": "平静"}}


async def test_state_json_is_one_message_however_long(bot):
    await start(bot, mvu_card(json.dumps({f"箱子{n}": "很沉\u2028" * 20 for n in range(100)})))
    await bot.say("/sc state json")
    (line,) = bot.host.sent[-1][1].splitlines()
    assert len(json.loads(line)["stat_data"]) == 100


async def test_each_greeting_has_its_own_values(bot):
    second = "雾散了。守塔人在擦灯。\n<initvar>\n油: 5\n</initvar>"
    await start(bot, mvu_card("油: 90", alternate_greetings=[second]))
    assert await tree_of(bot) == {"油": 90}
    assert "initvar" not in await bot.say("/sc swipe")
    assert await tree_of(bot) == {"油": 5}


async def test_continue_adds_its_commands_and_an_edit_runs_none(bot):
    await start(bot, mvu_card("油: 90"))
    bot.script("他添了油。\n_.add('油', 5);", "灯又烧了一夜。\n_.add('油', -20);")
    await play(bot, "等", "/sc continue")
    assert await tree_of(bot) == {"油": 75}
    await play(
        bot, "/sc edit 一夜 改成 半夜", "/sc edit 天亮了。_.set('油', 1);", "_.set('油', 2);"
    )
    assert await tree_of(bot) == {"油": 75}


@pytest.mark.parametrize("layout", ["scene", "tavern"])
@pytest.mark.parametrize(
    "text", ["<%= 6*7 %>", "{{roll:1}}", "{{get_message_variable::stat_data}}", "');print(6*7);('"]
)
async def test_what_players_and_the_model_write_stays_text(bot, text, layout):
    bot.settings.prompt.layout = layout
    lore = "心情是<%- getvar('stat_data.守塔人.心情') %>。<% if ('{{user}}') { %>有客人<% } %>"
    await start(bot, lighthouse(lore), name=text)
    bot.script(f"他写下{text}" + update("/守塔人/心情", text))
    await play(bot, f"/sc note 注{text}", "写", f"我说{text}", name=text)
    for written in (f"心情是{text}。有客人", f"注{text}", f"我说{text}", f"他写下{text}"):
        assert written in bot.prompt
    assert "42" not in bot.prompt


async def test_templates_run_in_a_cards_fields_its_greeting_and_a_preset(bot):
    main = {"identifier": "main", "content": "写<%= 2 + 1 %>段。"}
    await give(bot, steps={"prompts": [main]})
    await bot.say("/sc use steps")
    greeting = "灯里还有<%= getvar('stat_data.油') %>升油，{{get_message_variable::stat_data.天}}。"
    card = mvu_card("油: 90\n天: 起雾了", description="他<%= 30 + 9 %>岁。", first_mes=greeting)
    assert "灯里还有90升油，起雾了。" in await start(bot, card)
    await bot.say("你好")
    assert "写3段。" in bot.prompt and "他39岁。" in bot.prompt


async def test_a_condition_decides_whether_an_entry_is_sent(bot):
    await start(bot, mvu_card("油: 90", "@@if variables.stat_data.油 < 10\n灯快灭了。"))
    await bot.say("看灯")
    assert "灯快灭了" not in bot.prompt
    await play(bot, "/sc set 油 3", "看灯")
    assert "灯快灭了" in bot.prompt and "@@" not in bot.prompt


async def test_printed_values_do_not_trigger_lore(bot):
    keyed = {"content": "礁石上有海豹。", "keys": ["礁石"], "constant": False}
    await start(bot, mvu_card("去过: [礁石]", STATE_MACRO, keyed))
    await bot.say("你好")
    assert "礁石" in bot.prompt and "海豹" not in bot.prompt


@pytest.mark.parametrize("code", ["nothing.here", "while (true) {}"])
async def test_a_failing_template_costs_only_itself_and_is_told_once(bot, code):
    await start(bot, lighthouse({"comment": "潮汐表", "content": f"潮水很准时。<% {code} %>"}))
    assert "潮汐表" in await bot.say("你好")
    assert "潮汐表" not in await bot.say("再见")
    assert "他对你很客气" in bot.prompt and code not in bot.prompt and "<%" not in bot.prompt


async def test_a_story_without_a_tree_gets_one_from_its_replies(bot):
    await start(bot, card_with("灯塔很高。"))
    bot.script("他添了油。\n_.add('油', 5);")
    await bot.say("等")
    await give(bot, card=mvu_card("油: 90", "灯塔很高。", STATE_MACRO))
    await bot.say("再等")
    assert "油: 95" in bot.prompt and await tree_of(bot) == {"油": 95}


@pytest.mark.parametrize(
    "script",
    ["import 'https://example.invalid/脚本/变量结构/index.js';", "registerMvuSchema(gone)"],
)
async def test_a_card_whose_schema_cannot_run_still_gains_and_loses_items(bot, script):
    await start(bot, mvu_card("背包: {火柴: 1}", scripts=[script]))
    bot.script("换好了。" + update("/背包/灯油", 2, "insert") + update("/背包/火柴", 0, "remove"))
    await bot.say("拿火柴换灯油")
    assert await tree_of(bot) == {"背包": {"灯油": 2}}


async def test_start_values_in_a_greeting_alone_are_mvu(bot):
    await start(bot, card_with(first_mes="雾散了。守塔人在擦灯。\n<initvar>\n油: 5\n</initvar>"))
    assert await tree_of(bot) == {"油": 5}


async def test_a_book_that_is_switched_on_later_has_its_values_at_once(bot):
    entry = {"uid": 0, "comment": "[InitVar]", "content": "灯:\n  油: 70", "disable": True}
    await give(bot, book={"entries": {"0": entry}})
    await start(bot, card_with("灯塔很高。"))
    await bot.say("/sc lore on book")
    assert "油：70" in await bot.say("/sc state")
    assert "70 → 5" in await bot.say("/sc set 油 5")
    assert json.loads(await bot.say("/sc state json")) == {"stat_data": {"灯": {"油": 5}}}


async def test_set_takes_spaces_between_keys_and_points_to_a_command_that_lists_them(bot):
    await start(bot, mvu_card("甲: {好感: 1, 地点: 门口}\n乙: {好感: 2}\n图: {地点: {厨房: 1}}"))
    assert "2 → 4" in await bot.say("/sc set 乙 好感 4")
    await bot.say("/sc set 地点 厨房")
    assert (await tree_of(bot))["图"] == {"地点": {"厨房": 1}}
    refusal = await bot.say("/sc set 没有.这个 1")
    assert "好感：4" in await bot.say(refusal[refusal.index("/sc") :])


async def test_a_missing_engine_is_told_once_however_much_needs_it(bot, monkeypatch):
    monkeypatch.setattr(installing, "_in_environment", lambda: None)
    monkeypatch.setattr(installing, "_commands", list)
    await start(bot, lighthouse("@@if 1 > 0\n涨潮了。", "@@if 2 > 0\n起雾了。"))
    assert (await bot.say("你好")).count("缺少运行脚本的组件") == 1
