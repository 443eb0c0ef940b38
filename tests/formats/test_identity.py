"""A file is replaced only by its own new version."""

import asyncio
import copy
import json
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from itertools import permutations
from random import Random

import pytest

from maibot_scene.db import library
from maibot_scene.db.database import Database
from maibot_scene.library import keeping
from maibot_scene.library.fingerprints import Fingerprint, fingerprint, likeness
from maibot_scene.library.importing import recognise
from maibot_scene.library.keeping import keep_file
from maibot_scene.library.library import Library, bundled_preset
from maibot_scene.library.lineage import predecessor
from maibot_scene.library.template_files import TemplateFiles
from support import ROOT, SHARED, needs_shared
from support.cardfiles import as_json, card, world_info

BAKER = "Alice bakes bread in a small town by the sea, and gets up before the gulls."
PILOT = "Alice flies the mail plane over the mountains, whatever the weather."
HELLO = "Hello there, traveller! Come in, sit down by the fire and tell me where you have been."


@pytest.fixture
async def db(tmp_path):
    async with Database(tmp_path) as db:
        yield db


async def keep(db, raw, file="file.json", at=1.0, importer="10001"):
    return await keep_file(db, recognise(file, as_json(raw)), importer, at)


async def earlier_presets(db, item):
    found = await predecessor(db, item, 0)
    return [(found.share, found.item)] if found else []


async def remove(db, item):
    async with db.transaction() as tx:
        await library.remove(tx, item.id)


def alice(description, **fields):
    return card("Alice", description=description, **fields)


def book(*texts):
    return world_info(*({"key": ["灯塔"], "content": text} for text in texts))


def preset(*texts, prefix="id"):
    return {"prompts": [{"identifier": f"{prefix}{n}", "content": t} for n, t in enumerate(texts)]}


def script(name, find, replace=""):
    return [{"scriptName": name, "findRegex": find, "replaceString": replace}]


VERSIONS = {
    "the-same": (alice(BAKER), alice(BAKER)),
    "no-text": (alice(""), alice("", tags=["new"])),
    "edited": (alice(BAKER), alice(BAKER.replace("small", "busy").replace("gulls", "sun"))),
    "more-greetings": (alice(BAKER), alice(BAKER, alternate_greetings=[HELLO, PILOT])),
    "text-moved-to-lore": (
        alice(BAKER),
        alice("", character_book={"entries": [{"content": BAKER}]}),
    ),
    "now-signed": (alice(BAKER), alice(BAKER, creator="Lin")),
    "rewritten-by-its-creator": (
        alice(BAKER, first_mes=HELLO, creator="Lin"),
        alice(PILOT, first_mes=HELLO, creator="LIN"),
    ),
    "name-in-other-width": (alice(BAKER), card("ＡＬＩＣＥ", description=BAKER)),
    "tiny-card": (card(description="小镇的面包师"), card(description="小镇上最好的面包师")),
    "tiny-book": (book("灯塔八点亮灯。"), book("灯塔九点亮灯。")),
    "more-entries": (book("灯塔八点亮灯。"), book("灯塔八点亮灯。", BAKER, PILOT, HELLO * 9)),
    "tiny-regex": (script("猫", "/小猫/g", "橘猫"), script("猫", "/小猫/g", "花猫")),
    "changed-entry": (preset(BAKER, HELLO), preset(BAKER, PILOT)),
}
STRANGERS = {
    "other-text": (alice(BAKER), alice(PILOT)),
    "other-creator": (alice(BAKER, creator="Lin"), alice(BAKER, creator="Mo")),
    "one-creator-two-characters": (alice(BAKER, creator="Lin"), alice(PILOT, creator="Lin")),
    "only-the-name-agrees": (alice("Alice is a baker."), alice("Alice is a knight.")),
    "one-greeting": (alice("A baker.", first_mes=HELLO), alice("A pilot.", first_mes=HELLO)),
    "book": (book("灯塔八点亮灯。"), book("灯塔里住着一只猫。")),
    "regex": (script("猫", "/小猫/g", "橘猫"), script("雨", "/下雨/g", "放晴")),
    "preset": (preset(BAKER, "Write briefly."), preset(PILOT, HELLO)),
}


@pytest.mark.parametrize("case", VERSIONS)
async def test_a_new_version_replaces_its_item(db, case):
    first, second = [await keep(db, raw) for raw in VERSIONS[case]]
    assert (second.previous, second.namesake, second.is_restored) == (first.item, None, False)
    assert await Library(db).items(first.item.kind) == [second.item]
    assert await Library(db).raw(second.item) == VERSIONS[case][1]


