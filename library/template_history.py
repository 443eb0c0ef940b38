"""Write an owner's file so that the write can be taken back."""

from itertools import pairwise
from pathlib import Path

KEPT = 20  # Earlier versions of each file: `.bak` is the latest, then `.bak2` and so on.


def write(path: Path, data: bytes | None, *, fallback: bytes | None = None) -> None:
    """None removes the file. `fallback` is what holds while there is none."""
    path.parent.mkdir(exist_ok=True)
    if (before := path.read_bytes() if path.exists() else fallback) == (data or fallback):
        before = None  # Nothing changes, so there is nothing to take back.
    if before is not None:
        for older, newer in pairwise(reversed(_backups(path))):
            if newer.exists():
                newer.replace(older)
        _backups(path)[0].write_bytes(before)
    _put(path, data)


def take_back(path: Path, *, fallback: bytes | None = None) -> bool:
    """False if there is no earlier version. The one that goes is left as `.undone`."""
    backups = _backups(path)
    if not backups[0].exists():
        return False
    if path.exists():
        path.with_suffix(".undone").write_bytes(path.read_bytes())
    data = backups[0].read_bytes()
    _put(path, None if data == fallback else data)
    backups[0].unlink()
    for newer, older in pairwise(backups):
        if older.exists():
            older.replace(newer)
    return True


def _put(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink(missing_ok=True)
    else:
        draft = path.with_suffix(".new")
        draft.write_bytes(data)
        draft.replace(path)


def _backups(path: Path) -> list[Path]:
    return [path.with_suffix(f".bak{n if n > 1 else ''}") for n in range(1, KEPT + 1)]
