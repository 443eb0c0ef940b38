"""The `scene` layout reads as one prompt: on made-up presets, and on each of the corpus.

For the corpus, the `tavern` layout shows what the author saw. Tuned on zh-01 to zh-10.
"""

import json
import re
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.preset_manager.compiled import compile_preset
from maibot_scene.preset_manager.inputs import HistoryLine
from maibot_scene.preset_manager.selection import EntrySelection, sequence
from maibot_scene.preset_manager.structure.directives import has_directives
from maibot_scene.preset_manager.survey import survey
from maibot_scene.tavern.cards import parse_card
from maibot_scene.tavern.lore.reading import parse_lorebook
from maibot_scene.tavern.preset import BUILT_IN
from support import needs_shared
from support.drafting import build
from support.pages import read
from support.presets import CORPUS, HISTORY, entry, evening_breeze, preset

FIELDS = {"description": "CARD_", "personality": "NATURE_", "post_history_instructions": "POST_"}
LORE = [
    {"constant": True, "content": "LORE_", "position": 0},
    {"key": ["门"], "content": "KEYED_", "position": 0},
    {"constant": True, "content": "BAR_", "position": 4, "depth": 0},
]
CAST = {
    "card": parse_card({"spec": "chara_card_v2", "data": {"name": "阿栗", **FIELDS}}),
    "lorebooks": [parse_lorebook({"entries": LORE}, "book")],
    "persona": "PERSONA_",
}
LINES = [
    HistoryLine("assistant", "OLD_"),
    HistoryLine("user", "嗯"),
    HistoryLine("assistant", "好"),
]
OWN_TAGS = re.compile(r"</?(?:character|players|world_lore|character_note)>")


def played(source, said="MOVE_门", history=LINES, **choices):
    messages = build(source, {"input": said, "history": history}, **CAST | choices)
    return [message["content"] for message in messages]


def outline(*entries, **choices):
    """The tags and capitals of the whole prompt, with `|` between messages."""
    text = re.sub(
        r"<scene>.*?</scene>", "", "|".join(played(preset(*entries), **choices)), flags=re.S
    )
    return " ".join(re.findall(r"<[^<>]+>|[A-Z_]+|\|+", OWN_TAGS.sub("", text))).replace(
        "| | |", "|"
    )


def texts(*contents):
    return [entry(f"entry {text}", text) for text in contents]


def markers(*names):
    return [entry(name, marker=True) for name in names]


def at(depth, text):
    return entry(f"{depth} {text}", text, injection_position=1, injection_depth=depth)


TOP, END = "CARD_ NATURE_ PERSONA_ LORE_", "KEYED_ BAR_ POST_"
SHAPES = {
    "the cast stands in its tags, before the guidelines": (
        [
            *texts("RULE", "<info>\nHERE"),
            *markers("worldInfoBefore", "charDescription"),
            *texts("</info>"),
        ],
        "<info> HERE LORE_ CARD_ NATURE_ </info> PERSONA_ RULE | OLD_ | "
        "<info> KEYED_ </info> BAR_ POST_ MOVE_",
    ),
    "a heading stays with its marker": (
        [*texts("RULE", "WHO:"), *markers("personaDescription")],
        f"CARD_ NATURE_ WHO PERSONA_ LORE_ RULE | OLD_ | {END} MOVE_",
    ),
    "a field in tags of its own": (
        [*markers("charDescription"), *texts("<a>"), *markers("charPersonality"), *texts("</a>")],
        f"CARD_ <a> NATURE_ </a> PERSONA_ LORE_ | OLD_ | {END} MOVE_",
    ),
    "a field that a macro prints is sent once": (
        texts("<a>{{description}}</a>"),
        f"NATURE_ PERSONA_ LORE_ <a> CARD_ </a> | OLD_ | {END} MOVE_",
    ),
    "the history's tags close before the last rules": (
        [at(0, "NEAR"), at(5, "DEEP"), *texts("<log>"), HISTORY, *texts("</log>", "LAST")],
        f"{TOP} DEEP <log> | OLD_ | </log> NEAR LAST {END} <log> MOVE_ </log>",
    ),
    "tags at depths 1 and 0 hold the input": (
        [*texts("<log>"), HISTORY, at(0, "</now>"), at(1, "</log>\n<now>")],
        f"{TOP} <log> | OLD_ | </log> {END} <now> MOVE_ </now>",
    ),
    "a skipped entry's tag for the input": (
        [HISTORY, entry("jailbreak", "SLOT <now>{{lastUserMessage}}</now>"), *texts("SEE <now>.")],
        f"{TOP} | OLD_ | SEE <now> {END} <now> MOVE_ </now>",
    ),
    "reversed tags": (
        [*texts("<log><cut>"), at(99, "</cut><cut>"), HISTORY, *texts("</cut>\n</log>")],
        f"{TOP} <log> | OLD_ | </log> {END} <log> MOVE_ </log>",
    ),
}