@pytest.mark.parametrize("case", STRANGERS)
async def test_another_file_of_that_name_is_kept_beside_it(db, case):
    first, second = [await keep(db, raw) for raw in STRANGERS[case]]
    assert (second.previous, second.namesake) == (None, first.item)
    assert await Library(db).items(first.item.kind) == [first.item, second.item]


async def test_namesakes_get_the_creator_else_the_file_else_a_number(db):
    files = [
        (alice(BAKER, creator="Lin"), "Alice.json"),
        (alice(PILOT, creator="Mo"), "Alice.json"),
        (alice(HELLO, creator="Lin"), "inn.json"),
        (card("ALICE", description="A cat."), "alice.json"),
    ]
    names = [(await keep(db, *file)).item.name for file in files]
    assert names == ["Alice", "Alice (Mo)", "Alice (inn)", "ALICE (2)"]


async def test_names_that_differ_only_at_a_far_end_are_two(db):
    names = ["长" * 60 + end for end in ("V1", "V2", "V2", "V1")]
    items = [(await keep(db, preset(BAKER), name)).item for name in names]
    assert [item.id for item in items] == [1, 2, 2, 1]
    assert items[1].name.endswith("(V2)") and len(items[1].name) == 60


async def test_a_file_finds_its_item_under_a_changed_name(db):
    first = await keep(db, alice(BAKER), "Alice1.json")
    second = await keep(db, alice(PILOT), "Alice2.json")
    assert (await keep(db, alice(BAKER + " She hums."), "Alice1.json")).previous == first.item
    await remove(db, first.item)
    again = await keep(db, alice(PILOT + " She sings."), "download.json")
    assert (again.previous, again.item.name) == (second.item, "Alice (Alice2)")


async def test_imports_at_once_do_not_lose_or_double_a_file(db):
    await asyncio.gather(*(keep(db, alice(text)) for text in (BAKER, PILOT) * 3))
    assert len(await Library(db).items("card")) == 2


async def test_earlier_versions_and_the_first_importer_are_kept(db):
    first = await keep(db, alice(BAKER), at=1)
    for at in (2, 3):
        await keep(db, alice(BAKER + " She hums."), at=at, importer="other")
    history = await db.rows("SELECT * FROM item_history")
    assert list(map(tuple, history)) == [(first.item.id, first.item.version, 1)]
    assert await db.column("SELECT importer FROM item") == ["10001"]


async def test_a_deleted_card_comes_back_with_its_id_though_its_text_is_gone(db):
    first = (await keep(db, alice(BAKER))).item
    await remove(db, first)
    async with db.transaction() as tx:
        await tx.execute("DELETE FROM version")
    assert await library.in_use(db, [first.id]) == {}
    other = await keep(db, alice(PILOT))
    assert other.item.id != first.id and not other.is_restored and other.item.name == "Alice"
    back = await keep(db, alice(BAKER + " She hums."))
    assert back.item.id == first.id and back.is_restored
    assert (back.previous, back.namesake) == (None, other.item)


async def test_a_deleted_book_gets_a_new_id(db):
    first = (await keep(db, book(BAKER))).item
    await remove(db, first)
    assert (await keep(db, book(BAKER))).item.id != first.id


async def test_a_preset_under_another_name_is_offered_as_an_update(db):
    old = (await keep(db, preset(BAKER, PILOT, HELLO), "V3.1.json")).item
    await keep(db, preset(BAKER, PILOT, prefix="other"), "other.json")
    new = (await keep(db, preset(BAKER, PILOT, HELLO, "More."), "V3.2.json")).item
    assert await earlier_presets(db, new) == [(0.75, old)]
    assert await earlier_presets(db, old) == await earlier_presets(db, bundled_preset("zh")) == []


async def test_all_that_a_turn_uses_stays_parsed(db):
    shelf, main = Library(db), (await keep(db, preset(BAKER))).item
    books = [(await keep(db, book(BAKER), f"{n}.json")).item for n in range(100)]
    sets = [(await keep(db, script("a", "b"), f"{n}.json")).item for n in range(100)]

    async def turn():
        parsing = [shelf.preset(main), *map(shelf.lorebook, books), *map(shelf.scripts, sets)]
        return [await each for each in parsing]

    assert all(a is b for a, b in zip(await turn(), await turn(), strict=True))


@pytest.mark.parametrize("change", ["", "DELETE FROM item", "UPDATE item SET name = 'f' || id"])
async def test_a_card_of_format_4_is_known_again(tmp_path, change):
    shutil.copy(ROOT / "tests" / "fixtures" / "format-4.db", tmp_path / "scene.db")
    with closing(sqlite3.connect(tmp_path / "scene.db")) as old, old:
        cards = "SELECT id, body FROM item JOIN version ON hash = version WHERE kind = 'card'"
        card_id, body = old.execute(cards).fetchone()
        old.execute(change)
    async with Database(tmp_path) as db:
        kept = await keep(db, {**json.loads(body), "tags": ["new"]})
    assert (kept.item.id, kept.is_restored) == (card_id, change.startswith("DELETE"))


