"""Cards and lore are read, corrected, drafted and exported from the chat."""

import io
import json
from pathlib import Path

import pytest
from PIL import Image

from maibot_scene.cli.build import build
from maibot_scene.cli.cases import load_case
from maibot_scene.tavern.card_files import card_json, png_chunks
from maibot_scene.tavern.chance import Chance
from support.bot import PLAYER, give, play
from support.cardfiles import archive, as_json, card, card_chunk, png, world_info
from support.phone import fits_a_phone

DESCRIPTION = "阿栗是灯塔的看守，留着一头黑发。她每晚都去塔顶点灯，从来没有误过一次。"
TOWER = {"id": 3, "keys": ["灯塔"], "comment": "灯塔", "content": "灯塔有九十级台阶。", "odd": 1}
CORRECTED = Path(__file__).parents[1] / "conformance/combined/card-corrected-in-chat.json"


def keeper(**fields):
    book = {"entries": [TOWER | {"enabled": True, "insertion_order": 10, "extensions": {}}]}
    own = {"description": DESCRIPTION, "scenario": "暴雨夜的港口，渡船停航了。"}
    own |= {"first_mes": "门开了，她举着一盏灯。", "creator": "某人", "character_book": book}
    return card(**own | {"extensions": {"unheard_of": [1]}} | fields) | {"outer": True}


@pytest.fixture
async def story(bot):
    bot.host.files = []
    await give(bot, 阿栗=keeper())
    await play(bot, "/sc card use 阿栗", "/sc on", "你好")
    return bot


async def prompt_after(bot, *lines, move="我看向灯塔"):
    await play(bot, *lines, move)
    return bot.prompt


async def exported(bot, line):
    await bot.say(line)
    return bot.host.files.pop().data


async def test_a_card_is_shown_in_brief_and_a_field_in_full(story):
    overview = await story.say("/sc 角色 查看")
    assert "情景：暴雨夜" in overview and fits_a_phone(overview)
    assert await story.say("/sc card show 阿栗 description") == DESCRIPTION
    assert "九十级" in await story.say("/sc lore show 灯塔")


@pytest.mark.parametrize(
    ("typed", "there", "gone"),
    [
        ("描述 黑发 -> 银发", "一头银发", "黑发"),
        ("阿栗 描述：把黑发改成银发", "一头银发", "黑发"),
        ("description 她是邮差。", "她是邮差。", "看守"),
        ("描述 -> 路线：码头 -> 山顶", "路线：码头 -> 山顶", "看守"),
        ("描述 追加 她怕黑。", "一次。\n她怕黑。", "追加"),
        ("情景 清空", "看守", "暴雨夜"),
        ("角色备注 说话很慢。", "说话很慢。", "角色备注"),
    ],
)
async def test_an_edit_reaches_the_next_turn_and_can_be_taken_back(story, typed, there, gone):
    before = await exported(story, "/sc card export json")
    prompt = await prompt_after(story, f"/sc card edit {typed}")
    assert there in prompt and gone not in prompt
    await story.say("/sc card undo")
    assert await exported(story, "/sc card export json") == before
    assert "没有可撤销" in await story.say("/sc card undo")


@pytest.mark.parametrize(
    "line",
    [
        "card edit 描述 金发 -> 银发",
        "card edit 描述 她每晚都去塔底点灯，从来没有误过一次。 -> 她偶尔偷懒。",
        "card edit 描述",
        "card edit 身高 一米六",
        "card edit 开场白9 你好",
        "lore add 灯塔",
        "lore add ，， 内容",
        "lore edit 灯塔 关键词",
        "lore edit 灯塔 常驻 也许",
        "lore edit 7 新的内容",
    ],
)
async def test_a_slip_changes_nothing(story, line):
    assert "出错" not in await story.say(f"/sc {line}")
    assert "没有可撤销" in await story.say("/sc card undo")


async def test_a_name_that_ends_like_a_field_is_still_the_name(bot):
    await give(bot, a=card("Field note", description="Old."))
    await bot.say("/sc card edit Field note description New.")
    assert await bot.say("/sc card show field note description") == "New."


async def test_a_greeting_is_added_for_new_stories(story):
    assert "新开的故事" in await story.say("/sc card edit 开场白2 雾散了。")
    assert "雾散了。" in await story.say("/sc card greeting 2")


@pytest.mark.parametrize(
    "line",
    ["card show", "card export", "card edit 描述 无", "card new 猫", "lore show 1", "lore export"],
)
async def test_a_player_neither_reads_nor_changes_a_shared_card(story, line):
    await story.say("/sc card share 阿栗")
    await story.say("/sc card use 阿栗", user=PLAYER)
    calls, answer = len(story.host.calls), await story.say(f"/sc {line}", user=PLAYER)
    assert "看守" not in answer and "九十级" not in answer
    assert not story.host.files and len(story.host.calls) == calls
    assert await story.say("/sc card show 描述") == DESCRIPTION


