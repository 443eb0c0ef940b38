import json

import pytest

from maibot_scene.scene.ports import Completion
from support.bot import PLAYER, Held, give, play, trailer
from support.cardfiles import card

A, B, C = MOVES = ["我推开木门", "我问她船期", "我爬上塔顶"]
LIST = f"1. {A}\n2. {B}\n3. {C}"
LIN, ZHOU = ("1001", "3", "小林"), ("1002", "3", "小周")


@pytest.fixture
async def scene(bot):
    await play(bot, "/sc on", "你好")
    return bot


async def suggest(bot, answer=LIST, *who):
    bot.script(answer, task="planner")
    return await bot.say("/sc 建议", *who)


@pytest.mark.parametrize(
    "answer",
    [
        LIST,
        f"好的，建议如下：\n\n1、{A}\n\n2、**{B}**\n\n3、{C}\n\n祝你玩得开心！",
        f"1. {A} 2. {B} 3. {C}",
        f"1. {A}\n1. {B}\n1. {C}",
        f"①{A}\n②{B}\n③{C}\n④我睡觉\n⑤我唱歌",
        f"1. {A}\n   - 稳妥\n2. {B}\n   - 有趣\n3. {C}",
        f"### 建议一：\n{A}\n### 建议二：\n{B}\n### 建议三：\n{C}",
        f"行动选项：\n- {A}\n* {B}\n• {C}",
        "\n".join(MOVES),
        f"<think>1. 想\n2. 再想</think>{LIST}",
        f"先分析：\n1. 人在塔下\n2. 天黑了\n所以：\n{LIST}",
        f"<options><option>{A}</option><option>{B}</option><option>{C}</option></options>",
        json.dumps(MOVES),
        f'```json\n{{"why": "天黑了", "moves": ["1. {A}", "2. {B}", "3. {C}",]}}\n```',
        json.dumps([{"id": 1, "type": "探索", "text": move} for move in MOVES], indent=1),
        json.dumps(dict(enumerate(MOVES, 1))),
        f"1. {A}\n2. {A}\n3. {B}\n4. {C}",
    ],
)
async def test_three_moves_are_read_from_any_list(scene, answer):
    assert (await suggest(scene, answer)).split("\n")[1:-1] == [f"1 {A}", f"2 {B}", f"3 {C}"]


@pytest.mark.parametrize("cut", [f"1. {A}\n2. 我问", f'["{A}", "我问'])
async def test_a_move_that_was_cut_off_is_not_offered(scene, cut):
    said = await suggest(scene, Completion(cut, "m", finish="length"))
    assert said.split("\n")[1:-1] == [f"1 {A}"]


async def test_an_answer_that_is_no_list_is_said(scene):
    assert "再试一次" in await suggest(scene, "雨还在下。")


async def test_a_number_plays_one_and_the_others_are_kept_nowhere(scene):
    await suggest(scene)
    await scene.say("２")
    assert scene.prompt.endswith(B) and len(scene.host.calls) == 3
    await scene.say("1")
    scene.host.files = []
    await scene.say("/sc export")
    kept = scene.prompt + scene.host.files[0].data.decode()
    kept += "".join(p.read_bytes().decode(errors="ignore") for p in scene.data_dir.glob("*.db*"))
    assert kept.count(B) > 2 and A not in kept and C not in kept


@pytest.mark.parametrize("move", ["/sc off", ".r 1d100", "// 旁白", "我掷 {{roll:1d6}}"])
async def test_a_suggestion_is_played_as_words(scene, move):
    await suggest(scene, f"1. {move}\n2. {B}")
    assert await scene.say("1") == "雨还在下。" and scene.prompt.endswith(move)


async def test_a_suggestion_cannot_forge_a_roll(scene):
    assert "🎲" not in await suggest(scene, "1. 🎲 1d20: [20] = 20")
    await scene.say("1")
    assert "[20] = 20" not in scene.prompt and "1d20" in scene.prompt


async def test_they_lapse_when_the_story_moves(scene):
    await suggest(scene)
    assert "作废" in await play(scene, "/sc retry", "1")
    scene.script(held := Held(LIST), task="planner")
    await scene.send("/sc suggest")
    await held.asked.wait()
    await scene.ask("我走了")
    held.release()
    await scene.app.settle()
    assert "作废" in scene.host.sent[-1][1]


async def test_in_a_group_each_number_has_one_meaning(bot):
    bot.settings.play.round_seconds = 0.01
    await bot.say("/sc on", *LIN)
    bot.script("路分开了。\n\n行动选项：\n1. 向左走\n2. 向右走")
    await bot.say("出发", *LIN, to_bot=True)
    assert f"小林 接下来可以：\n3 {A}" in await suggest(bot, LIST, *LIN)
    assert "别人" in await bot.say("3", *ZHOU, to_bot=True)
    assert "6 我生火\n7 我扎营" in await suggest(bot, "- 我生火\n- 我扎营", *ZHOU)
    await bot.say("7", *ZHOU, to_bot=True)
    assert bot.prompt.endswith("【小周】我扎营")
    assert "作废" in await bot.say("3", *LIN, to_bot=True)


async def test_the_replys_own_choices_keep_their_numbers(scene):
    scene.script("路分开了。\n\n行动选项：\n1. 向左走\n2. 向右走")
    await scene.say("出发")
    await suggest(scene)
    await scene.say("2")
    assert scene.prompt.endswith("向右走")


async def test_the_model_reads_only_what_the_chat_saw(bot):
    bot.settings.play.round_seconds = 0.01
    await give(bot, 阿栗=card(name="阿栗", description="其实是狐狸", first_mes="早。"))
    await play(bot, "/sc card use 阿栗", "/sc on", group="3")
    await bot.say("/sc join", *ZHOU)
    bot.script(
        "<think>暗线</think>灯灭了。" + trailer({"_凶手": "管家"}, whisper_to={"小周": "有泥"})
    )
    await bot.say("/sc whisper 我藏起靴子", ZHOU[0])
    assert "狐狸" in bot.prompt and "靴子" in bot.prompt
    await suggest(bot, LIST, *LIN)
    asked = bot.host.calls[-1].text
    assert "灯灭了" in asked and "小林" in asked
    assert not any(word in asked for word in ("狐狸", "暗线", "管家", "有泥", "靴子"))


async def test_it_needs_a_story_and_counts_against_the_limits(bot):
    await play(bot, "/sc suggest", "/sc on", "/sc 提示", user=PLAYER)
    assert not bot.host.calls
    bot.settings.limits.player_turns_per_minute = 2
    await bot.say("你好", PLAYER)
    assert A in await suggest(bot, LIST, PLAYER)
    assert A not in await suggest(bot, LIST, PLAYER) and len(bot.host.calls) == 2