async def test_a_missing_fingerprint_is_made_once(db, monkeypatch):
    old, new = [(await keep(db, preset(BAKER, PILOT), name)).item for name in ("V1", "V2")]
    async with db.transaction() as tx:
        await tx.execute("UPDATE item_identity SET fingerprint = NULL")
    assert await earlier_presets(db, new) == [(1, old)]
    monkeypatch.delattr(keeping, "fingerprint")
    assert await earlier_presets(db, new) == [(1, old)]


def test_a_template_replaces_only_its_own_version(tmp_path):
    templates = TemplateFiles(tmp_path)

    def put(text, name="Helper"):
        raw = {"name": name, "system_prompt": text, "user_prompt": "{{userInput}} <output>"}
        return templates.put(raw, "file").name["en"]

    names = [
        put(BAKER),
        put(PILOT),
        put(PILOT + "Fly!"),
        put(BAKER + "Bake!"),
        put(HELLO, "helper"),
    ]
    assert names == ["Helper", "Helper (file)", "Helper (file)", "Helper", "helper (2)"]
    kept = {each.name["en"]: each.system["en"] for each in templates.all()[0].values()}
    assert len(kept) == 6
    assert (kept["Helper"], kept["Helper (file)"]) == (BAKER + "Bake!", PILOT + "Fly!")


def real_files(half):
    folders = [*(SHARED / "corpus").glob("*/"), SHARED / "scripted" / "cards"]
    paths = sorted(path for folder in folders for path in folder.iterdir())
    paths = [path for path in paths if path.name not in ("expected.json", "sources.tsv")]
    return [recognise(path.name, path.read_bytes()) for path in paths[half]]


def judged(old, new):
    return likeness(Fingerprint.model_validate_json(old.as_stored()), new)


def signed(raw, creator):
    raw = copy.deepcopy(raw)
    raw.get("data", raw)["creator"] = creator
    return raw


def revised(raw, rng):
    """Rewrite up to 30% of the clauses, drop up to 15% of the entries, and add up to as many."""
    edits, drops, adds = rng.uniform(0.02, 0.3), rng.uniform(0, 0.15), rng.random()

    def rewritten(text, rate):
        def clause(found):
            fresh = rng.random() < rate
            return "".join(rng.sample(found[0], len(found[0]))) if fresh else found[0]

        return re.sub(r"[^\n,.，。]+", clause, text)

    def walk(value, key, rate):
        if key in ("entries", "prompts", "alternate_greetings") and value:
            members = list(value.values()) if isinstance(value, dict) else value
            kept = [walk(m, "content", rate) for m in members if rng.random() >= drops]
            kept += [walk(m, "content", 1) for m in members if rng.random() < adds]
            for number, member in enumerate(kept):
                if isinstance(member, dict) and key == "entries":
                    member["uid"] = member["id"] = number
                elif isinstance(member, dict):
                    member["identifier"] = f"new-{number}"
            return dict(enumerate(kept)) if isinstance(value, dict) else kept
        if isinstance(value, dict):
            return {k: walk(v, k, rate) for k, v in value.items()}
        texts = ("content", "description", "personality", "scenario", "first_mes", "mes_example")
        return rewritten(value, rate) if key in texts and isinstance(value, str) else value

    return json.loads(json.dumps(walk(raw, "", edits)))


HALVES = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2), "all": slice(None)}


@needs_shared
@pytest.mark.parametrize("half", HALVES)
@pytest.mark.parametrize("creator", ["", "one creator"])
def test_real_files_under_one_name_are_kept_apart(half, creator):
    files = [(f, fingerprint(f.kind, signed(f.raw, creator))) for f in real_files(HALVES[half])]
    pairs = [(a, b) for a, b in permutations(files, 2) if a[0].kind == b[0].kind]
    merged = [(a.source, b.source) for (a, old), (b, new) in pairs if judged(old, new)]
    print(f"{half}: {len(merged)} of {len(pairs)} pairs merged")
    assert merged == []


@needs_shared
@pytest.mark.parametrize("half", ["tuning", "held-out"])
def test_revisions_of_real_files_are_new_versions(half):
    missed, tried = Counter(), 0
    for found in real_files(HALVES[half]):
        raw = signed(found.raw, "")  # The harder case.
        old = fingerprint(found.kind, raw)
        for seed in range(5):
            new = fingerprint(found.kind, revised(raw, Random(f"{found.source}{seed}")))
            missed[found.source] += not judged(old, new)
            tried += 1
    print(f"{half}: {missed.total()} of {tried} revisions missed", +missed)
    assert missed.total() <= 0.02 * tried
