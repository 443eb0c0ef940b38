"""Zips, WebP cards, other apps' lorebooks, and files that only look importable."""

import base64
import io
import os
import sys
import zipfile
from functools import partial

import pytest
from PIL import ExifTags, Image

from maibot_scene.cli.main import main
from maibot_scene.commands.progress import EVERY_SECONDS, ProgressNotices
from maibot_scene.hosts.webui import slow_imports
from maibot_scene.library.importing import archives, recognise
from maibot_scene.scene.ports import ChatFile
from support.cardfiles import as_json, card, card_chunk, chunk, png, world_info
from support.pages import change

PRESET = as_json({"prompts": [{"identifier": "main", "name": "Main", "content": "写得温柔些。"}]})
BAKER = card(description="小镇的面包师", first_mes="面包刚出炉！")
LORE = as_json(world_info({"key": ["灯塔"], "content": "灯塔每晚八点亮灯。"}))
SCRIPT = {"scriptName": "猫", "findRegex": "/小猫/g", "replaceString": "橘猫", "placement": [2]}
LOG = b'{"chat_metadata": {}}\n{"name": "Lin", "is_user": true, "mes": "hi"}'


class Unflagged(zipfile.ZipInfo):
    """Writes its name as Chinese Windows or macOS does."""

    encoding = "gbk"

    def _encodeFilenameFlags(self):
        return self.filename.encode(self.encoding), self.flag_bits


def zipped(files, encoding="gbk"):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            info = Unflagged(name) if encoding else zipfile.ZipInfo(name)
            if encoding:
                info.encoding = encoding
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


GIFT = {
    "合集/": b"",
    "合集/晚风.json": PRESET,
    "合集/角色/阿栗.png": png(card_chunk(BAKER)),
    "合集/角色/小满.charx": zipped({"card.json": as_json(card("小满", description="邮差"))}),
    "合集/海边小镇.json": LORE,
    "合集/使用说明.txt": "把 {{user}} 换成你的名字".encode("gbk"),
    "合集/预览.png": png(),
    "__MACOSX/合集/._晚风.json": b"\0\5\x16\7",
    "合集/.DS_Store": b"\0",
}


async def send(bot, name, data, command="/sc 导入"):
    return await bot.say(command, file=ChatFile(name, data))


async def names(bot, kind):
    return {item.name for item in await bot.app.library.items(kind)}


@pytest.mark.parametrize("encoding", ["gbk", "utf-8", None])
async def test_a_zip_is_imported_less_its_clutter(bot, encoding):
    answer = await send(bot, "合集.zip", zipped(GIFT, encoding))
    assert await names(bot, "preset") == {"晚风"}
    assert await names(bot, "card") == {"阿栗", "小满"}
    assert await names(bot, "lorebook") == {"海边小镇"}
    assert "使用说明.txt、预览.png" in answer
    assert "⚠" not in answer
    assert "DS_Store" not in answer


async def test_failures_come_first_and_a_big_zip_fits_a_phone(bot):
    books = {f"书{n}.json": LORE for n in range(40)}
    bad = {f"坏{n}.json": b"{\n" + b"\n" * n + b'"a": "' for n in range(9)}
    await send(bot, "a.zip", zipped({**books, **bad, "旧.jsonl": LOG}))
    notice, answer = (text for _, text in bot.host.sent)
    assert "正在导入压缩包里的 50 个文件" in notice
    assert answer.startswith("⚠ 9 个文件没有导入：\n✗ 坏0.json：JSON 在第 2 行就断了")
    assert "世界书 40 本" in answer
    assert len(answer.splitlines()) <= 12
    assert "旧" in await bot.say("/sc 存档列表")


async def test_one_file_and_its_read_me_get_the_whole_answer(bot):
    answer = await send(bot, "a.zip", zipped({"卡.json": as_json(BAKER), "readme.md": b"# Hi"}))
    assert "/sc 角色 用 阿栗" in answer
    assert "readme.md" in answer