async def test_an_adult_card_is_not_read_out_in_a_group(bot):
    await give(bot, a=keeper(tags=["NSFW"]))
    assert "看守" not in await bot.say("/sc card show 阿栗 描述", group="1")


async def test_a_cards_own_entries_are_added_and_changed(story):
    assert "渡船叫白鹭号" not in await prompt_after(story, "/sc lore add 船票，码头 渡船叫白鹭号。")
    assert "渡船叫白鹭号" in await prompt_after(story, move="我去码头")
    await play(
        story, "/sc lore entries", "/sc lore edit 1 九十 -> 一百", "/sc lore edit 1 关键词 台阶"
    )
    assert "一百级" not in await prompt_after(story)
    assert "一百级" in await prompt_after(story, "/sc lore edit 灯塔 常驻 开")
    assert "一百级" not in await prompt_after(story, "/sc lore undo")


async def test_an_edit_of_an_entry_that_is_off_says_so(story):
    assert "关着" in await play(story, "/sc lore toggle 灯塔", "/sc lore edit 灯塔 常驻 开")


async def test_a_book_is_begun_where_there_is_none(bot):
    bot.host.files = []
    assert "已新建" in await play(bot, "/sc on", '/sc lore add "old mill", mill It burnt down.')
    await play(
        bot, "/sc lore add always It is winter.", "/sc lore edit old mill keys /a{1,2}b/, mill"
    )
    prompt = await prompt_after(bot, move="the mill")
    assert "It burnt down." in prompt and "It is winter." in prompt
    entries = json.loads(await exported(bot, "/sc lore export"))["entries"]
    assert [entry["key"] for entry in entries.values()] == [["/a{1,2}b/", "mill"], []]


async def test_entries_are_numbered_as_they_are_listed(story):
    await give(story, 港口=world_info({"key": ["船"], "comment": "渡船", "content": "一天两班。"}))
    await story.say("/sc lore on 港口")
    unlisted = await story.say("/sc lore show 2")
    assert f"2 [关键词] {unlisted[1:3]}" in await story.say("/sc lore entries")
    assert await story.say("/sc lore show 2") == unlisted


async def test_edits_outlast_the_same_file_and_the_authors_next(story):
    await play(story, "/sc card edit 描述 黑发 -> 银发", "/sc lore edit 灯塔 九十 -> 一百")
    await story.say("/sc lore add 常驻 现在是冬天。")
    assert "修改都还在" in await give(story, 阿栗=keeper())
    newer = keeper(personality="寡言。")
    newer["data"]["character_book"]["entries"][0]["id"] = 4
    assert "已带到新版本" in await give(story, 阿栗=newer)
    prompt = await prompt_after(story)
    assert all(words in prompt for words in ("银发", "一百级", "现在是冬天", "寡言"))


async def test_an_edit_that_the_author_overrules_is_named_and_can_be_had_back(story):
    await play(story, "/sc card edit 描述 黑发 -> 银发", "/sc card edit 性格 爱笑。")
    answer = await give(story, 阿栗=keeper(description=DESCRIPTION + "她养了一只猫。"))
    assert "现在用作者的：描述" in answer and "发 2 次" in answer
    assert "一只猫" in await prompt_after(story) and "爱笑" in story.prompt
    assert "银发" in await prompt_after(story, "/sc card undo", "/sc card undo")


async def test_a_draft_is_inert_and_replaces_nothing(story):
    text = "{{char}}等着{{user}}。{{setvar::gold::9}}{{{{char}}}}"
    text += "<% print(6*7) %><USER>{\ufdd0{roll:6}}"
    reply = f"<name>阿栗</name><description>{DESCRIPTION}{text}</description>"
    story.script(f"<think>嗯</think>{reply}<greeting>{text}</greeting>", task="planner")
    calls = len(story.host.calls)
    assert "阿栗 (2)" in await story.say("/sc card new 灯塔看守{{roll:6}}")
    assert len(story.host.calls) == calls + 1
    assert (
        "灯塔看守{{roll:6}}" in story.host.calls[-1].text
        and "{{user}}" in story.host.calls[-1].text
    )
    assert await story.say("/sc card show 阿栗 描述") == DESCRIPTION
    prompt = await prompt_after(story, "/sc card use 阿栗 (2)")
    assert "阿栗等着玩家" in prompt and "setvar::gold::9" in prompt and "print(6*7)" in prompt
    data = json.loads(await exported(story, "/sc card export json"))["data"]
    rest = data["first_mes"].replace("{{char}}", "").replace("{{user}}", "")
    assert not {*"{}<>"} & {*rest}


