"""File names that say nothing of their encoding."""

import os
from pathlib import PurePath


def decoded(name: bytes) -> str:
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode("gb18030", "replace")


def readable(path: PurePath | str) -> str:
    """A Windows zip that is unpacked on Linux leaves names in GBK, which cannot be sent or kept."""
    return decoded(os.fsencode(path))
