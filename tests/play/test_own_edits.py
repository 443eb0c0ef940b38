"""Friends edit what is theirs, and nobody's edit is lost or read out unasked."""

import io
import json
import zipfile

import pytest

from maibot_scene.db import library
from maibot_scene.library import owners
from maibot_scene.scene.ports import ChatFile
from support.bot import OPERATOR, give, play
from support.cardfiles import as_json, card, world_info
from support.presets import entry, preset

FRIEND, OTHER, GROUP = "20001", "20002", "30001"
TEXT = "阿栗是灯塔的看守，留着一头黑发。她每晚都去塔顶点灯，从来没有误过一次。" * 2
ENTRIES = [{"keys": [key], "comment": key, "content": f"{key}很旧。"} for key in ("塔", "船", "井")]


def keeper(name="阿栗", **fields):
    own = {"description": TEXT, "first_mes": "门开了。", "character_book": {"entries": ENTRIES}}
    return card(name, **own | fields)


@pytest.fixture(autouse=True)
def allowed(bot):
    bot.settings.access.player_files, bot.host.files = True, []


async def bring(bot, content, user=FRIEND):
    return await bot.say("/sc import", user, file=ChatFile("阿栗.json", as_json(content)))


async def sc(bot, *lines, **where):
    return await play(bot, *(f"/sc {line}" for line in lines), **where)


async def test_a_friend_edits_their_own_and_not_its_shared_namesake(bot):
    await give(bot, 阿栗=keeper())
    await bot.say("/sc card share all")
    await bring(bot, keeper())
    await sc(bot, "card edit 阿栗 描述 黑发 -> 银发", "lore add 《阿栗》 猫 猫很胖。", user=FRIEND)
    assert "银发" in await bot.say("/sc card show 阿栗 描述", FRIEND)
    await sc(bot, "card export 阿栗 json", "lore export 阿栗", user=FRIEND)
    assert ["猫很胖" in file.data.decode() for file in bot.host.files] == [True, True]
    lines = ("lore undo 阿栗", "card undo 阿栗", "card show 阿栗 描述")
    assert await sc(bot, *lines, user=FRIEND) == TEXT == await bot.say("/sc card show 阿栗 描述")


@pytest.mark.parametrize(
    "line",
    [
        "card show 描述",
        "card export",
        "card edit 描述 无",
        "card undo",
        "lore show 1",
        "lore show 塔",
        "lore edit 1 删除",
        "lore add 《阿栗》 猫 胖",
        "lore undo 阿栗",
        "lore export",
        "lore export 阿栗",
    ],
)
@pytest.mark.parametrize("user", [FRIEND, OTHER])
async def test_what_is_shared_is_closed_to_every_player(bot, line, user):
    await bring(bot, keeper())
    await sc(bot, "files", "files share 1", "card edit 1 性格 爱笑。")
    (before,) = await bot.app.library.items("card")
    answer = await sc(bot, "card use 1", line, user=user)
    assert "看守" not in answer and "很旧" not in answer and not bot.host.files
    assert await bot.app.library.items("card") == [before]


@pytest.mark.parametrize("user", [FRIEND, OPERATOR])
async def test_a_group_reads_only_a_card_that_was_brought_there(bot, user):
    await bring(bot, keeper(), user)
    for line in ("card show 阿栗", "card show 阿栗 描述", "card export 阿栗", "lore export 阿栗"):
        assert "请私聊" in await sc(bot, line, user=user, group=GROUP)
    assert not bot.host.files
    assert await sc(bot, "card use 阿栗", "card show 描述", user=user, group=GROUP) == TEXT


async def test_a_friends_new_book_replaces_and_betrays_nothing(bot):
    await sc(bot, "lore add 猫 猫很胖。")
    await bring(bot, keeper("Old Tom"), OPERATOR)
    assert "(2)" not in await bot.say("/sc lore add 猫 猫很胖。", FRIEND)
    assert "(2)" in await sc(bot, "lore off 我的设定", "lore add 猫 猫很胖。 真的", user=FRIEND)
    assert len(await bot.app.library.items("lorebook")) == 3
    asked = [await bot.say(f"/sc card edit Old {n} note x", FRIEND) for n in ("Tom", "Tim")]
    assert asked[0] == asked[1]


async def test_an_edit_counts_against_the_quota(bot, monkeypatch):
    await bring(bot, keeper())
    monkeypatch.setattr(owners, "MAX_MB", len(as_json(keeper())) / 2**20)
    assert "没有保存" in await bot.say("/sc card edit 阿栗 描述 黑发 -> 银发", FRIEND)
    assert await bot.say("/sc card show 阿栗 描述", FRIEND) == TEXT


