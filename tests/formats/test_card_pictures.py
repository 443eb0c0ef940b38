import base64
import io
import random
import sqlite3
import zipfile
from contextlib import closing

import pytest

from maibot_scene.scene.ports import ChatFile
from maibot_scene.tavern.card_pictures import MAX_PICTURE_BYTES, card_picture
from support.cardfiles import archive, as_json, card, card_chunk, chunk, png

BAKER = card(description="小镇的面包师")
JPEG = b"\xff\xd8\xff\xe0 a portrait \xff\xd9"


def with_icons(**addresses):
    return card(assets=[{"type": "icon", "name": n, "uri": uri} for n, uri in addresses.items()])


def charx(raw, **files):
    packed = io.BytesIO(archive(as_json(raw)))
    with zipfile.ZipFile(packed, "a", zipfile.ZIP_DEFLATED) as file:
        for name, data in files.items():
            file.writestr(name, data)
    return packed.getvalue()


async def pictures_after(bot, data):
    said = await bot.say("/sc import", file=ChatFile("a.png", data))
    (path,) = (p for p in bot.data_dir.iterdir() if p.suffix in (".db", ".sqlite", ".sqlite3"))
    with closing(sqlite3.connect(path)) as db:
        return said, db.execute("SELECT media_type, data FROM item_picture").fetchall()


async def test_a_card_gains_its_picture_and_keeps_it_until_another_comes(bot):
    note = chunk(b"tEXt", b"Author\0Lin")
    cards = card_chunk(BAKER) + card_chunk(BAKER, "zTXt", b"Chara")
    for data, kept in (
        (as_json(BAKER), []),
        (png(note, cards), [("image/png", png(note))]),
        (as_json(BAKER), [("image/png", png(note))]),
        (JPEG + archive(as_json(BAKER)), [("image/jpeg", JPEG)]),
    ):
        assert (await pictures_after(bot, data))[1] == kept


async def test_a_picture_past_the_limit_costs_only_itself(bot):
    raw = with_icons(main="embeded://big")
    said, kept = await pictures_after(bot, charx(raw, big=JPEG + bytes(MAX_PICTURE_BYTES)))
    assert "已导入" in said
    assert "16 MB" in said
    assert not kept


@pytest.mark.parametrize(
    ("main", "expected"),
    [
        ("embeded://face", ("image/jpeg", JPEG)),
        ("embeded://carded", ("image/png", png())),
        ("data:image/png;base64," + base64.b64encode(png()).decode(), ("image/png", png())),
        ("embeded://card.json", None),
        ("embeded://missing", None),
        ("data:,坏", None),
        ("https://example.invalid/face", None),
    ],
)
def test_the_main_icon_of_an_archive(main, expected):
    raw = with_icons(other="embeded://other", main=main)
    file = charx(raw, other=b"GIF89a", face=JPEG, carded=png(card_chunk(BAKER)))
    assert card_picture(file, raw) == expected


def test_damage_never_raises():
    rng, raw = random.Random(1), with_icons(main="embeded://face")
    for file in (charx(raw, face=JPEG), png(card_chunk(raw))):
        for _ in range(500):
            damaged = bytearray(file)
            damaged[rng.randrange(len(file))] = rng.randrange(256)
            picture = card_picture(bytes(damaged), raw)
            assert picture is None or picture.media_type in ("image/png", "image/jpeg")
