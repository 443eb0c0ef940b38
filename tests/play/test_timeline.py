import json
import random
from dataclasses import dataclass, replace

import pytest

from maibot_scene.scene.ports import ChatFile, ModelError
from support.bot import give, trailer
from support.scripted import GREETING, STATE_MACRO, mvu_card


async def test_state_follows_retry_and_undo(bot):
    await bot.say("/sc on")
    await bot.say("/sc set 金币 10")
    bot.script(
        "买到了旧海图。" + trailer({"金币": 7, "地图": "旧海图"}),
        "只花了两枚。" + trailer({"金币": 8}),
    )
    await bot.say("买一张地图")
    await bot.say("/sc retry 便宜一点")
    assert "旧海图" not in bot.prompt and '"金币":10' in bot.prompt and "便宜一点" in bot.prompt
    state = await bot.say("/sc state")
    assert "8" in state and "地图" not in state
    await bot.say("出发")
    assert "便宜一点" not in bot.prompt
    await bot.say("/sc undo")
    await bot.say("/sc undo")
    assert "10" in await bot.say("/sc state")


async def test_macro_variables_and_lore_timers_follow_the_story(bot):
    main = {"identifier": "main", "content": "{{incvar::n}}第{{getvar::n}}步"}
    entry = {"uid": 0, "key": ["灯塔"], "content": "塔顶有猫", "sticky": 4, "scanDepth": 1}
    bot.put_import("steps.json", {"prompts": [main]})
    bot.put_import("coast.json", {"entries": {"0": entry}})
    for line in ("import steps.json", "use steps", "import coast.json", "lore on coast", "on"):
        await bot.say(f"/sc {line}")
    for lines, step, is_sticky in [
        (["出门", "去灯塔", "/sc save 塔下", "/sc retry"], 2, True),
        (["/sc swipe", "等"], 3, True),
        (["/sc undo", "/sc undo", "去码头"], 2, False),
        (["/sc load 塔下", "等"], 3, True),
        (["再等"], 4, False),
    ]:
        for line in lines:
            await bot.say(line)
        assert f"第{step}步" in bot.prompt and ("塔顶有猫" in bot.prompt) == is_sticky


async def test_continue_adds_to_the_reply_and_undo_takes_it_off(bot):
    await bot.say("/sc on")
    bot.script("门开了。", "风吹进来。")
    await bot.say("推开门")
    assert await bot.say("/sc continue") == "风吹进来。"
    assert await bot.say("/sc last") == "门开了。\n\n风吹进来。"
    await bot.say("/sc undo")
    assert await bot.say("/sc last") == "门开了。"


async def test_new_keeps_the_old_story_and_a_failed_opening_can_be_retried(bot):
    await bot.say("/sc on")
    await bot.say("推开门")
    bot.script(ModelError("server"), "海边起雾了。")
    assert "/sc 读档 自动1" in await bot.say("/sc new 海边的清晨")
    assert await bot.say("/sc retry") == "海边起雾了。"
    assert "海边的清晨" in bot.prompt and "推开门" not in bot.prompt
    assert "只有这一版" in await bot.say("/sc swipe")
    await bot.say("/sc load 自动1")
    await bot.say("走进去")
    assert "推开门" in bot.prompt and "海边" not in bot.prompt


async def test_an_exported_log_comes_back_as_a_save(bot):
    bot.host.files = []
    await bot.say("/sc on")
    bot.script("**门开了。**")
    await bot.say("推开门 {{roll:6}}")
    await bot.say("/sc export")
    await bot.say("/sc export jsonl")
    text, log = bot.host.files
    assert text.data.decode() == "【玩家10001】\n推开门 {{roll:6}}\n\n【麦麦】\n门开了。\n"
    assert [json.loads(line).get("is_user") for line in log.data.splitlines()] == [
        None,
        True,
        False,
    ]
    await bot.say("/sc import", group="30001", file=ChatFile("旧事.jsonl", log.data))
    await bot.say("/sc load 旧事", group="30001")
    await bot.say("走进去", group="30001", to_bot=True)
    assert "推开门 {{roll:6}}" in bot.prompt and "门开了" in bot.prompt