async def test_a_friends_zip_changes_nothing_that_another_is_told(bot):
    def styled(name):
        return preset(entry("main", name), entry("s", TEXT, name=f"文风-{name}"))

    async def seen():
        words = ("海盐腔", "海盐", "海言腔", "文风-海盐腔", "s", "2", "3")
        lines = [f"preset borrow {word}" for word in words] + ["list all", "list 海盐", "card"]
        return [await bot.say(f"/sc {line}", OTHER) for line in lines]

    await give(bot, 晚风=styled("晚风腔"))
    await seen()
    before = await seen()
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("海盐.json", as_json(styled("海盐腔")))
        archive.writestr("晚风.json", as_json(styled("晚风腔")))
        archive.writestr("a.json", as_json(keeper()))
    answer = await bot.say("/sc import", FRIEND, file=ChatFile("a.zip", data.getvalue()))
    assert "海盐" in answer and "公开 全部" not in answer
    assert await seen() == before


@pytest.mark.parametrize("form", ["png", "json"])
async def test_edits_outlast_an_export_that_comes_back_and_then_the_authors_file(bot, form):
    await give(bot, 阿栗=keeper())
    await sc(bot, "card edit 阿栗 描述 黑发 -> 银发", f"card export 阿栗 {form}")
    await bot.say("/sc import", file=bot.host.files.pop())
    for authors in (keeper(), keeper(personality="寡言。")):
        await give(bot, 阿栗=authors)
        assert "银发" in await bot.say("/sc card show 阿栗 描述")
    assert await bot.say("/sc card show 阿栗 性格") == "寡言。"


async def test_an_edit_can_be_had_back_after_several_imports(bot):
    await give(bot, 阿栗=keeper())
    await bot.say("/sc card edit 阿栗 描述 黑发 -> 银发")
    for more in ("她养猫。", "她养狗。"):
        await give(bot, 阿栗=keeper(description=TEXT + more))
    assert "银发" in await sc(bot, "card undo 阿栗", "card undo 阿栗", "card show 阿栗 描述")


async def test_an_undone_edit_comes_back_as_a_file_after_a_sweep(bot):
    await give(bot, 阿栗=keeper())
    await bot.say("/sc card edit 阿栗 描述 黑发 -> 银发")
    await give(bot, 阿栗=keeper(description=TEXT + "她养猫。"))
    await bot.say("/sc card edit 阿栗 描述 猫 -> 狗")
    (item,) = await bot.app.library.items("card")
    undone = json.loads(await library.body(bot.app.db, item.version))
    await sc(bot, *["card undo 阿栗"] * 3)
    async with bot.app.db.transaction() as tx:
        await library.drop_unused_versions(tx)
    await give(bot, 阿栗=undone)
    assert "已更新" in await give(bot, 阿栗=keeper(personality="寡言。"))


async def test_undoing_an_import_does_not_open_an_adult_card_to_groups(bot):
    await give(bot, 阿栗=keeper(tags=["NSFW"]))
    await bot.say("/sc card edit 阿栗 描述 黑发 -> 银发")
    await give(bot, 阿栗=keeper(description=TEXT + "她养猫。"))
    await bot.say("/sc card undo 阿栗")
    assert [item.is_adult for item in await bot.app.library.items("card")] == [True]


async def test_deleting_the_only_copy_asks_first(bot):
    await give(bot, 阿栗=keeper(), 镇=world_info({"constant": True, "content": "多雨。"}))
    await sc(bot, "card edit 阿栗 性格 爱笑。", "lore add 《港口》 船 很旧。", "lore off 港口")
    for line in ("card delete 阿栗", "lore delete 港口"):
        assert "找不回来" in await sc(bot, line)
        assert "已删除" in await sc(bot, f"{line} confirm")
    assert "已删除" in await sc(bot, "lore add 《镇》 井 深。", "lore undo 镇", "lore delete 镇")


async def test_a_deleted_entry_stays_deleted_and_moves_no_switch(bot):
    await give(bot, 阿栗=keeper())
    assert "已删除条目" in await sc(bot, "card use 阿栗", "lore toggle 船", "lore edit 塔 删除")
    for authors in (keeper(), keeper(personality="寡言。")):
        await give(bot, 阿栗=authors)
        await play(bot, "/sc on", "塔、船和井")
        assert [each["content"] in bot.prompt for each in ENTRIES] == [False, False, True]


async def test_a_new_entry_does_not_inherit_a_deleted_ones_switch(bot):
    await give(bot, 阿栗=keeper())
    await sc(bot, "card use 阿栗", "lore toggle 井", "lore edit 井 删除", "lore add 猫 猫很胖。")
    await play(bot, "/sc on", "猫")
    assert "猫很胖" in bot.prompt


async def test_an_entrys_number_deletes_no_book(bot):
    await give(bot, 阿栗=keeper(), 镇=world_info({"constant": True, "content": "多雨。"}))
    assert "修改 1 删除" in await sc(bot, "card use 阿栗", "lore entries", "lore delete 1")
    assert await bot.app.library.items("lorebook")