async def test_a_card_json_among_other_files_is_not_a_charx(bot):
    files = {"card.json": as_json(BAKER), "镇.json": LORE}
    await send(bot, "a.charx", zipped(files))
    assert await names(bot, "lorebook") == set()
    await send(bot, "a.zip", zipped(files))
    assert await names(bot, "lorebook") == {"镇"}


async def test_a_command_for_one_kind_takes_only_that(bot):
    assert "不是角色卡" in await send(bot, "a.zip", zipped(GIFT), "/sc card import")
    assert await names(bot, "card") == {"阿栗", "小满"}
    assert await names(bot, "preset") == set()


async def test_regex_sets_in_a_collection_stay_off(bot):
    await send(bot, "a.zip", zipped({"猫.json": as_json(SCRIPT), "镇.json": LORE}))
    await bot.say("/sc 开")
    bot.script("小猫醒了。")
    assert "小猫醒了" in await bot.say("早")


async def test_a_zip_past_a_limit_keeps_nothing(bot, monkeypatch):
    many = {f"{n}.json": LORE for n in range(archives.MAX_FILES + 1)}
    assert "1000 个的上限" in await send(bot, "a.zip", zipped(many))
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 2**20)
    padded = {"a.json": LORE, "b.json": LORE.ljust(2**20)}
    assert "1 MB 的上限" in await send(bot, "a.zip", zipped(padded))
    assert await names(bot, "lorebook") == set()


def test_the_command_line_takes_a_zip(tmp_path, capsys):
    (tmp_path / "a.zip").write_bytes(zipped({**GIFT, "坏.json": PRESET[:30]}))
    assert main(["import", str(tmp_path / "a.zip"), "--data", str(tmp_path / "data")]) == 1
    out, err = capsys.readouterr()
    assert "2 cards" in out or "角色卡 2 张" in out
    assert "a.zip/坏.json: " in err


def locked():
    data = bytearray(zipped({"a.json": LORE}))
    data[data.rindex(b"PK\1\2") + 8] |= 1
    return bytes(data)


def webp(comment=None):
    exif = Image.Exif()
    if comment:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.UserComment] = comment
    Image.new("RGB", (4, 6), "teal").save(file := io.BytesIO(), "WEBP", exif=exif)
    return file.getvalue()


CAUSES = {
    "RAR": b"Rar!\x1a\x07\x01\0{\xff",
    "7z": b"7z\xbc\xaf\x27\x1c\0\4{\xff",
    "有密码": locked(),
    "没下载完": zipped(GIFT)[:200],
    "就断了": PRESET[: PRESET.index("温".encode()) + 1],
    "文件不完整": PRESET[:40].ljust(200, b"\0"),
    "列有错": PRESET.replace(b",", b"", 1),
    "普通图片": webp(b"ASCII\0\0\0Taken with a phone"),
    "WebP 不完整": webp(as_json(BAKER))[:-40],
    "网页": b"<!DOCTYPE html><style>a{}</style>",
    "没有能导入的": zipped({"readme.txt": b"hello"}),
    "Agnai": as_json({"kind": "character", "name": "A", "description": "b", "persona": {}}),
}


@pytest.mark.parametrize("cause", CAUSES, ids=range(len(CAUSES)))
async def test_the_real_cause_is_named(bot, cause):
    assert cause in await send(bot, "下载", CAUSES[cause])


@pytest.mark.parametrize(
    "comment",
    [
        b"ASCII\0\0\0" + as_json(BAKER),
        as_json(BAKER),
        b"ASCII\0\0\0" + ",".join(map(str, as_json(BAKER))).encode(),
        ",".join(map(str, as_json(BAKER))),
    ],
    ids=range(4),
)
def test_a_webp_card_is_read_and_its_picture_holds_no_card(comment):
    found = recognise("a.webp", webp(comment))
    assert found.raw == BAKER
    picture = Image.open(io.BytesIO(found.picture.data))
    assert (picture.size, dict(picture.getexif())) == ((4, 6), {})