async def test_a_draft_that_is_cut_off_is_not_kept(bot):
    bot.script("<name>小满</name><description>她是", task="planner")
    assert "什么都没保存" in await bot.say("/sc card new 邮差")
    assert not await bot.app.library.items("card")


def jpeg():
    Image.new("RGB", (3, 5)).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("file", "size"),
    [
        pytest.param(as_json(keeper()), (400, 600), id="no-picture"),
        pytest.param(png(card_chunk(keeper())), (1, 1), id="png"),
        pytest.param(jpeg() + archive(as_json(keeper())), (3, 5), id="jpeg"),
        pytest.param(b"\xff\xd8\xffbad" + archive(as_json(keeper())), (400, 600), id="damaged"),
    ],
)
async def test_an_exported_picture_holds_the_whole_card(bot, file, size):
    bot.host.files = []
    bot.put_import("a.png", file)
    await play(bot, "/sc import a.png", "/sc card edit 阿栗 性格 爱笑。")
    data = await exported(bot, "/sc card export 阿栗")
    assert Image.open(io.BytesIO(data)).convert("RGB").size == size
    texts = [chunk[8:].split(b"\0")[0] for kind, chunk in png_chunks(data) if kind == b"tEXt"]
    raw = card_json(data)
    assert texts == [b"chara", b"ccv3"] and raw["outer"]
    assert keeper(personality="爱笑。")["data"].items() <= raw["data"].items()


async def test_a_cards_book_goes_out_as_world_info(story):
    (entry,) = json.loads(await exported(story, "/sc lore export"))["entries"].values()
    assert (entry["key"], entry["order"], entry["disable"], entry["odd"]) == (
        ["灯塔"],
        10,
        False,
        1,
    )


async def corrected(bot):
    bot.host.files = []
    await give(bot, 阿栗=keeper())
    await play(
        bot,
        "/sc card use 阿栗",
        "/sc card edit 描述 黑发 -> 银发",
        "/sc card edit 角色备注 {{char}}说话很慢。",
        "/sc lore edit 灯塔 九十 -> 一百",
        "/sc lore add 常驻 现在是冬天。",
    )
    return await exported(bot, "/sc card export")


async def test_a_corrected_card_gives_the_prompt_that_sillytavern_gave(bot, tmp_path):
    (tmp_path / "out.png").write_bytes(data := await corrected(bot))
    case = json.loads(CORRECTED.read_bytes())
    assert card_json(data) == case["card"]
    files = {"card": "out.png", "preset": str(CORRECTED.parent / case["preset"])}
    (path := tmp_path / "case.json").write_text(json.dumps(case | files))
    messages = build(load_case(path, "tavern", bot.now, Chance.first()))["messages"]
    assert messages == case["expected"]["messages"]
    assert all(words in str(messages) for words in ("银发", "一百级", "冬天", "阿栗说话很慢"))


@pytest.mark.parametrize(
    ("name", "copy", "is_edited"),
    [("小镇", "", False), ("小镇", "-2", True), ("雾岛 (第二版)", " (1)", False)],
)
async def test_an_exported_book_comes_back_as_itself(bot, name, copy, is_edited):
    bot.host.files = []
    book = world_info({"key": ["灯塔"], "comment": "灯塔", "content": DESCRIPTION})
    await give(bot, **{name: book})
    await play(bot, f"/sc lore on {name}", "/sc on")
    if is_edited:
        await bot.say("/sc lore edit 灯塔 灯塔早已废弃，只剩海鸟住在里面。")
    listed = await bot.say("/sc lore list")
    await bot.say("/sc lore export")
    file = bot.host.files.pop()
    world = json.loads(file.data)
    world["entries"]["0"]["content"] += "门口有一棵松树。"
    await give(bot, **{file.name.removesuffix(".json") + copy: world})
    assert await bot.say("/sc lore list") == listed
    assert "一棵松树" in await prompt_after(bot)
    if not is_edited:  # It is still known by its author's file.
        await give(bot, **{name: book})
        assert await bot.say("/sc lore list") == listed


async def test_another_book_under_an_exports_name_replaces_nothing(bot):
    await give(bot, 小镇=world_info({"key": ["灯塔"], "content": DESCRIPTION}))
    await give(bot, **{"scene-小镇": world_info({"key": ["灯塔"], "content": "沙漠里只有风。"})})
    await play(bot, "/sc lore on 小镇", "/sc on")
    assert "黑发" in await prompt_after(bot) and "沙漠" not in bot.prompt
    assert "scene-小镇" in await bot.say("/sc lore list")