async def test_forget_asks_first_and_leaves_nothing_on_the_disk(bot):
    for line in ("/sc on", "/sc me 小林 秘密人设", "/sc note 秘密注释", "秘密的门", "/sc export"):
        await bot.say(line)
    await bot.say("/sc memory add 秘密约定")
    assert "确认" in await bot.say("/sc forget confirm")
    await bot.say("/sc status")
    assert "永久删除" in await bot.say("/sc forget confirm")
    assert "已删除" in await bot.say("/sc forget confirm")
    files = [path for path in bot.data_dir.rglob("*") if path.is_file()]
    assert [path.name for path in files if "秘密".encode() in path.read_bytes()] == []
    await bot.say("/sc on")
    await bot.say("你好")
    assert "秘密" not in bot.prompt


@dataclass(frozen=True)
class Node:
    """A turn in the simple model. Takes of one move share their `takes` list."""

    words: str
    reply: str
    coins: int | None
    parent: "Node | None"
    takes: list
    number: int = 0
    revises: "Node | None" = None

    def story(self):
        return [*self.parent.story(), self.words, self.reply] if self.parent else []


@pytest.mark.parametrize("in_tree", [False, True], ids=["trailer", "mvu"])
@pytest.mark.parametrize("seed", range(8))
async def test_random_play_agrees_with_a_simple_model(bot, seed, in_tree):
    chance = random.Random(seed)
    head, saves = Node("", "", 1000 if in_tree else None, None, [None]), {}
    if in_tree:
        await give(bot, card=mvu_card("金币: 1000", STATE_MACRO))
        await bot.say("/sc card use 1")
    await bot.say("/sc on")
    for step in range(60):
        action = chance.choice(
            ["turn"] * 4 + ["retry", "swipe", "undo", "edit", "set", "save", "load", "restart"]
        )
        reply, coins = f"回复{step}号。", chance.choice([None, step])
        if action == "turn" or (action == "retry" and head.parent):
            parent, words = (
                (head, f"行动{step}号") if action == "turn" else (head.parent, head.words)
            )
            takes = [] if action == "turn" else head.takes
            if in_tree and coins is not None:  # A sum would show a reply that counted twice.
                bot.script(f"{reply}\n_.add('金币', {coins - parent.coins});")
            else:
                bot.script(reply + trailer({} if coins is None else {"金币": coins}))
            await bot.say(words if action == "turn" else "/sc retry")
            sent = [message["content"] for message in bot.story_calls[-1].messages[1:]]
            if in_tree:
                assert f"金币: {parent.coins}\n" in bot.prompt
                sent = [text.partition("\n_.add")[0] for text in sent[sent.index(GREETING) + 1 :]]
            assert sent[:-1] == parent.story() and words in sent[-1]
            head = Node(
                words, reply, parent.coins if coins is None else coins, parent, takes, len(takes)
            )
            takes.append(head)
        elif action == "swipe" and head.parent:
            head = chance.choice(head.takes)
            await bot.say(f"/sc swipe {head.number + 1}")
        elif action == "undo":
            await bot.say("/sc undo")
            head = head.revises or head.parent or head
        elif action == "edit" and head.parent:
            await bot.say(f"/sc edit {reply}")
            head = replace(head, reply=reply, revises=head)
        elif action == "set" and step != head.coins:
            await bot.say(f"/sc set 金币 {step}")
            head = replace(head, coins=step, revises=head)
        elif action == "save":
            await bot.say(f"/sc save 档{step}号")
            saves[f"档{step}号"] = head
        elif action == "load" and saves:
            name = chance.choice(sorted(saves))
            await bot.say(f"/sc load {name}")
            head = saves[name]
        elif action == "restart":
            await bot.restart()
        head.takes[head.number] = head
        state = await bot.say("/sc state")
        assert f"金币：{head.coins}\n" in state if head.coins is not None else "金币：" not in state
        assert not head.parent or (await bot.say("/sc last")).partition("\n")[0] == head.reply


async def test_loading_a_save_brings_back_its_card(bot):
    for name in ("阿栗", "阿灯"):
        bot.put_import(
            f"{name}.json", {"name": name, "description": f"{name}的设定", "first_mes": "你好。"}
        )
        await bot.say(f"/sc card import {name}.json")
    for line in ("/sc card use 阿栗", "/sc on", "买面包", "/sc save 面包店", "/sc card use 阿灯"):
        await bot.say(line)
    await bot.say("/sc load 面包店")
    await bot.say("再买一个")
    assert "阿栗的设定" in bot.prompt and "阿灯" not in bot.prompt