@pytest.mark.parametrize(("entries", "expected"), SHAPES.values(), ids=SHAPES)
def test_shapes(entries, expected):
    assert outline(*entries) == expected


def test_with_no_guidelines_the_cast_and_the_story_are_bare():
    entries = [*texts("<a>"), *markers("worldInfoBefore"), HISTORY, *texts("</a>", "LAST")]
    assert outline(*entries, include_guidelines=False) == f"{TOP} | OLD_ | {END} MOVE_"


@given(st.permutations(range(9)), st.lists(st.integers(0, 9), min_size=6, max_size=6))
def test_tags_nest_wherever_the_markers_stand(order, cuts):
    things = [
        *markers("worldInfoBefore", "charDescription", "personaDescription"),
        *(HISTORY, entry("main", "MAIN"), entry("nsfw", "SLOT"), *texts("A", "B:"), at(1, "C")),
    ]
    entries = [things[n] for n in order]
    tags = ["<a>", "<b>", "</b>", "<c>", "</c>", "</a>"]
    for cut, tag in reversed(list(zip(sorted(cuts), tags, strict=True))):
        entries[cut:cut] = texts(tag)
    words, opened = outline(*entries).split(), []
    for word in words:
        if word.startswith("</"):
            assert opened.pop() == word.replace("/", "")
        elif word.startswith("<"):
            opened.append(word)
    assert not opened
    assert all(words.count(word) == 1 for word in f"MAIN A B C {TOP} OLD_ {END} MOVE_".split())


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("多写对白。人称见`<pov>`。少用比喻。", "多写对白。少用比喻。"),
        ("Steps:\n1. Check <pov> first.\n2. Write.", "Steps:\n2. Write."),
        ("Follow <pov> and <tone> closely.", "Follow  and <tone> closely."),
        ("Plan in <thinking> first.", "Plan in <thinking> first."),
    ],
)
def test_no_rule_names_a_skipped_section(rule, expected):
    slot = entry("jailbreak", "<pov>\nSLOT\n</pov>\n<thinking>\nSLOT\n</thinking>")
    assert played(preset(*texts(rule), slot))[0].endswith(f"\n\n{expected}")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ('A\n<regex order=2>"/<b>/gs":""</regex>\nB', "A\nB"),
        ("<|no-trans|>A <|join|> B<|space|>C\n\n<|curtail|>\n\nD", "AB C\nD"),
        ("<@2>A</@2>", "A"),
        ("\x08Human: A", "A"),
        ("<regex>A is a pattern</regex> <b>|c|</b>", "<regex>A is a pattern</regex> <b>|c|</b>"),
    ],
)
def test_directives_are_found_and_not_sent(written, expected):
    assert has_directives([written]) == (written != expected)
    assert played(preset(*texts(written)))[0].endswith(f"\n\n{expected}")


def test_a_script_leaves_no_reversed_tags_around_the_history():
    script = {
        "findRegex": "/([\\s\\S]+)/",
        "replaceString": "</cut>$1<|sep|><cut>",
        "placement": [1, 2],
    }
    raw = preset(HISTORY, extensions={"regex_scripts": [script | {"promptOnly": True}]})
    assert "</cut>OLD_" in "".join(played(raw, layout="tavern"))
    assert not re.search("cut|sep", "".join(played(raw)))


