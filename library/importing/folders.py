"""Find files to import. A typed name is compared with what is there, and never opened as a path."""

from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from ...errors import UserError
from ...tavern.files import MAX_FILE_BYTES
from ..library import PRESETS
from .names import readable
from .recognition import SUFFIXES, name_of

_QUOTES = "\"'“”‘’「」『』《》<>"
_NOT_FOR_IMPORT = ("contracts/", "templates/", "default.")  # The plugin's own, in `presets/`.


def importable(data_dir: Path) -> dict[str, Path]:
    """By name within their folder: those in `imports/`, then `presets/`, each newest first."""
    files: dict[str, Path] = {}
    (imports := data_dir / "imports").mkdir(exist_ok=True)  # The answers send the owner there.
    for folder in (imports, PRESETS):
        root = folder.resolve()
        inside = [p for p in root.rglob("*") if p.is_file() and p.resolve().is_relative_to(root)]
        for path in sorted(inside, key=lambda path: (-path.stat().st_mtime, path)):
            files.setdefault(readable(path.relative_to(root).as_posix()), path)
    return files


def is_offered(name: str, path: Path) -> bool:
    is_ours = path.is_relative_to(PRESETS.resolve()) and name.startswith(_NOT_FOR_IMPORT)
    return path.suffix.lower() in SUFFIXES and not is_ours


def find_file(typed: str, files: Mapping[str, Path], *, anywhere: bool) -> Path | None:
    """The one file with this name, which may be quoted, lack its suffix or start with folders."""
    bare = typed.strip(_QUOTES)
    if anywhere:
        for text in (typed, bare, bare.replace("\\", "/"), bare.replace("\\ ", " ")):
            if path := _typed_path(text) or _typed_path(f"{text}.json"):
                return path
    for text in (typed, bare):
        if text in files:
            return files[text]
        wanted = PureWindowsPath(text)  # It takes either separator, and ignores case.
        named = {path: Path(readable(path)) for path in files.values()}
        found = [path for path, name in named.items() if _ends_with(name, wanted)] or [
            path
            for path, name in named.items()
            if _ends_with(name.parent / name_of(name.name), wanted)
        ]
        if len(found) == 1:
            return found[0]
    if (wanted := PureWindowsPath(bare)).anchor or ".." in wanted.parts:
        raise UserError("importing.no_such_path" if anywhere else "importing.outside")
    return None


def read_file(path: Path) -> bytes:
    """At most one byte past the size limit, which is enough for the refusal."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        name = readable(path.name)
        raise UserError("importing.unreadable", name=name, cause=error.strerror) from None


def _typed_path(text: str) -> Path | None:
    try:
        path = Path(text).expanduser()
        return path if path.is_file() else None
    except (OSError, RuntimeError):  # Too long for a name, or the home of an unknown user.
        return None


def _ends_with(path: Path, end: PureWindowsPath) -> bool:
    return bool(end.parts) and PureWindowsPath(*path.parts[-len(end.parts) :]) == end
