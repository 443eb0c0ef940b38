"""A zip of files to import. Nothing is unpacked to disk, and one file is in memory at a time."""

import io
import zipfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePosixPath

from ...errors import UserError
from ...messages import Text
from ...preset_manager.labels import brief
from ...tavern.card_files import ARCHIVE_ERRORS, ZIP, archived
from ...tavern.files import MAX_FILE_BYTES, check_size
from ..keeping import KeptFile
from ..templates import PreprocessTemplate
from .names import decoded
from .recognition import FileKind, RecognisedFile, recognise

MAX_FILES = 1000
MAX_UNPACKED_BYTES = 256 * 2**20
NAMES_SHOWN = 3
NAME_COLUMNS = 30

_DATA_SUFFIXES = (".json", ".jsonl", ".charx", ".lorebook")
# A file with any other name may be a read-me or a preview, which is no failure.
_MEANT_SUFFIXES = (*_DATA_SUFFIXES, ".zip", ".rar", ".7z", ".risum", ".risup")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini", ".ds_store")
_CHARX_FOLDERS = ("assets", "x_meta")
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


@dataclass(frozen=True)
class ArchivedFile:
    """One file in a zip."""

    path: PurePosixPath
    info: zipfile.ZipInfo
    archive: zipfile.ZipFile

    @property
    def is_meant(self) -> bool:
        return self.path.suffix.lower() in _MEANT_SUFFIXES

    def recognise(self, only: FileKind | None = None) -> RecognisedFile | None:
        """None for a read-me, a plain picture and the like."""
        check_size(self.info.file_size)
        try:
            data = archived(self.archive, self.info, min(self.info.file_size, MAX_FILE_BYTES))
        except ARCHIVE_ERRORS:
            raise UserError("importing.damaged_member") from None
        try:
            return recognise(self.path.name, data, only)
        except UserError as error:
            is_json = data.lstrip(b"\xef\xbb\xbf \r\n\t").startswith((b'{"', b"{\n", b"{\r"))
            is_stray = error.text.key.startswith(("files.", "importing.unknown"))
            if self.is_meant or is_json or not is_stray or error.text.key == "files.damaged_webp":
                raise
            return None


def files_in(name: str, data: bytes) -> list[ArchivedFile] | None:
    """None if it is no zip, or is one card as a CHARX."""
    if not data.startswith((ZIP, b"PK\x05\x06")):
        return None
    check_size(len(data))
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except ARCHIVE_ERRORS:
        raise UserError("importing.damaged_zip") from None
    files = [ArchivedFile(_path_of(info), info, archive) for info in archive.infolist()]
    files = [file for file in files if not _is_clutter(file)]
    if _is_charx(name, [file.path for file in files]):
        return None
    if len(files) > MAX_FILES:
        raise UserError("importing.zip_too_many", limit=MAX_FILES)
    # zipfile reads no more of a file than the size that it states.
    if sum(file.info.file_size for file in files) > MAX_UNPACKED_BYTES:
        raise UserError("importing.zip_too_big", limit=MAX_UNPACKED_BYTES >> 20)
    if any(file.info.flag_bits & _ENCRYPTED for file in files):
        raise UserError("importing.zip_locked")
    if not files:
        raise UserError("importing.zip_nothing")
    return sorted(files, key=lambda file: file.path)


def holds_one(files: list[ArchivedFile]) -> bool:
    """Whether just one of them can be imported. It stops reading at the second."""

    def is_good(file: ArchivedFile) -> bool:
        with suppress(UserError):
            return file.recognise() is not None
        return False

    return len(list(islice(filter(is_good, files), 2))) == 1


@dataclass
class ArchiveOutcome:
    """What became of a zip's files, and how to say that on one phone screen."""

    kept: defaultdict[FileKind, list[str]] = field(default_factory=lambda: defaultdict(list))
    replaced: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    failed: list[tuple[str, Text]] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)  # Logs that had broken lines.

    def add(self, found: RecognisedFile, kept: KeptFile | PreprocessTemplate) -> None:
        name = kept.item.name if isinstance(kept, KeptFile) else found.name
        self.kept[found.kind].append(name)
        if isinstance(kept, KeptFile) and kept.previous:
            self.replaced.append(name)

    def failures(self) -> list[Text]:
        """Files with one cause share a line."""
        by_cause: dict[str, tuple[Text, list[str]]] = {}
        for name, cause in self.failed:
            by_cause.setdefault(repr(cause), (cause, []))[1].append(name)
        causes = list(by_cause.values())
        lines = [
            Text("importing.zip_failure", names=_some(names), cause=cause)
            for cause, names in causes[:NAMES_SHOWN]
        ]
        if rest := [name for _, names in causes[NAMES_SHOWN:] for name in names]:
            lines.append(Text("importing.zip_more_failures", names=_some(rest)))
        return [Text("importing.zip_failed", n=len(self.failed)), *lines] if lines else []

    def summary(self, *, may_share: bool) -> list[Text]:
        lines = [Text("importing.zip_done" if self.kept else "importing.zip_nothing")]
        for kind, names in self.kept.items():
            count = Text(f"importing.count_{kind}", n=len(names))
            lines.append(Text("importing.zip_kind", count=count, names=_some(names)))
        if self.replaced:
            lines.append(Text("importing.zip_replaced", names=_some(self.replaced)))
        if self.damaged:
            lines.append(Text("importing.zip_damaged_logs", names=_some(self.damaged)))
        if self.kept:
            lists = [Text(f"importing.list_{kind}") for kind in self.kept]
            lines.append(Text("importing.zip_next", lists=lists))
        if "regex" in self.kept:
            lines.append(Text("importing.zip_regex_off"))
        if may_share and self.kept.keys() & {"card", "lorebook"}:
            lines.append(Text("sharing.imported_many"))
        return lines if self.kept or not self.failed else []

    def remarks(self) -> list[Text]:
        return [Text("importing.zip_skipped", names=_some(self.skipped))] if self.skipped else []


def _some(names: list[str]) -> Text:
    shown = [brief(name, NAME_COLUMNS) for name in names[:NAMES_SHOWN]]
    if more := len(names) - len(shown):
        return Text("importing.names_and_more", names=shown, more=more)
    return Text("importing.parts", parts=shown)


def _path_of(info: zipfile.ZipInfo) -> PurePosixPath:
    """Chinese Windows writes names in GBK and macOS in UTF-8, and neither says so."""
    name = info.filename
    if not info.flag_bits & _UTF8_NAME and name.encode("cp437", "ignore").decode("cp437") == name:
        name = decoded(info.orig_filename.encode("cp437"))
    return PurePosixPath(name.replace("\\", "/"))


def _is_clutter(file: ArchivedFile) -> bool:
    name = file.path.name.lower()
    is_system = "__MACOSX" in file.path.parts or name.startswith("._") or name in _SYSTEM_FILES
    is_folder = file.info.filename.endswith(("/", "\\")) and not file.info.file_size
    return is_system or is_folder or not name


def _is_charx(name: str, paths: list[PurePosixPath]) -> bool:
    """A zip of several files may happen to have one called `card.json`."""
    own = [path for path in paths if path.parts[0] not in _CHARX_FOLDERS]
    is_alone = sum(path.suffix.lower() in _DATA_SUFFIXES for path in own) == 1
    return PurePosixPath("card.json") in own and (is_alone or not name.lower().endswith(".zip"))
