"""Tell what a file is from its content, and read it. Slow for a large one: keep it off the loop."""

from dataclasses import dataclass
from functools import partial
from pathlib import PureWindowsPath
from typing import Any, Literal, TypeAlias

from ...db.library import ItemKind
from ...errors import UserError
from ...messages import Text
from ...preset_manager.compiled import CompiledPreset, compile_preset
from ...tavern.card_files import as_card, is_packed, packed_json
from ...tavern.card_pictures import CardPicture, card_picture
from ...tavern.cards import CharacterCard, is_card, parse_card
from ...tavern.chatlog import ChatLog, is_chatlog, read_chatlog
from ...tavern.files import check_size, read_json
from ...tavern.lenient import as_mapping
from ...tavern.lore.book import Lorebook
from ...tavern.lore.other_apps import as_world_info
from ...tavern.lore.reading import is_lorebook, parse_lorebook
from ...tavern.preset import is_preset
from ...tavern.scripts import RegexScript, read_scripts
from ...unicode import whole_characters
from ..templates import PreprocessTemplate, is_template, parse_template

MAX_NAME = 60
MAX_TITLE = 1000
SUFFIXES = (
    ".json",
    ".png",
    ".charx",
    ".jsonl",
    ".txt",
    ".jpg",
    ".jpeg",
    ".webp",
    ".zip",
    ".lorebook",
)

_OTHER_ARCHIVES = {b"Rar!\x1a\x07": "RAR", b"7z\xbc\xaf\x27\x1c": "7z", b"\x1f\x8b\x08": "gzip"}
_RISUAI_SUFFIXES = (".risum", ".risup", ".risupreset")

FileKind: TypeAlias = ItemKind | Literal["template", "chatlog"]


@dataclass(frozen=True)
class RecognisedFile:
    """A file that has been read and can be kept."""

    kind: FileKind
    title: str  # The name that it asks for: a card's own, else the file's.
    raw: Any  # The JSON to keep. A preset's has lost its secrets.
    content: (
        CompiledPreset | CharacterCard | Lorebook | PreprocessTemplate | list[RegexScript] | ChatLog
    )
    source: str = ""  # The file's name, less its suffixes.
    picture: CardPicture | None = None

    @property
    def name(self) -> str:
        return self.title[:MAX_NAME].strip()


def recognise(file_name: str, data: bytes, only: FileKind | None = None) -> RecognisedFile:
    """With `only`, a file of another kind is refused."""
    if file_name.lower().endswith(_RISUAI_SUFFIXES):
        raise UserError("importing.risuai_file")
    kind, raw = _kind_of(data)
    if only and kind != only:
        raise UserError(
            "importing.wrong_kind",
            kind=Text(f"importing.{kind}"),
            wanted=Text(f"importing.{only}"),
        )
    name = name_of(file_name)
    found = partial(RecognisedFile, kind, source=name)
    match kind:
        case "preset":
            compiled = compile_preset(raw, name)
            return found(name, compiled.preset.raw, compiled)
        case "card":
            if not (card := parse_card(raw)).name:
                card = parse_card(raw := {**raw, "name": name[:MAX_NAME]})
            return found(_one_line(card.name), raw, card, picture=card_picture(data, raw))
        case "lorebook":
            book = parse_lorebook(raw, name)
            if not any(entry.content.strip() for entry in book.entries):
                raise UserError("lore.empty")
            return found(name, raw, book)
        case "regex":
            return found(name, raw, read_scripts(raw))
        case "template":
            return found(name, raw, parse_template(raw, name))
        case "chatlog":
            return found(name, None, read_chatlog(data))


def name_of(file_name: str) -> str:
    """Less its folders and its suffixes. `晚风V3.1` has none, and `晚风.json.txt` two."""
    path = PureWindowsPath(file_name)
    while path.suffix.lower() in SUFFIXES:
        path = PureWindowsPath(path.stem)
    return _one_line(path.name) or "untitled"


def _one_line(name: str) -> str:
    return " ".join(whole_characters(name).split())[:MAX_TITLE]


def _kind_of(data: bytes) -> tuple[FileKind, Any]:
    check_size(len(data))
    for start, form in _OTHER_ARCHIVES.items():
        if data.startswith(start):
            raise UserError("importing.other_archive", form=form)
    if is_packed(data):
        raw = packed_json(data)
        return ("lorebook", book) if (book := as_world_info(raw)) else ("card", as_card(raw))
    if is_chatlog(data):
        return "chatlog", None
    if data.lstrip()[:14].lower().startswith((b"<!doctype html", b"<html")):
        raise UserError("importing.web_page")
    if data.strip() and b"{" not in data.lstrip()[:1024]:
        raise UserError("importing.unknown")
    raw = read_json(data)
    fields = as_mapping(raw)
    if book := as_world_info(raw):
        return "lorebook", book
    if fields.get("kind") == "character" and "persona" in fields:
        raise UserError("importing.agnai_character")
    # A card without `spec` is known only by a name and a description, which the others may have.
    if "spec" in fields and not is_lorebook(raw) and is_card(fields):
        return "card", raw
    if is_preset(raw):
        return "preset", raw
    if is_lorebook(raw):
        return "lorebook", raw
    if read_scripts(raw):
        return "regex", raw
    if is_template(raw):
        return "template", raw
    if is_card(fields):
        return "card", raw
    raise UserError("importing.unknown")
