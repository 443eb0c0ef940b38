"""Case files: everything that one prompt is built from, as docs/build.md describes them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from ..assembler.blocks import Role
from ..errors import UserError
from ..library.importing.folders import read_file
from ..preset_manager.compiled import CompiledPreset, compile_preset
from ..preset_manager.inputs import AuthorsNote, HistoryLine, PromptSetup, TurnInputs
from ..preset_manager.selection import EntrySelection, Layout
from ..scene.story.state import StateMode, StoryState, as_text
from ..scene.turn.own_protocol import has_own_protocol
from ..scene.turn.protocol import passing_blocks, standing_blocks
from ..tavern.card_files import card_json
from ..tavern.cards import CharacterCard, parse_card
from ..tavern.chance import Chance
from ..tavern.files import read_json
from ..tavern.lore.book import Lorebook
from ..tavern.lore.reading import is_lorebook, parse_lorebook
from ..tavern.macros.values import print_number
from ..tavern.preset import is_preset
from ..tavern.scripts import read_scripts

Source = str | dict[str, Any]  # A path relative to the case, or the file's content.

# For what a preset leaves out. All but the context are as in a fresh SillyTavern.
CONTEXT_TOKENS = 64_000
REPLY_TOKENS = 300
SAMPLERS = {"temperature": 1, "top_p": 1, "frequency_penalty": 0, "presence_penalty": 0}

NOT_IN_FILE_NAMES = re.compile(r'[/?<>\\:*|"\x00-\x1f\x80-\x9f]')


class _Fields(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, raw: object) -> object:
        return {k: v for k, v in raw.items() if v is not None} if isinstance(raw, dict) else raw


class _User(_Fields):
    name: str = "User"
    persona: str = ""


class _Line(_Fields):
    role: Role
    content: str


class _Note(_Fields):
    content: str = ""
    depth: int = 4
    role: Role = "system"
    position: int = 1
    interval: int = 1


class _CaseFile(_Fields):
    preset: Source
    preset_overrides: dict[str, Any] = {}
    style: str = ""
    extension_scripts: bool = False
    card: Source | None = None
    lorebooks: list[Source] = []
    regex: list[Source | list[Any]] = []
    user: _User = _User()
    history: list[_Line] = []
    input: str = ""
    variables: dict[str, Any] = {}
    global_variables: dict[str, Any] = {}
    authors_note: _Note | None = None
    reply: str | None = None


@dataclass(frozen=True)
class BuildCase:
    """A case file, read into what a prompt is built from."""

    setup: PromptSetup
    moment: TurnInputs
    reply: str | None


def load_case(path: Path, layout: Layout, now: datetime, chance: Chance) -> BuildCase:
    """Read a case file, or a bare preset as a case that has nothing else."""
    case = _validated(read_json(read_file(path)))
    preset = _preset(case, path)
    note = case.authors_note
    setup = PromptSetup(
        preset=preset,
        card=_card(case.card, path, layout),
        selection=EntrySelection(style=_style(preset, case.style)),
        layout=layout,
        lorebooks=[_lorebook(book, number, path) for number, book in enumerate(case.lorebooks, 1)],
        scripts=[script for item in case.regex for script in read_scripts(_content(item, path))],
        user=case.user.name,
        persona=case.user.persona,
        note=AuthorsNote(**note.model_dump()) if note else None,
        extension_scripts=case.extension_scripts,
        rearranges=False,
        in_play=layout == "scene",  # Only the tavern layout is compared with recordings.
    )
    mode: StateMode = ("own" if has_own_protocol(setup) else "inline") if setup.in_play else "off"
    moment = TurnInputs(
        input=case.input.replace("\r\n", "\n"),  # As a text box gives it.
        now=now,
        chance=chance,
        context_tokens=preset.preset.params.max_context or CONTEXT_TOKENS,
        reply_tokens=preset.preset.params.max_tokens or REPLY_TOKENS,
        history=[HistoryLine(line.role, line.content) for line in case.history],
        variables=_printed(case.variables),
        global_variables=_printed(case.global_variables),
        standing=standing_blocks(mode, (), setup.language),
        passing=passing_blocks(StoryState(), mode, now, setup.language),
    )
    return BuildCase(setup, moment, case.reply)


def _validated(raw: Any) -> _CaseFile:
    if is_preset(raw):
        return _CaseFile(preset=raw)
    if not isinstance(raw, dict) or raw.get("preset") is None:
        raise UserError("build.not_a_case")
    try:
        return _CaseFile.model_validate(raw)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(str(part) for part in first["loc"] if part != "str")
        raise UserError("build.wrong_value", key=key, cause=first["msg"]) from None


def _content(source: object, path: Path, parse: Callable[[bytes], Any] = read_json) -> Any:
    if not isinstance(source, str):
        return source
    try:
        return parse(read_file(path.parent / source))
    except UserError as error:
        raise UserError("build.in_file", file=source, cause=error.text) from None
    except ValueError as error:  # No path can hold a null character.
        raise UserError("importing.unreadable", name=source, cause=error) from None


def _preset(case: _CaseFile, path: Path) -> CompiledPreset:
    raw = _content(case.preset, path)
    name = Path(case.preset).stem if isinstance(case.preset, str) else path.stem
    if isinstance(raw, dict):
        raw = SAMPLERS | raw | case.preset_overrides
    return compile_preset(raw, name)


def _style(preset: CompiledPreset, wanted: str) -> str | None:
    if not wanted:
        return None
    entries = preset.preset.entries
    if wanted in entries:
        return wanted
    for entry in (*preset.styles, *entries.values()):
        if entry.name == wanted.strip():
            return entry.identifier
    raise UserError("build.no_style", style=wanted)


def _card(source: Source | None, path: Path, layout: Layout) -> CharacterCard:
    if source is None:
        return CharacterCard(name="Narrator")
    card = parse_card(_content(source, path, card_json))
    if layout == "scene":
        return card
    # SillyTavern makes a file name of a card's name, and uses that from then on.
    return replace(card, name=NOT_IN_FILE_NAMES.sub("", card.name).rstrip(". "))


def _lorebook(source: Source, number: int, path: Path) -> Lorebook:
    raw = _content(source, path)
    if not is_lorebook(raw):
        raise UserError("build.not_a_lorebook", number=number)
    return parse_lorebook(raw, f"lorebook-{number}")


def _printed(variables: Mapping[str, Any]) -> dict[str, str]:
    return {
        name: print_number(value) if isinstance(value, float) else as_text(value)
        for name, value in variables.items()
        if value is not None
    }