NOVELAI = {
    "lorebookVersion": 5,
    "categories": [{"id": "old", "enabled": False}],
    "entries": [
        {"text": "KEYED", "keys": ["lamp & tower"], "enabled": True, "category": ""},
        {"text": "ALWAYS", "keys": [], "enabled": True, "forceActivation": True},
        {"text": "UNSENT", "keys": ["lamp"], "enabled": True, "category": "old"},
        {"text": "UNSENT", "keys": ["lamp & cellar"], "enabled": True},
    ],
}
AGNAI = {
    "kind": "memory",
    "name": "Town",
    "description": "",
    "entries": [
        {"name": "a", "entry": "KEYED", "keywords": ["tow*"], "weight": 1, "enabled": True},
        {"name": "b", "entry": "ALWAYS", "keywords": ["the"], "weight": 2, "enabled": True},
        {"name": "c", "entry": "UNSENT", "keywords": ["lamp"], "enabled": False},
    ],
}
RISUAI = {
    "type": "risu",
    "ver": 1,
    "data": [
        {"key": "sea, tow", "secondkey": "lamp", "selective": True, "content": "KEYED"},
        {"key": "", "content": "ALWAYS", "alwaysActive": True, "insertorder": 5},
        {"key": "lamp", "secondkey": "cellar", "selective": True, "content": "UNSENT"},
        {"key": "lamp", "mode": "folder", "content": "UNSENT"},
    ],
}
NOVELAI_PNG = png(chunk(b"tEXt", b"naidata\0" + base64.b64encode(as_json(NOVELAI))))


@pytest.mark.parametrize(
    "data",
    [*map(as_json, (NOVELAI, AGNAI, RISUAI)), NOVELAI_PNG],
    ids=["novelai", "agnai", "risuai", "novelai-png"],
)
async def test_another_apps_lorebook_plays(bot, data):
    assert "世界书「town」" in await send(bot, "town.lorebook", data)
    for line in ("/sc lore on town", "/sc 开", "hello"):
        await bot.say(line)
    assert "KEYED" not in bot.prompt
    await bot.say("the tower has a lamp")
    assert "KEYED" in bot.prompt
    assert "ALWAYS" in bot.prompt
    assert "UNSENT" not in bot.prompt


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
@pytest.mark.parametrize("typed", ["1", "海边小镇"])
async def test_a_file_named_in_gbk_is_listed_and_imported(bot, typed):
    bot.put_import(os.fsdecode("海边小镇.json".encode("gbk")), LORE)
    assert "1 海边小镇.json" in await bot.say("/sc 导入")
    assert "世界书「海边小镇」" in await bot.say(f"/sc 导入 {typed}")


def test_progress_is_told_only_now_and_then():
    said, times = [], iter([0, 1, EVERY_SECONDS, EVERY_SECONDS + 1])
    progress = ProgressNotices(said.append, "importing.zip_progress", 30, lambda: next(times))
    for done in range(4):
        progress(done, 4)
    assert [text.render("en") for text in said] == ["2 of 4 files done…"]


async def test_the_page_asks_until_a_long_zip_is_done(bot, monkeypatch):
    monkeypatch.setattr(slow_imports, "PATIENCE_SECONDS", 0)
    data = zipped({**GIFT, "坏.json": PRESET[:30]})
    call = partial(change, bot, "upload", name="a.zip", size=len(data))
    answer = await call(offset=0, data=base64.b64encode(data).decode())
    assert "个文件" in answer["progress"]
    await bot.app.settle()
    answer = await call(offset=len(data), data="")
    assert answer["refused"][0].startswith("⚠ 1 个文件")
    assert await names(bot, "card") == {"阿栗", "小满"}
