"""The rules of docs/architecture.md that the types do not hold."""

import ast
import json
import re
from collections import Counter
from dataclasses import fields
from graphlib import TopologicalSorter

import pytest

from maibot_scene.assembler.blocks import AssemblyRules, Block
from maibot_scene.cli.build import build
from maibot_scene.cli.cases import load_case
from maibot_scene.preset_manager.selection import EntrySelection
from maibot_scene.scene.ports import Chat
from maibot_scene.scene.reply import SidePanel
from maibot_scene.scene.story.choices import CHOICES_JSON, PresetTuning, SceneChoices
from maibot_scene.scene.story.state import StoryState
from maibot_scene.scene.story.turns import TurnSnapshot
from maibot_scene.tavern.chance import Chance
from support import ROOT
from support.bot import give, play
from support.cardfiles import card
from support.checkout import runtime_files
from support.presets import evening_breeze

LAYERS = [
    {"plugin", "cli"},
    {"app"},
    {"hosts"},
    {"commands"},
    {"scene"},
    {"library"},
    {"preset_manager"},
    {"db"},
    {"tavern"},
    {"assembler"},
    {"settings"},
    {"errors", "log", "pasted_keys", "unicode"},
    {"messages"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
SOURCES = [name for name in runtime_files() if name.endswith(".py") and name != "__init__.py"]


def imports_of(name):
    """Each import as (whether it is ours, its top name)."""
    package = name.split("/")[:-1]
    for node in ast.walk(ast.parse((ROOT / name).read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((False, alias.name.partition(".")[0]) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            module = base + (node.module.split(".") if node.module else [])
            yield from ((bool(node.level), [*module, alias.name][0]) for alias in node.names)


def part_of(name):
    return name.split("/")[0].removesuffix(".py")


def test_a_part_imports_only_parts_below_it():
    upward = {
        (name, target)
        for name in SOURCES
        for ours, target in imports_of(name)
        if ours and target != part_of(name) and LEVEL[target] <= LEVEL[part_of(name)]
    }
    assert upward == set()


@pytest.mark.parametrize(
    ("library", "allowed"),
    [
        ("maibot_sdk", {"plugin", "hosts", "settings"}),
        ("aiosqlite", {"db"}),
        ("sqlite3", {"db"}),
        ("mcp", {"hosts"}),
        ("openai", {"hosts"}),
        ("anthropic", {"hosts"}),
        ("loguru", {"log"}),
        ("maibot_scene", set()),  # MaiBot loads the folder under another name.
    ],
)
def test_a_library_stays_in_its_part(library, allowed):
    assert {part_of(name) for name in SOURCES if (False, library) in imports_of(name)} <= allowed


TREES = {name: ast.parse((ROOT / name).read_text("utf-8")) for name in SOURCES}
ROOMS = ["actions", "turn", "pictures", "memory", "menus", "story", "agents", "reply"]


def modules_imported_by(name):
    """Our files that it imports anywhere, under `TYPE_CHECKING` and in functions too."""
    package = name.split("/")[:-1]
    for node in ast.walk(TREES[name]):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = package[: len(package) - node.level + 1] + (node.module or "").split(".")
            path = "/".join(filter(None, module))
            for alias in node.names:
                files = (f"{path}/{alias.name}.py", f"{path}.py", f"{path}/__init__.py")
                yield next(file for file in files if file in TREES)


def files_that_use(*words):
    def used(node):
        return {getattr(node, key, None) for key in ("id", "attr", "arg")}

    return {name for name in SOURCES if any(used(n) & {*words} for n in ast.walk(TREES[name]))}


def outside(names, *allowed):
    assert names
    return {name for name in names if not name.startswith(allowed)}


def public_classes():
    return [
        (name, node)
        for name, tree in TREES.items()
        for node in tree.body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    ]


def test_no_module_is_in_an_import_cycle():
    graph = {name: set(modules_imported_by(name)) for name in SOURCES}
    assert graph["app.py"]
    TopologicalSorter(graph).prepare()


def test_a_room_of_the_scene_imports_only_those_after_it():
    def room(name):
        parts = name.split("/")
        return ROOMS.index(parts[1]) if parts[0] == "scene" and len(parts) > 2 else len(ROOMS)

    scene = [name for name in SOURCES if name.startswith("scene/") and room(name) < len(ROOMS)]
    assert [(a, b) for a in scene for b in modules_imported_by(a) if room(b) < room(a)] == []


def test_only_the_entries_see_the_whole_app():
    seeing = {name for name in SOURCES if "app.py" in modules_imported_by(name)}
    assert outside(seeing, "plugin.py", "cli/") == set()


def test_only_an_opened_scene_can_be_changed():
    """The others that hold the database keep the library, an index, accounts or the mail."""
    holders = files_that_use("Database")
    others = ("library/keeping.py", "scene/actions/library.py", "scene/memory/", "scene/agents/")
    others += ("scene/turn/delivery.py", "library/indexing.py")
    assert outside(holders, "app.py", "cli/", "db/", "scene/story/opening.py", *others) == set()


async def test_a_scene_cannot_be_changed_once_it_is_closed(bot):
    async with bot.app.access.opener.open(Chat("qq:private:1")) as opened:
        pass
    with pytest.raises(RuntimeError):
        await opened.choose(lambda choices: choices)


def test_commands_and_hosts_write_nothing():
    """Every write needs a transaction, and an action gets one only by naming a right."""
    writers = files_that_use("Database", "Transaction", "transaction", "OpenScene")
    assert outside(writers, "app.py", "cli/", "db/", "library/", "scene/") == set()
    above = [TREES[name] for name in SOURCES if name.startswith(("commands/", "hosts/"))]
    statements = [ast.unparse(node) for tree in above for node in ast.walk(tree)]
    assert not [code for code in statements if re.search(r"actor\._|\.require\(.*\)\.", code)]


def test_story_text_has_one_way_in():
    def sets_text(node):
        makes_turn = isinstance(node, ast.Call) and ast.unparse(node.func) in ("Turn", "replace")
        return makes_turn and {"reply", "shown"} & {keyword.arg for keyword in node.keywords}

    setters = {name for name in SOURCES if any(map(sets_text, ast.walk(TREES[name])))}
    assert setters == {"scene/story/text.py"}
    assert files_that_use("run_scripts") == {"scene/story/text.py", "cli/build.py"}


async def test_play_and_build_give_the_same_prompt(bot, tmp_path):
    preset, mira = (
        evening_breeze(),
        card(description="有{{getvar::gold}}枚金币", first_mes="{{setvar::gold::50}}早"),
    )
    await give(bot, 晚风=preset, 阿栗=mira)
    await play(bot, "/sc use 晚风", "/sc me User", "/sc card use 阿栗", "/sc on", "你好")
    (path := tmp_path / "case.json").write_text(
        json.dumps({"preset": preset, "card": mira, "input": "你好"})
    )
    built = build(load_case(path, "scene", bot.now, Chance.first()))["messages"]
    assert built == bot.story_calls[-1].messages and "有50枚金币" in bot.prompt


def test_each_public_class_says_what_it_is_for_under_a_name_of_its_own():
    classes = public_classes()
    assert [(name, c.name) for name, c in classes if not ast.get_docstring(c)] == []
    assert [name for name, n in Counter(c.name for _, c in classes).items() if n > 1] == []


@pytest.mark.parametrize(
    ("stored", "names"),
    [
        (
            SceneChoices,
            "preset presets adult cards lorebooks lore_switches note length pov model schedule"
            " template auto_preprocess tuned by_default own_style banned_words script_switches",
        ),
        (PresetTuning, "selection layout"),
        (EntrySelection, "style switches edits move_changing keep_order"),
        (
            TurnSnapshot,
            "state variables global_variables digest story_variables overwritten timers seed cards"
            " panels rolls outside_tools model continues_id",
        ),
        (StoryState, "variables members menu assist refused"),
        (SidePanel, "title text html"),
        (
            Block,
            "id source role content name position depth order priority required group never_merge"
            " summary key_points trim time version label",
        ),
        (
            AssemblyRules,
            "context_tokens reply_tokens merge separator history_step token_scale stop_at_overflow"
            " keep_blank kept_messages post_processing user_name assistant_name filler",
        ),
    ],
)
def test_the_field_names_in_stored_json_are_format(stored, names):
    assert set(names.split()) <= {field.name for field in fields(stored)}


@pytest.mark.parametrize(
    "stored", ['{"crad": 3}', '{"presets": {"1": {"selection": {"stile": "x"}}}}']
)
def test_a_stored_field_that_is_not_known_is_never_dropped_in_silence(stored):
    with pytest.raises(ValueError, match=r"crad|stile"):
        CHOICES_JSON.validate_json(stored)