@cache
def from_corpus(path):
    compiled = compile_preset(json.loads(path.read_bytes()), path.stem)
    return compiled, *("\n".join(played(compiled, layout=name)) for name in ("scene", "tavern"))


def each_preset(test):
    return needs_shared(pytest.mark.parametrize("path", CORPUS, ids=lambda path: path.stem)(test))


def enclosing(text, word):
    """The tags that start or end a line, and that open before the word and close after it."""
    names, opened = set(), {}
    for tag in re.finditer(r"^[ \t]*<(/?)([^<>\n]+)>|<(/?)([^<>\n]+)>[ \t]*$", text, flags=re.M):
        name = tag[2] or tag[4]
        if not (tag[1] or tag[3]):
            opened[name] = tag.end()
        elif name in opened and word in text[opened.pop(name) : tag.start()]:
            names.add(name)
    return names


@each_preset
def test_each_tag_holds_what_its_author_put_there(path):
    _, scene, tavern = from_corpus(path)
    for word in ("CARD_", "NATURE_", "PERSONA_", "LORE_", "KEYED_", "OLD_", "MOVE_"):
        meant = {n for n in enclosing(tavern, word) if f"</{n}><{n}>" not in tavern}
        assert meant - enclosing(scene, word) == set(), word


@each_preset
def test_no_rule_names_a_tag_that_is_gone(path):
    _, scene, tavern = from_corpus(path)
    sections = set(re.findall(r"^[ \t]*</([^<>\n]+)>[ \t]*$", tavern, flags=re.M))
    gone = {name for name in sections if f"<{name}>" in scene and f"</{name}>" not in scene}
    assert gone - {"think", "thinking", "content"} == set()  # The model writes these.


@each_preset
def test_no_directive_is_sent(path):
    assert re.findall(r"</?regex|<\|.*?\|>|</?@\d|\x08|</(\w+)><\1>", from_corpus(path)[1]) == []


@each_preset
def test_the_last_rules_come_after_the_history(path):
    compiled, scene, tavern = from_corpus(path)
    styled = {*compiled.style_frames, *(style.identifier for style in compiled.styles)}
    end = tavern.partition("OLD_")[2]
    for rule in sequence(compiled, EntrySelection()):
        if rule.identifier in BUILT_IN | styled or rule.role == "assistant":
            continue
        words = max(re.findall(r"\w[\w ，。、]{9,}", rule.content), key=len, default=None)
        is_deep = rule.injected and rule.depth > 4
        if words and not is_deep and words in end and tavern.count(words) == 1:
            assert scene.find(words) > scene.index("OLD_"), rule.name
    assert scene.index("OLD_") < scene.index("BAR_") < scene.index("POST_") < scene.rindex("MOVE_")


@each_preset
def test_the_system_message_is_the_same_on_the_next_turn(path):
    compiled = from_corpus(path)[0]
    selection = EntrySelection(
        move_changing=bool(survey(compiled, EntrySelection(), "scene").changing)
    )
    later = [*LINES, HistoryLine("user", "MOVE_门"), HistoryLine("assistant", "请进")]
    first = played(compiled, selection=selection)[0]
    assert played(compiled, "坐下", later, selection=selection)[0] == first


async def test_an_entry_that_is_not_sent_is_marked_wherever_it_is_listed(bot):
    bot.put_import("晚风.json", json.dumps(evening_breeze()).encode())
    for line in ("/sc import 晚风.json", "/sc use 1", "/sc on"):
        await bot.say(line)

    async def marked():
        rows = (await read(bot, "entries", scene=1, preset=1, kind="switch"))["rows"]
        listed = (await bot.say("/sc preset entries")).splitlines()
        return (
            [row["name"] for row in rows if "不发送" in str(row["notes"])],
            ["结尾" in line for line in listed if "不发送" in line],
            "不发送" in await bot.say("/sc preset show 结尾"),
        )

    assert await marked() == (["结尾"], [True], True)
    await bot.say("/sc preset layout tavern")
    assert await marked() == ([], [], False)
