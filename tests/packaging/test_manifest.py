"""The manifest, pyproject.toml, the pins and the imports tell one story."""

import ast
import json
import os
import re
import subprocess
import sys
import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from maibot_scene.hosts.javascript.installing import REQUIREMENT
from support import ROOT
from support.checkout import runtime_files

MANIFEST = json.loads((ROOT / "_manifest.json").read_text("utf-8"))
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
DEPENDENCIES = [Requirement(line) for line in PROJECT["dependencies"]]
VALIDATE = """
import json, sys
from src.plugin_runtime.runner.manifest_validator import ManifestValidator
validator = ManifestValidator(host_version="1.3.15", log_errors=False)
validator.validate(json.load(sys.stdin))
print(json.dumps(validator.errors + validator.warnings))
"""


def pins(name, **environment):
    lines = (ROOT / name).read_text("utf-8").splitlines()
    found = [Requirement(line) for line in lines if not line.startswith("#")]
    return {
        pin.name: next(iter(pin.specifier)).version
        for pin in found
        if not pin.marker or pin.marker.evaluate(environment)
    }


def source_nodes():
    for name in runtime_files():
        if name.endswith(".py"):
            yield from ast.walk(ast.parse((ROOT / name).read_bytes()))


def complaints(manifest, folder):
    # Importing the host's code sets up its logs in an instance's folder, so it runs apart.
    command = [sys.executable, "-c", VALIDATE]
    env = os.environ | {"MAIBOT_INSTANCE_DIR": str(folder)}
    output = subprocess.check_output(
        command, input=json.dumps(manifest).encode(), cwd=folder, env=env
    )
    return json.loads(output.splitlines()[-1])


def test_the_hosts_validator_accepts_the_manifest(tmp_path):
    assert complaints(MANIFEST, tmp_path) == []
    assert complaints(MANIFEST | {"id": "no spaces"}, tmp_path)


def test_the_manifest_agrees_with_the_package():
    asked = [Requirement(d["name"] + d["version_spec"]) for d in MANIFEST["dependencies"]]
    # MaiBot takes no markers, so a package that has one would fail the rest on some machines.
    assert asked == [d for d in DEPENDENCIES if d.name != "maibot-plugin-sdk" and not d.marker]
    assert (MANIFEST["version"], MANIFEST["license"]) == (PROJECT["version"], PROJECT["license"])


@pytest.mark.parametrize("name", ["requirements.txt", "requirements-dev.txt"])
def test_the_pins_satisfy_the_package(name):
    pinned = pins(name)
    assert [d for d in DEPENDENCIES if pinned[d.name] not in d.specifier] == []


def test_the_pins_that_players_get_are_the_tested_ones_and_satisfy_maibot():
    pinned = pins("requirements.txt")
    assert pinned.items() <= pins("requirements-dev.txt").items()
    shared = [r for r in map(Requirement, metadata.requires("maibot")) if r.name in pinned]
    assert shared
    assert [r for r in shared if pinned[r.name] not in r.specifier] == []


def test_what_the_manifest_leaves_out_is_installed_at_first_use_as_pinned():
    pinned = pins("requirements.txt", sys_platform="linux")
    assert [f"{d.name}=={pinned[d.name]}" for d in DEPENDENCIES if d.marker] == [REQUIREMENT]


def test_what_is_imported_is_what_is_declared():
    modules = set()
    for node in source_nodes():
        if isinstance(node, ast.Import):
            modules |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            modules.add(node.module.partition(".")[0])
    owners = metadata.packages_distributions()
    imported = {canonicalize_name(owners[m][0]) for m in modules - sys.stdlib_module_names}
    assert imported == {d.name for d in DEPENDENCIES}


def test_the_host_calls_are_the_declared_ones():
    call = r"ctx\.(?:call_capability\(')?((?!paths|logger)\w+(?:\.\w+)+)"
    nodes = (node for node in source_nodes() if isinstance(node, ast.Attribute | ast.Call))
    used = {name for node in nodes for name in re.findall(call, ast.unparse(node))}
    used -= {"maisaka.context"}  # Only the way to a call.
    assert used == set(MANIFEST["capabilities"])


def test_every_dependency_has_a_wheel_for_windows(tmp_path):
    windows = {"sys_platform": "win32", "platform_machine": "AMD64"}
    wanted = pins("requirements.txt", python_full_version="3.12.0", **windows)
    pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:"]
    target = ["--platform=win_amd64", "--python-version=3.12", f"--dest={tmp_path}"]
    subprocess.run([*pip, *target, *map("==".join, wanted.items())], check=True)
    assert len(list(tmp_path.glob("*.whl"))) == len(wanted)
