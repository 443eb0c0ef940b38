"""Chat logs that are cut off, have several speakers or hide lines."""

import json

from maibot_scene.commands.handlers import importing
from maibot_scene.scene.ports import ChatFile
from maibot_scene.scene.story.logs import TURNS_A_TRANSACTION
from support.cardfiles import as_json
from support.pages import read


def said(name, text, **more):
    return {"name": name, "is_user": name.startswith("小林"), "mes": text, **more}


async def load(bot, *rows, tail=b""):
    data = b"\n".join(map(as_json, ({"chat_metadata": {}}, *rows))) + tail
    answer = await bot.say("/sc 导入", file=ChatFile("旧事.jsonl", data))
    await bot.say("/sc 读档 旧事")
    return answer


async def exported(bot):
    await bot.say("/sc export jsonl")
    (path,) = (bot.data_dir / "exports").glob("*.jsonl")
    rows = map(json.loads, path.read_text("utf-8").splitlines()[1:])
    return [(row["name"], row["mes"], row["is_system"]) for row in rows]


async def test_a_cut_log_keeps_its_whole_lines_under_their_speakers(bot):
    rows = [
        said("阿栗", "早。"),
        said("小林", "有信吗"),
        said("小满", "有。"),
        said("阿栗", "坐。"),
    ]
    answer = await load(bot, *rows, tail='\n{"name": "小满", "mes": "还有'.encode()[:-1])
    assert "第 6 行" in answer
    assert await exported(bot) == [(row["name"], row["mes"], False) for row in rows]
    await bot.say("谢谢")
    assert "小满: 有。" in bot.prompt
    assert "阿栗: 坐。" in bot.prompt


async def test_one_speaker_needs_no_label(bot):
    await load(bot, said("小林", "有信吗"), said("小满", "有一封。"))
    await bot.say("谢谢")
    assert "有一封。" in bot.prompt
    assert "小满: " not in bot.prompt


HIDING = [
    said("小林", "钥匙放哪了", is_system=True),
    said("阿栗", "黄铜钥匙埋在石榴树下。", is_system=True),
    said("小林", "买一个牛角包"),
    said("阿栗", "给，还热着。"),
    said("阿栗", "窗外飞过海鸥。", is_system=True),
]


async def test_hidden_lines_stay_out_of_the_history_and_are_exported_as_hidden(bot):
    assert "隐藏的 3 条" in await load(bot, *HIDING)
    assert [row[1:] for row in await exported(bot)] == [
        (row["mes"], "is_system" in row) for row in HIDING
    ]
    for move in ("谢谢", "再见"):
        await bot.say(move)
        assert "给，还热着。" in bot.prompt
        assert not any(word in bot.prompt for word in ("钥匙", "海鸥"))


async def test_hidden_lines_are_found_and_recalled(bot):
    await load(bot, *HIDING)
    assert "石榴树下" in await bot.say("/sc memory search 黄铜钥匙")
    await bot.say("黄铜钥匙埋在哪里？")
    assert "石榴树下" in bot.prompt


async def test_what_the_model_adds_to_a_hidden_turn_is_not_hidden(bot):
    await load(bot, *HIDING)
    bot.script("它落在了桅杆上。")
    await bot.say("/sc continue")
    await bot.say("嗯")
    assert "它落在了桅杆上" in bot.prompt


async def test_a_long_log_is_announced(bot, monkeypatch):
    assert "正在导入" not in await load(bot, *HIDING)
    monkeypatch.setattr(importing, "LONG_LOG_MESSAGES", 5)
    assert (await load(bot, *HIDING)).startswith("正在导入 5 条消息")


async def test_a_page_and_a_recap_say_who_spoke_and_only_the_page_has_hidden_lines(bot):
    aside = said("小林", "场外：先去吃饭", is_system=True)
    await load(bot, said("阿栗", "早。"), aside, said("小林", "有信吗"), said("<小满>", "有。"))
    recap = await bot.say("/sc recap")
    assert "阿栗：早。" in recap and "小满" in recap and "吃饭" not in recap
    bot.host.files = []
    await bot.say("/sc export html")
    page = bot.host.files[0].data.decode()
    assert "<b>阿栗</b><p>早。" in page and "吃饭" in page and "<小满>" not in page
    story = (await read(bot, "stories", scene=1))["rows"][0]["id"]
    on_the_page = str(await read(bot, "story", scene=1, story=story, turn=0))
    assert "阿栗: 早。" in on_the_page and "对模型隐藏" in on_the_page


async def test_a_log_of_several_batches_is_one_story_with_each_turns_own_panel(bot):
    await bot.say("/sc on")  # So that the log's turns are not the first in the file.
    bar = "，".join(f"第{n}封信在第{n * 7}格" for n in range(40))
    turns = range(1, 2 * TURNS_A_TRANSACTION + 4)
    rows = [said("阿栗", "早。")]
    for n in turns:
        reply = f"这是第{n}封。\n<details><summary>状态栏</summary>{bar}，已读{n}封</details>"
        rows += [said("小林", f"拆第{n}封"), said("阿栗", reply)]
    await load(bot, *rows)
    assert [text for _, text, _ in await exported(bot)][1::2] == [f"拆第{n}封" for n in turns]
    for n in reversed(turns[-6:]):
        assert f"已读{n}封" in await bot.say("/sc more text")
        await bot.say("/sc undo")
    await bot.say("谢谢")
    assert f"这是第{turns[-7]}封。" in bot.prompt
