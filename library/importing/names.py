"""File names: those that say nothing of their encoding, and those that exports get."""

import os
import re
from pathlib import PurePath

EXPORT_PREFIX = "scene-"


def decoded(name: bytes) -> str:
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode("gb18030", "replace")


def readable(path: PurePath | str) -> str:
    """A Windows zip that is unpacked on Linux leaves names in GBK, which cannot be sent or kept."""
    return decoded(os.fsencode(path))


def export_name(file_name: str) -> str:
    return EXPORT_PREFIX + re.sub(r"[^\w.-]+", "_", file_name)[-60:]


def is_export_of(name: str, source: str) -> bool:
    """`source` has lost its suffix. Saving a second copy may have numbered it."""
    stem = re.escape(export_name(f"{name}.json").removesuffix(".json"))
    return bool(re.fullmatch(rf"{stem}(?:-\d+| ?\(\d+\))?", source))
