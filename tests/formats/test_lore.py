import pytest
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.errors import UserError
from maibot_scene.tavern.chance import Chance
from maibot_scene.tavern.lore.activation import MAX_PASSES, activate
from maibot_scene.tavern.lore.book import Lorebook, LorePosition
from maibot_scene.tavern.lore.reading import MAX_ENTRIES, MAX_KEY_CHARACTERS, parse_lorebook
from maibot_scene.tavern.lore.scan import LoreScanInput
from support.cardfiles import world_info


def book(*entries):
    return parse_lorebook(world_info(*entries), "book")


def entry(content, *keys, **settings):
    return {"content": content, "key": list(keys), "constant": not keys, **settings}


def run(books, *messages, count=None, fields=None, **options):
    defaults = {
        "switches": {},
        "timers": {},
        "chance": Chance.first(),
        "budget": 10_000,
        "expand": lambda text: text.replace("{{user}}", "小林"),
        "count_tokens": len,
    }
    scan = LoreScanInput(messages, count or len(messages), fields or {}, character="阿栗")
    return activate(books if isinstance(books, list) else [books], scan, **defaults | options)


def texts(*arguments, **options):
    return [lore.text for lore in run(*arguments, **options).entries]


@pytest.mark.parametrize(
    ("key", "settings", "message", "fires"),
    [
        ("灯塔", {"matchWholeWords": True}, "我们去灯塔找catalog吧", True),
        ("cat", {"matchWholeWords": True}, "我们去灯塔找catalog吧", False),
        ("cat", {}, "catalog 找Cat吧", True),
        ("cat", {"matchWholeWords": False}, "catalog", True),
        ("灯塔", {}, "3号A灯塔B", True),
        ("cafe\u0301", {}, "去caf\xe9坐坐", True),
        ("old mill", {}, "bold miller", True),
        ("Rose", {"caseSensitive": True}, "a rose", False),
        ("Rose", {"caseSensitive": True}, "a Rose", True),
        ("{{user}}", {}, "小林来了", True),
        ("/灯(塔|笼)/", {}, "灯笼", True),
        ("/cat/", {}, "CAT", False),
        (r"/\x01小林:/", {}, "小林: 早", True),
        ("/a(/", {}, "写着 /a(/ 的纸", True),
        ("灯塔", {"disable": True}, "灯塔", False),
        ("灯塔", {"scanDepth": 0}, "灯塔", False),
        ("灯塔", {"triggers": ["swipe"]}, "灯塔", False),
        ("灯塔", {"delay": 2}, "灯塔", False),
        ("灯塔", {"probability": 0, "useProbability": True}, "灯塔", False),
        ("灯塔", {"probability": 0, "useProbability": False}, "灯塔", True),
        ("灯塔", {"characterFilter": {"tags": ["7"]}}, "灯塔", False),
        ("灯塔", {"characterFilter": {"names": ["别人"]}}, "灯塔", False),
        ("灯塔", {"characterFilter": {"names": ["别人"], "isExclude": True}}, "灯塔", True),
    ],
)
def test_what_wakes_an_entry(key, settings, message, fires):
    assert texts(book(entry("亮灯", key, **settings)), message) == ["亮灯"] * fires


@pytest.mark.parametrize(
    ("logic", "fires"), [(0, [0, 1, 1]), (1, [1, 1, 0]), (2, [1, 0, 0]), (3, [0, 0, 1])]
)
def test_secondary_keys(logic, fires):
    lore = book(entry("x", "塔", keysecondary=["雨", "/夜/"], selective=True, selectiveLogic=logic))
    assert [len(texts(lore, message)) for message in ("塔", "塔雨", "塔雨夜")] == fires


def test_each_entry_reads_only_its_own_texts():
    lore = book(
        entry("near", "塔"),
        entry("far", "塔", scanDepth=3),
        entry("card", "面包", matchCharacterDescription=True),
        entry("no card", "面包"),
    )
    assert texts(lore, "塔", "a", "b", fields={"description": "面包师"}) == ["card", "far"]


def test_recursion_and_its_switches():
    lore = book(
        entry("塔上有猫和狗", "塔", order=1),
        entry("猫爱鱼", "猫", order=2, preventRecursion=True),
        entry("never: fish", "鱼"),
        entry("never: dog", "狗", excludeRecursion=True),
        entry("later", "塔", order=3, delayUntilRecursion=True),
        entry("last", "猫", order=4, delayUntilRecursion=2),
    )
    assert texts(lore, "塔") == ["塔上有猫和狗", "猫爱鱼", "later", "last"]


def test_recursion_ends_at_its_limit():
    chain = book(*(entry(f"k{n + 1}", f"k{n}") for n in range(MAX_PASSES + 1)))
    assert len(texts(chain, "k0")) == MAX_PASSES


def test_one_entry_of_a_group_survives():
    first, second = entry("a", "塔", group="g"), entry("b", "塔", "雨", group="g")
    assert texts(book(first, second), "塔雨") == ["a"]
    assert texts(book(first, second | {"groupOverride": True}), "塔雨") == ["b"]
    assert texts(book(first | {"useGroupScoring": True}, second), "塔雨") == ["b"]
    assert texts(book(first | {"content": "猫"}, entry("b", "猫", group="g")), "塔") == ["猫"]
    named = entry("b", "塔", "{{user}}", group="g", useGroupScoring=True)
    assert texts(book(first | {"useGroupScoring": True}, named), "塔 小林") == ["a"]
    heavy = book(first | {"groupWeight": 1e308}, second | {"groupWeight": 1e308})
    assert len(texts(heavy, "塔", chance=Chance.seeded(0))) == 1
    weighted = book(first | {"groupWeight": 10}, second | {"groupWeight": 90})
    draws = [texts(weighted, "塔", chance=Chance.seeded(seed)) for seed in range(200)]
    assert 5 < draws.count(["a"]) == 200 - draws.count(["b"]) < 40


