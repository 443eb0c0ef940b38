"""Imports point one way."""

import ast

import pytest

from support import ROOT
from support.checkout import runtime_files

LAYERS = [
    {"plugin", "cli"},
    {"app"},
    {"hosts"},
    {"commands"},
    {"scene"},
    {"library"},
    {"preset_manager"},
    {"db"},
    {"tavern", "assembler"},
    {"settings"},
    {"errors", "log", "unicode"},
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
        ("loguru", {"log"}),
        ("maibot_scene", set()),  # MaiBot loads the folder under another name.
    ],
)
def test_a_library_stays_in_its_part(library, allowed):
    assert {part_of(name) for name in SOURCES if (False, library) in imports_of(name)} <= allowed
