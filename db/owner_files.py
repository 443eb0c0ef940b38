"""What the owner made outside the database, as a backup holds it: files, and settings less keys."""

import json
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import BaseModel

from ..settings import Settings, read_settings

SETTINGS = "settings.json"  # Their name among a backup's files.
FOLDERS = ("templates", "contracts", "extensions")
TEXT_SUFFIXES = (".txt", ".md")  # What a contract can name, anywhere in the data folder.
MAX_TEXT_BYTES = 2**20
KEYS = "keys"  # The folder of the endpoints' keys.
NOT_BACKED_UP = ("backups", "exports", "playing.txt", KEYS)


def gather(data_dir: Path, settings: Settings | None) -> dict[str, bytes]:
    files = {}
    for top in data_dir.iterdir():
        if top.name.lower() in NOT_BACKED_UP:
            continue
        for path in top.rglob("*") if top.is_dir() else [top]:
            name = path.relative_to(data_dir).as_posix()
            if not (is_owners(name) and path.is_file()):
                continue
            if top.name in FOLDERS or path.stat().st_size <= MAX_TEXT_BYTES:
                files[name] = path.read_bytes()
    if settings:
        files[SETTINGS] = json.dumps(without_keys(settings), ensure_ascii=False).encode()
    return files


def is_owners(name: str) -> bool:
    """Also keeps a backup from writing anywhere else."""
    path = PureWindowsPath(name)  # It reads both kinds of slash.
    if path.anchor or not path.parts or {"..", "__pycache__"} & {*path.parts}:
        return False
    return path.parts[0] in FOLDERS or path.suffix.lower() in TEXT_SUFFIXES


def put(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.new")
        draft.write_bytes(data)
        draft.replace(path)


def put_settings(config: Path, saved: bytes) -> None:
    """Change only the values that differ. Comments stay, and so do the keys that are in place."""
    import tomlkit  # Only a restore needs it.

    present = read_settings(config)[0] if config.exists() else Settings()
    wanted = Settings.model_validate_json(saved)
    wanted.plugin.config_version = present.plugin.config_version
    _keep_keys(present, wanted)
    document: Any = tomlkit.parse(config.read_text("utf-8-sig") if config.exists() else "")
    before = present.model_dump()
    for section, values in wanted.model_dump().items():
        for key, value in values.items():
            if value != before[section][key]:
                document.setdefault(section, {})
                document[section][key] = value
    if wanted.model_dump() != before:
        config.write_text(tomlkit.dumps(document), "utf-8")  # In place: its permissions stay.


def without_keys(value: object) -> object:
    """A field that is hidden from `repr` is secret. A default is left out, to follow updates."""
    if isinstance(value, list):
        return [without_keys(item) for item in value]
    if not isinstance(value, BaseModel):
        return value
    return {
        name: without_keys(getattr(value, name))
        for name, field in type(value).model_fields.items()
        if field.repr and getattr(value, name) != field.get_default(call_default_factory=True)
    }


def _keep_keys(present: BaseModel, wanted: BaseModel) -> None:
    for name, field in type(present).model_fields.items():
        old, new = getattr(present, name), getattr(wanted, name)
        if not field.repr:
            setattr(wanted, name, old)
        elif isinstance(old, BaseModel):
            _keep_keys(old, new)
        elif isinstance(old, list):
            unmatched = list(new)
            for item in filter(_has_keys, old):
                if twin := next((each for each in unmatched if _name(each) == _name(item)), None):
                    unmatched.remove(twin)
                    _keep_keys(item, twin)
                else:
                    new.append(item)


def _has_keys(item: object) -> bool:
    fields = type(item).model_fields if isinstance(item, BaseModel) else {}
    return any(getattr(item, name) for name, field in fields.items() if not field.repr)


def _name(item: BaseModel) -> object:
    """An item of a list is known by its first field."""
    return next(iter(item))[1]
