"""Preprocessing templates: the JSON files that say what to ask the model before a turn."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from zlib import crc32

from ..errors import UserError
from ..messages import Language, Text
from ..tavern.files import check_size, read_json
from .shelf import PRESETS

MAX_TEXT_CHARS = 20_000
MAX_NAME_CHARS = 60
KEYS = {"name", "description", "system_prompt", "user_prompt"}
FIRST = ("query", "director", "description")  # The bundled ones, the default first.
BUNDLED = PRESETS / "templates"

Wording = Mapping[Language, str]


@dataclass(frozen=True)
class Template:
    name: Wording
    description: Wording
    system: Wording
    user: Wording

    def asks_for_query(self, language: Language) -> bool:
        return "<query>" in (self.system[language] + self.user[language]).lower()


def is_template(raw: object) -> bool:
    """A card has a `system_prompt` too, so that key alone does not tell."""
    return isinstance(raw, Mapping) and "user_prompt" in raw


def parse_template(raw: object, name: str = "") -> Template:
    """`name`, usually the file's, serves if the template gives none."""
    if not isinstance(raw, Mapping) or not is_template(raw):
        raise UserError("pre.not_a_template")
    for absent in sorted(KEYS - raw.keys()):  # Other keys, such as an author's, are let be.
        if close := get_close_matches(absent, raw.keys() - KEYS, cutoff=0.8):
            raise UserError("pre.misspelt", field=close[0], meant=absent)
    template = Template(
        name=_wording(raw, "name", MAX_NAME_CHARS, default=name[:MAX_NAME_CHARS]),
        description=_wording(raw, "description", MAX_TEXT_CHARS),
        system=_wording(raw, "system_prompt", MAX_TEXT_CHARS),
        user=_wording(raw, "user_prompt", MAX_TEXT_CHARS),
    )
    for language, system in template.system.items():
        prompt = (system + template.user[language]).lower()
        for needed in ("{{userInput}}", "<output>"):
            if needed.lower() not in prompt.replace(" ", ""):
                raise UserError("pre.lacks", needed=needed)
    return template


def _wording(raw: Mapping[str, Any], key: str, limit: int, default: str = "") -> Wording:
    """One text for both languages, or `{"zh": …, "en": …}`, where one stands in for the other."""
    value = raw.get(key)
    if isinstance(value, Mapping):
        if not value.keys() & {"zh", "en"}:
            raise UserError("pre.not_text", field=key)
        zh, en = (_text(value.get(language), key, limit) for language in ("zh", "en"))
    else:
        zh = en = _text(value, key, limit)
    return {"zh": zh or en or default, "en": en or zh or default}


def _text(value: object, key: str, limit: int) -> str:
    """JSON has no multi-line strings, so a list of lines is accepted too."""
    lines: list[Any] = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(line, str) for line in lines):
        raise UserError("pre.not_text", field=key)
    text = "\n".join(lines).strip()
    if len(text) > limit:
        raise UserError("pre.too_long", field=key, limit=limit)
    return text.encode(errors="replace").decode()  # JSON can spell half of a surrogate pair.


class Templates:
    """The bundled files and the owner's, by file name. Read at each use, so an edit holds at once.

    Its methods use the disk: call them off the event loop.
    """

    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "templates"

    def all(self) -> tuple[dict[str, Template], list[Text]]:
        """Those that can be used, and what is wrong with the others."""
        templates, problems = {}, []
        for key, path in self._paths().items():
            try:
                templates[key] = _read(path)
            except UserError as error:
                problems.append(error.text)
        return templates, problems

    def get(self, key: str) -> Template:
        return _read(self.path(key))

    def path(self, key: str) -> Path:
        if path := self._paths().get(key):
            return path
        raise UserError("pre.gone", name=key)

    def put(self, raw: object, name: str) -> Template:
        """Keep a template. It replaces one of the same name, whose file stays as a `.bak`."""
        template = parse_template(raw, name)
        names = set(template.name.values())
        same = (key for key, other in self.all()[0].items() if names & set(other.name.values()))
        title = template.name["zh"]
        safe = re.sub(r"\W+", "_", title)[:40]
        path = self._folder / f"{next(same, f'{safe}-{crc32(title.encode()):08x}')}.json"
        assert isinstance(raw, Mapping)
        body = json.dumps({**raw, "name": raw.get("name") or title}, ensure_ascii=False, indent=2)
        self._folder.mkdir(exist_ok=True)
        fresh = path.with_suffix(".new")
        fresh.write_text(body, "utf-8", errors="replace")
        if path.exists():
            path.replace(path.with_suffix(".bak"))
        fresh.replace(path)
        return template

    def _paths(self) -> dict[str, Path]:
        found = {
            path.stem: path
            for folder in (BUNDLED, self._folder)
            for path in sorted(folder.glob("*"))
            if path.suffix.lower() == ".json" and path.is_file()
        }
        return {key: found[key] for key in FIRST if key in found} | found


def _read(path: Path) -> Template:
    try:
        check_size(path.stat().st_size)
        return parse_template(read_json(path.read_bytes()), path.stem)
    except UserError as error:
        raise UserError("pre.in_file", file=path.name, cause=error.text) from None
    except OSError:
        raise UserError("pre.unreadable", file=path.name) from None
