"""MaiBot writes the whole prompt of each failed model call to its logs. Ours are taken out."""

import asyncio
import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

FOLDER = Path("logs/maisaka_prompt/llm_error")  # A plugin runs in the instance's root.
OUR_REQUESTS = "plugin.maibot-scene.scene"
PICTURES = Path("data/prompt_imgs")  # A record's pictures are files of their own.

_PICTURE_NAME = re.compile(rb"prompt_imgs[/\\]+([0-9a-f]{64}\.\w+)")


class FailedPrompts:
    """Clears up after every call, since one that succeeds may have failed at its first try."""

    def __init__(self) -> None:
        self._calls_began: list[float] = []

    @contextmanager
    def removed_afterwards(self) -> Iterator[None]:
        self._calls_began.append(began := time.time())
        try:
            yield
        finally:
            self._calls_began.remove(began)
            self.remove()

    def remove(self) -> None:
        """In the background. The host may still be adding to the record of a call under way."""
        before = min(self._calls_began, default=time.time())
        asyncio.get_running_loop().run_in_executor(None, _remove, FOLDER.absolute(), before)


def _remove(folder: Path, before: float) -> None:
    for record in folder.glob("*/*.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            if _is_ours(record) and record.stat().st_mtime <= before:
                for name in _PICTURE_NAME.findall(record.read_bytes()):
                    (PICTURES / name.decode()).unlink(missing_ok=True)
                record.with_suffix(".events.jsonl").unlink(missing_ok=True)
                record.unlink()


@lru_cache(maxsize=1024)
def _is_ours(record: Path) -> bool:
    return bool(json.loads(record.read_bytes())["request"]["request_type"] == OUR_REQUESTS)
