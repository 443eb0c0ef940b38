"""The adapter for local files, and what becomes of an adapter's failure."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath

from ...assembler.blocks import Block
from ...assembler.contracts import wrong_key
from ...assembler.hooks import checked_blocks
from ...assembler.sources import Adapter, SourceRequest
from ...errors import UserError
from ...log import logger
from ...messages import Text

MAX_SOURCE_BYTES = 2**20
TEXT_SUFFIXES = (".txt", ".md")  # So never the database, which lies in the same folder.


def path_inside(data_dir: Path, name: str, written: str) -> Path:
    relative = PureWindowsPath(written)  # It reads both kinds of slash.
    if not relative.anchor and written.isprintable():
        path = data_dir.joinpath(*relative.parts).resolve()
        if path.is_relative_to(data_dir.resolve()) and path.suffix.lower() in TEXT_SUFFIXES:
            return path
    raise wrong_key(f"sources.{name}.path", "outside")


def local_file(data_dir: Path, request: SourceRequest) -> list[Block]:
    path = path_inside(data_dir, request.name, request.source.path)
    try:
        status = path.stat()
        if status.st_size > MAX_SOURCE_BYTES:
            raise UserError("contract.file_too_big", limit=MAX_SOURCE_BYTES // 1024)
        text = path.read_text("utf-8-sig").strip()
    except OSError as error:
        raise UserError("contract.unreadable", error=error.strerror) from None
    except UnicodeDecodeError:
        raise UserError("files.encoding") from None
    changed = datetime.fromtimestamp(status.st_mtime, UTC).isoformat(timespec="seconds")
    return [Block(request.name, request.name, "system", text, time=changed, label=path.name)]


def fetch(adapters: Mapping[str, Adapter], request: SourceRequest) -> list[Block]:
    """Raises `UserError`, naming the source, whatever went wrong."""
    try:
        return checked_blocks(adapters[request.source.adapter](request))
    except UserError as error:
        reason = error.text
    except Exception:
        logger.exception("The adapter {} failed", request.source.adapter)
        reason = Text("contract.see_log")
    agent = request.contract.agent
    raise UserError("contract.source_failed", agent=agent, name=request.name, reason=reason)
