"""`maibot-scene install`: copy the plugin into a MaiBot, or update the copy that is there."""

import argparse
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..messages import Text
from .shipped import SHIPPED

SOURCE = Path(__file__).resolve().parents[1]
FOLDER = "maibot-scene"
MANIFEST = "_manifest.json"
RECORD = ".installed.json"  # What we wrote, by hash: it tells our files from the owner's.
ROOT_FILES = ("*.py", MANIFEST, "config.toml", "webui.json", "LICENSE")
MAIBOT_SIGNS = ("config/bot_config.toml", "src/plugin_runtime")
OWNER_MAY_EDIT = ("config.toml", "presets/")


def run(args: argparse.Namespace) -> None:
    target = _plugin_folder(args.maibot.expanduser().resolve())
    if kept := _copy_to(target):
        print(Text("install.kept", files=kept).render(args.language))
    print(Text("install.done", folder=target).render(args.language))


def installed_copy(maibot: Path) -> Path | None:
    ours = _read(SOURCE / MANIFEST)["id"]
    copies = (m.parent for m in maibot.glob(f"plugins/*/{MANIFEST}") if _read(m).get("id") == ours)
    return next(copies, None)


def _plugin_folder(maibot: Path) -> Path:
    if not any((maibot / sign).exists() for sign in MAIBOT_SIGNS):
        raise UserError("install.not_maibot", folder=maibot)
    target = installed_copy(maibot)  # A second copy under another name would clash with the first.
    if target is None:
        target = maibot / "plugins" / FOLDER
        if any(target.glob("*")) and not (target / RECORD).exists():
            raise UserError("install.taken", folder=target)
    elif (target / ".git").exists():
        raise UserError("install.cloned", folder=target)
    return target


def _copy_to(target: Path) -> list[str]:
    """Bring `target` up to date, and return the files that were left as the owner edited them."""
    wanted = {path.relative_to(SOURCE).as_posix(): path.read_bytes() for path in _plugin_files()}
    record = _read(target / RECORD)
    _write(target / RECORD, json.dumps(record).encode())  # Marks even a half-made copy as ours.
    present = {path.relative_to(target).as_posix() for path in target.rglob("*") if path.is_file()}
    hashes = {name: _hash(content) for name, content in wanted.items()}
    kept = []
    ours = record.keys() | {mark.partition(" ")[2] for mark in SHIPPED}
    # The manifest comes last: MaiBot takes a folder with one for a whole plugin.
    for name in sorted(wanted.keys() | (ours & present), key=lambda n: (n == MANIFEST, n)):
        found = (target / name).read_bytes() if name in present else None
        if found == wanted.get(name):
            continue
        if found is not None and _is_edited(name, found, record):
            if name != "config.toml":  # No release has anything new to put in it.
                kept.append(name)
        elif name in wanted:
            _write(target / name, wanted[name])
        else:
            _remove(target / name, target)
    _write(target / RECORD, json.dumps(hashes, indent=0).encode())
    return kept


def _is_edited(name: str, content: bytes, record: dict[str, Any]) -> bool:
    is_ours = _hash(content) == record.get(name) or mark_of(name, content) in SHIPPED
    return name.startswith(OWNER_MAY_EDIT) and not is_ours


def mark_of(name: str, content: bytes) -> str:
    """Names one version of a bundled file, whichever line ends git gave it."""
    digest = _hash(content.replace(b"\r\n", b"\n"))
    return f"{digest[:16]} {name}"


def _plugin_files() -> Iterator[Path]:
    for pattern in ROOT_FILES:
        yield from SOURCE.glob(pattern)
    packages = {init.parent.name for init in SOURCE.glob("*/__init__.py")} - {"tests", "benchmarks"}
    for folder in packages | {"presets"}:
        for path in (SOURCE / folder).rglob("[!.]*"):
            if path.is_file() and path.parent.name != "__pycache__":
                yield path


def _read(path: Path) -> dict[str, Any]:
    """A JSON object, or an empty one: another plugin's broken manifest is not our fault to name."""
    try:
        value = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    draft.write_bytes(content)
    draft.replace(path)


def _remove(path: Path, target: Path) -> None:
    path.unlink()
    for folder in path.parents:
        if folder == target or any(folder.iterdir()):
            break
        folder.rmdir()


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
