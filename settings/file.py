"""Read `config.toml`, in any encoding."""

import codecs
import shutil
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..messages import Text
from .defaults import with_mended_defaults
from .problems import usable
from .sections import Settings

CONFIG_FILE = Path(__file__).parents[1] / "config.toml"


def _decoded(data: bytes) -> str:
    """Any encoding that Notepad offers on a Chinese Windows."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("gb18030")


def mend_encoding(path: Path) -> None:
    """Save a settings file again as plain UTF-8, which is all that MaiBot reads."""
    with suppress(OSError, ValueError):  # MaiBot names what is wrong with the file.
        data = path.read_bytes()
        if (plain := _decoded(data).encode()) != data:
            tomllib.loads(plain.decode())  # Not a wrong guess, nor a file that is half saved.
            draft = path.with_name(f".{path.name}.new")
            draft.touch()
            shutil.copymode(path, draft)
            draft.write_bytes(plain)
            draft.replace(path)


def read_written(path: Path) -> dict[str, Any]:
    try:
        return with_mended_defaults(tomllib.loads(_decoded(path.read_bytes())))
    except UnicodeDecodeError:
        raise UserError("settings.encoding", file=path.name) from None
    except tomllib.TOMLDecodeError as error:
        raise UserError("settings.broken", file=path.name, cause=error) from None


def read_settings(path: Path, earlier: Settings | None = None) -> tuple[Settings, list[Text]]:
    """The settings in a file, and what in it was wrong and so ignored."""
    values, problems = usable(read_written(path), earlier or Settings())
    return Settings.model_validate(values), [problem.text for problem in problems]


def problems_in(path: Path, in_force: Settings) -> list[Text]:
    """What is wrong in a settings file, which may have been broken since the host read it."""
    try:
        return read_settings(path, in_force)[1]
    except UserError as error:
        return [error.text]
