import json
import zipfile
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.errors import UserError
from maibot_scene.tavern.card_files import MAX_CHUNKS, MAX_UNPACKED_BYTES, card_json
from maibot_scene.tavern.cards import (
    MAX_ALTERNATE_GREETINGS,
    CharacterCard,
    DepthPrompt,
    parse_card,
)
from maibot_scene.tavern.files import MAX_FILE_BYTES, MAX_NESTING
from support import SHARED, needs_shared
from support.cardfiles import archive, as_json, card, card_chunk, chunk, png

BAKER = card(first_mes="面包刚出炉！")


def read(data):
    return parse_card(card_json(data))


def refusal(data):
    with pytest.raises(UserError) as caught:
        read(data)
    return caught.value.text.key


@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize("kind", ["tEXt", "zTXt", "iTXt", "iTXt packed"])
def test_any_text_chunk_anywhere_holds_a_card_and_v3_wins(kind, place):
    chunks = card_chunk(card("旧阿栗"), keyword=b"chara") + card_chunk(BAKER, kind)
    assert read(png(**{place: chunks})) == CharacterCard(name="阿栗", first_mes="面包刚出炉！")


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(b"\xef\xbb\xbf" + as_json(BAKER), id="bom"),
        pytest.param(json.dumps(BAKER, ensure_ascii=False).encode("utf-16"), id="utf-16"),
        pytest.param(as_json(BAKER["data"]), id="v1"),
        pytest.param(as_json({"name": "旧阿栗", **BAKER}), id="data-wins"),
        pytest.param(as_json({"char_name": "阿栗", "char_greeting": "面包刚出炉！"}), id="oldest"),
        pytest.param(png(card_chunk(BAKER, keyword=b"Chara")), id="v2-png"),
        pytest.param(png(card_chunk(BAKER))[:-20], id="pixels-cut-short"),
        pytest.param(archive(as_json(BAKER)), id="charx"),
        pytest.param(b"\xff\xd8\xff\xe0\xff\xd9" + archive(as_json(BAKER)), id="charx-in-jpeg"),
    ],
)
def test_every_form_gives_the_same_card(data):
    assert read(data) == CharacterCard(name="阿栗", first_mes="面包刚出炉！")


@pytest.mark.parametrize(
    ("data", "key"),
    [
        (png(), "files.plain_picture"),
        (b"\xff\xd8\xff\xe0 a photo", "files.plain_picture"),
        (png(card_chunk(BAKER))[:60], "cards.damaged_picture"),
        (png(chunk(b"zTXt", b"chara\0\0not zlib")), "cards.damaged_picture"),
        (png(chunk(b"iTXt", b"chara\0")), "cards.damaged_picture"),
        (png(chunk(b"tEXt", b"chara\0eyJuYW1l")), "cards.damaged_card"),
        (png(chunk(b"tEXt", b"") * MAX_CHUNKS, card_chunk(BAKER)), "cards.damaged_picture"),
        (archive(as_json(BAKER))[:-30], "cards.damaged_archive"),
        (archive(as_json(BAKER), method=zipfile.ZIP_BZIP2), "cards.damaged_archive"),
        (archive(b"{}", name="notes.json"), "cards.no_card_in_archive"),
        (b"[1]", "cards.not_a_card"),
        (
            as_json(card(alternate_greetings=["早"] * (MAX_ALTERNATE_GREETINGS + 1))),
            "cards.too_many_greetings",
        ),
        (b" ", "files.empty"),
        (json.dumps(BAKER, ensure_ascii=False).encode("gbk"), "files.encoding"),
        (b"[" * (MAX_NESTING + 1) + b"]" * (MAX_NESTING + 1), "files.too_deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, key):
    assert refusal(data) == key


def test_size_limits():
    padded = as_json(BAKER).ljust(MAX_UNPACKED_BYTES)
    assert read(archive(padded)).name == "阿栗"
    assert refusal(archive(padded + b" ")) == "cards.unpacks_too_big"
    bomb = chunk(b"zTXt", b"ccv3\0\0" + zlib.compress(padded + b" ", 1))
    assert refusal(png(bomb)) == "cards.unpacks_too_big"
    assert refusal(png(card_chunk(BAKER)).ljust(MAX_FILE_BYTES + 1)) == "files.too_big"


def test_odd_optional_fields_take_their_defaults():
    odd = card(
        description=" 小镇的\r\n面包师 ",
        personality=None,
        character_book=None,
        alternate_greetings=[None, "", "早。"],
        character_version=2.0,
        extensions={"depth_prompt": {"prompt": "", "depth": ""}, "regex_scripts": None},
    )
    assert parse_card(odd) == CharacterCard(
        name="阿栗", description="小镇的\n面包师", alternate_greetings=("早。",), version="2"
    )


def test_numbers_may_be_text():
    raw = card(extensions={"depth_prompt": {"prompt": "下雨", "depth": "2", "role": "user"}})
    assert parse_card(raw).depth_prompt == DepthPrompt("下雨", 2, "user")


def test_half_an_emoji_is_dropped():
    assert read(b'{"name": "a\\ud83d", "description": "\\ud83d\\ude00"}') == CharacterCard(
        "a", description="😀"
    )


def test_blank_greetings_are_not_offered():
    assert CharacterCard(first_mes=" ", alternate_greetings=("早。", "\n")).greetings == ("早。",)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["entries", "keys", "key", "id", "depth_prompt", "role", "extensions"]),
            inner,
        )
    ),
)


@given(st.dictionaries(st.sampled_from(["first_mes", "character_book", "extensions"]), JSON))
def test_no_other_field_can_spoil_a_card(fields):
    parsed = parse_card(card(description="面包师", **fields))
    assert (parsed.name, parsed.description) == ("阿栗", "面包师")


@given(st.sampled_from([png(card_chunk(BAKER, "zTXt")), archive(as_json(BAKER))]), st.data())
def test_a_damaged_byte_gives_the_right_card_or_a_refusal(packed, data):
    damaged = bytearray(packed)
    damaged[data.draw(st.integers(0, len(packed) - 1))] = data.draw(st.integers(0, 255))
    try:
        assert card_json(bytes(damaged)) == BAKER
    except UserError as error:
        assert error.text.key.startswith(("cards.", "files."))


@needs_shared
def test_the_corpus():
    cards = [read(path.read_bytes()) for path in sorted((SHARED / "corpus/cards").iterdir())]
    assert [bool(each.book) for each in cards] == [False, False, True, False, True, True]
    assert [bool(each.scripts) for each in cards] == [False, False, True, False, False, False]
    assert all(each.name for each in cards)