def test_the_first_entry_over_budget_ends_the_list_and_the_card_goes_first():
    of_card = parse_lorebook(world_info(entry("card", order=0)), "card", of_card=True)
    lore = book(
        entry("long" * 9, order=3), entry("x", order=2), entry("free", order=1, ignoreBudget=True)
    )
    assert texts([lore, of_card], "", budget=20) == ["card", "free"]


def turns(lore, messages):
    """Whether the entry is in at each turn. A turn adds two messages to the chat."""
    timers, seen = {}, []
    for turn, message in enumerate(messages):
        result = run(lore, message, count=2 * turn + 1, timers=timers)
        timers = result.timers
        seen.append(len(result.entries))
    return seen, timers


@pytest.mark.parametrize(
    ("settings", "messages", "expected"),
    [
        ({"sticky": 4}, "塔---", [1, 1, 0, 0]),
        ({"sticky": 4}, "塔塔--", [1, 1, 0, 0]),
        ({"cooldown": 4}, "塔塔塔塔--", [1, 0, 1, 0, 0, 0]),
        ({"sticky": 3, "cooldown": 3}, "塔-塔塔塔----", [1, 1, 0, 0, 1, 1, 0, 0, 0]),
        ({"delay": 4}, "塔塔塔", [0, 0, 1]),
    ],
)
def test_timers(settings, messages, expected):
    assert turns(book(entry("x", "塔", **settings)), messages) == (expected, {})


def test_switches_overrule_the_file():
    lore = book(entry("on"), entry("off", disable=True))
    assert texts(lore, "", switches={"book#0": False, "book#1": True}) == ["off"]


def test_decorators():
    lore = book(entry("@@depth 3\n@@activate\n甲", "无"), entry("@@dont_activate\n乙"))
    assert texts(lore, "") == ["甲"]


def test_a_regex_key_that_hangs_is_skipped_and_named():
    result = run(book(entry("x", "/(哈|哈哈)+。/"), entry("y", "/哈！/")), "。" + "哈" * 60 + "！")
    assert [lore.text for lore in result.entries] == ["y"]
    assert result.slow_keys == ["(哈|哈哈)+。"]


def test_a_turn_looks_only_at_the_entries_that_it_wakes():
    looked_at = set()

    class Watched(tuple):
        def __getitem__(self, place):
            looked_at.add(place)
            return super().__getitem__(place)

        def __iter__(self):
            return (self[place] for place in range(len(self)))

    entries = book(*(entry("x", f"k{n}", f"/r{n}(a|b)\\d?:/") for n in range(300))).entries
    lore = Lorebook("book", Watched(entries))
    run(lore, "the first turn builds the index")
    looked_at.clear()
    assert texts(lore, "k7 r299a:") == ["x", "x"]
    assert looked_at == {7, 2, 29, 299}  # `r2` and `r29` are in the text too.


WORDS = st.text("ab 塔", min_size=1, max_size=3).filter(str.strip)


@given(st.lists(WORDS, max_size=8), st.text("ab 塔"))
def test_the_index_finds_what_a_plain_search_does(keys, message):
    settings = {"matchWholeWords": False, "preventRecursion": True}
    lore = book(*(entry(key, key, **settings) for key in keys))
    assert texts(lore, message) == [key for key in reversed(keys) if key.strip() in message]


@given(st.lists(WORDS, max_size=8), st.integers(0, 12))
def test_lore_stays_within_its_budget(keys, budget):
    lore = book(*(entry(key * 2, key) for key in keys))
    assert len("\n".join(texts(lore, "a b 塔", budget=budget))) <= budget


def test_three_formats_give_the_same_entry():
    plain = {"keys": ["塔"], "content": "x", "insertion_order": "7", "enabled": True}
    extensions = {"position": "4", "depth": 2, "role": 1, "scan_depth": None, "sticky": 3}
    of_card = {"entries": [plain | {"extensions": extensions}]}
    world = world_info(entry("x", "塔", order=7, position=4, depth="2", role="1", sticky=3))
    v3 = {"spec": "lorebook_v3", "data": of_card}
    books = [parse_lorebook(raw, "book") for raw in (of_card, world, v3)]
    assert books[0] == books[1] == books[2]
    (only,) = books[0].entries
    assert (only.position, only.depth, only.role, only.order) == (
        LorePosition.AT_DEPTH,
        2,
        "user",
        7,
    )


def test_entries_with_the_same_id_are_all_kept():
    raw = {"entries": [{"id": 1, "keys": [], "content": text} for text in "abc"] + [None]}
    lore = parse_lorebook(raw, "book")
    assert [each.content for each in lore.entries] == ["a", "b", "c"]
    assert len(lore.places) == 3


@pytest.mark.parametrize(
    ("entries", "key"),
    [
        ([{}] * (MAX_ENTRIES + 1), "lore.too_many"),
        ([{"keys": ["a" * (MAX_KEY_CHARACTERS + 1)]}], "lore.keys_too_long"),
    ],
)
def test_limits(entries, key):
    with pytest.raises(UserError) as caught:
        parse_lorebook({"entries": entries}, "book")
    assert caught.value.text.key == key
