"""Players bring their own files, where the owner allows that."""

import pytest

from maibot_scene.library import owners
from maibot_scene.library.library import PRESETS
from maibot_scene.scene.ports import ChatFile
from support.bot import OPERATOR, give, play
from support.cardfiles import as_json, card, card_chunk, png, world_info
from support.presets import entry, evening_breeze, preset

FRIEND, OTHER, GROUP = "20001", "20002", "30001"
LONG = "灯塔的看守每晚点灯，数过往的船，再把数目记进一本蓝皮的簿子。" * 3


def a_preset(text):
    history = entry("chatHistory", marker=True, system_prompt=True)
    return preset(entry("main", text), entry("s", LONG, name="文风-灯塔腔"), history)


# What each kind is made of, and how it is chosen. Each puts its text into the prompt.
KINDS = {
    "card": (lambda text: card("灯塔", description=LONG + text), "card use"),
    "lorebook": (lambda text: world_info({"constant": True, "content": LONG + text}), "lore on"),
    "preset": (a_preset, "use"),
    "regex": (
        lambda text: {
            "scriptName": "换词",
            "findRegex": "/推门/g",
            "replaceString": f"推门{text}",
            "promptOnly": True,
            "placement": [1],
        },
        "regex on",
    ),
}
each_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture(autouse=True)
def allowed(bot):
    bot.settings.access.player_files = True
    bot.settings.play.round_seconds = 0


async def bring(bot, content, user=FRIEND, name="灯塔", **where):
    data = content if isinstance(content, bytes) else as_json(content)
    return await bot.say("/sc import", user, file=ChatFile(f"{name}.json", data), **where)


async def prompt_with(bot, kind, user, name="灯塔", **where):
    await play(bot, f"/sc {KINDS[kind][1]} {name}", "/sc on", user=user, **where)
    await bot.say("推门", user, to_bot=True, **where)
    return bot.prompt


async def probe(bot, user, **where):
    lines = ["card", "lore", "list", "list all", "regex", "status", "preset status"]
    for verb in ("card use", "lore on", "use", "regex on", "list", "preset borrow", "card delete"):
        lines += [f"{verb} {word}" for word in ("灯塔", "灯搭", "灯塔腔", "2")]
    bot.now = bot.now.replace(hour=bot.now.hour + 1)
    return [await bot.say(f"/sc {line}", user, **where) for line in lines]


async def test_it_is_off_until_the_owner_allows_it(bot):
    bot.settings.access = type(bot.settings.access)()
    assert "管理员" in await bring(bot, card())
    assert await bot.app.library.items("card") == []


@each_kind
async def test_nobody_else_finds_a_trace_until_it_is_shared(bot, kind):
    async def seen():
        return [await probe(bot, OTHER), await probe(bot, OTHER, group=GROUP)]

    await seen()
    before = await seen()
    await bring(bot, KINDS[kind][0]("甲记号"), group=GROUP)
    assert "甲记号" in await prompt_with(bot, kind, FRIEND)
    await play(bot, "/sc card share all", "/sc lore share all")
    assert await seen() == before
    (item,) = await bot.app.library.items(kind)
    for word in (item.name, item.id):
        assert "甲记号" not in await prompt_with(bot, kind, OTHER, word)
    assert "灯塔" not in await bot.say("/sc files", OTHER)
    assert "管理员" in await bot.say("/sc files share 1", FRIEND)

    assert FRIEND in await bot.say("/sc files")
    await bot.say("/sc files share 1")
    assert "甲记号" in await prompt_with(bot, kind, OTHER, item.name)
    await play(bot, "/sc files", "/sc files unshare 1")
    assert "没有公开" in await bot.say("推门", OTHER)
    assert "甲记号" not in bot.prompt


@each_kind
async def test_its_owner_plays_it_in_a_group_which_does_not_get_to_keep_it(bot, kind):
    await bring(bot, KINDS[kind][0]("甲记号"))
    for line in ("card", "lore", "list all", "regex", "files"):
        assert "灯塔" not in await bot.say(f"/sc {line}", FRIEND, GROUP)
    assert "甲记号" in await prompt_with(bot, kind, FRIEND, group=GROUP)
    await bot.say("/sc solo", OTHER, GROUP)
    assert "甲记号" not in await prompt_with(bot, kind, OTHER, group=GROUP)


@each_kind
@pytest.mark.parametrize("group", ["", GROUP])
async def test_it_stays_chosen_after_forget(bot, kind, group):
    where = {"group": group} if group else {}
    await bring(bot, KINDS[kind][0]("甲记号"))
    await prompt_with(bot, kind, FRIEND, **where)
    assert "已删除" in await play(bot, "/sc forget", "/sc forget confirm", user=FRIEND, **where)
    await bot.say("/sc on", FRIEND, **where)
    await bot.say("推门", FRIEND, to_bot=True, **where)
    assert "甲记号" in bot.prompt


@each_kind
@pytest.mark.parametrize("order", [(OPERATOR, FRIEND, OTHER), (OTHER, FRIEND, OPERATOR)])
async def test_namesakes_replace_nothing_and_betray_nothing(bot, kind, order):
    for user in order:
        answer = await bring(bot, KINDS[kind][0](f"记号{user}"), user)
        assert "已导入" in answer and "已有" not in answer and "更新" not in answer
    await bring(bot, KINDS[kind][0]("记号20001改"))
    items = await bot.app.library.items(kind)
    assert len(items) == 3 and [item.name for item in items if not item.owner] == ["灯塔"]
    for user, mark in ((OPERATOR, "记号10001"), (FRIEND, "记号20001改"), (OTHER, "记号20002")):
        (own,) = [i for i in items if (i.owner or f"qq:{OPERATOR}") == f"qq:{user}"]
        assert mark in await prompt_with(bot, kind, user, own.name)


async def test_a_friends_preset_is_no_update_of_the_owners(bot):
    await give(bot, 晚风V1=evening_breeze())
    await bring(bot, evening_breeze(), name="晚风V2")
    await play(bot, "/sc use 晚风V1", "/sc preset update")
    name = (await bot.app.library.items("preset"))[1].name
    await bot.say(f"/sc preset update {name} confirm")
    assert "晚风V1" in await bot.say("/sc preset status")


async def test_what_is_shared_is_out_of_its_owners_hands(bot):
    await bring(bot, card("灯塔", description=LONG))
    await play(bot, "/sc files", "/sc files share 1")
    await bring(bot, card("灯塔", description=LONG + "甲记号"))
    assert "甲记号" not in await prompt_with(bot, "card", OTHER)
    assert "已经公开" in await play(bot, "/sc files", "/sc files delete 1", user=FRIEND)
    assert "不是你导入的" in await bot.say("/sc card delete 灯塔 confirm", OTHER)
    bot.settings.access.player_files = False
    assert "已删除" in await bot.say("/sc files delete 2", FRIEND)
    assert len(await bot.app.library.items("card")) == 1


async def test_the_owners_folder_and_templates_are_out_of_reach(bot):
    bot.put_import("私藏.json", card("私藏"))
    lines = ("import", "import 1", "import 私藏.json", "card import 私臧", "import list 2")
    assert len({await bot.say(f"/sc {line}", FRIEND) for line in lines}) == 1
    assert await bot.app.library.items("card") == []
    template = next((PRESETS / "templates").glob("*.json"))
    assert "这种文件只有管理员" in await bring(bot, template.read_bytes())


async def test_the_count_is_limited_and_a_deletion_frees_a_place(bot, monkeypatch):
    monkeypatch.setattr(owners, "MAX_FILES", 2)
    answers = [await bring(bot, card(name)) for name in "甲乙丙"]
    assert ["最多 2 个" in answer for answer in answers] == [False, False, True]
    assert "已导入" in await bring(bot, card("丙"), OTHER)
    await play(bot, "/sc card", "/sc card delete 1", user=FRIEND)
    assert "已导入" in await bring(bot, card("丙"))


async def test_earlier_versions_and_pictures_take_room(bot, monkeypatch):
    monkeypatch.setattr(owners, "MAX_MB", 800 / 2**20)
    versions = [card("灯塔", description=LONG + f"第{n}版") for n in range(3)]
    answers = [await bring(bot, version) for version in versions]
    assert ["没有保存" in answer for answer in answers] == [False, False, True]
    assert "第1版" in await prompt_with(bot, "card", FRIEND)
    monkeypatch.setattr(owners, "MAX_MB", len(as_json(card())) / 2**20)
    assert "没有保存" in await bring(bot, png(card_chunk(card())), OTHER)
    assert "已导入" in await bring(bot, card(), OTHER)
