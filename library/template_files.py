"""Where preprocessing templates are kept: as files, so that the owner can edit them."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from zlib import crc32

from ..errors import UserError
from ..messages import Language, Text
from ..tavern.files import check_size, read_json
from ..unicode import folded
from .fingerprints import Fingerprint, likeness, of_texts
from .keeping import free_name
from .library import PRESETS
from .templates import PreprocessTemplate, parse_template

FIRST = ("query", "director", "description")  # The bundled ones, the default first.
BUNDLED = PRESETS / "templates"


class TemplateFiles:
    """The bundled files and the owner's, by file name. Read at each use, so an edit holds at once.

    Its methods use the disk: call them off the event loop.
    """

    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "templates"

    def all(self) -> tuple[dict[str, PreprocessTemplate], list[Text]]:
        """Those that can be used, and what is wrong with the others."""
        templates, problems = {}, []
        for key, path in self._paths().items():
            try:
                templates[key] = _read(path)
            except UserError as error:
                problems.append(error.text)
        return templates, problems

    def get(self, key: str) -> PreprocessTemplate:
        return _read(self.path(key))

    def path(self, key: str) -> Path:
        if path := self._paths().get(key):
            return path
        raise UserError("pre.gone", name=key)

    def put(self, raw: object, name: str) -> PreprocessTemplate:
        """Keep a template. It replaces only its own earlier version, which stays as a `.bak`."""
        template, others = parse_template(raw, name), self.all()[0]
        assert isinstance(raw, Mapping)
        names, title = _names(template), folded(template.name["zh"])
        stem = re.sub(r"\W+", "_", title)[:40] + f"-{crc32(title.encode()):08x}"
        shares = {  # One that was kept under a changed name is known by its file's.
            key: _likeness(other, template)
            for key, other in others.items()
            if key.startswith(stem) or names & _names(other)
        }
        own = max(shares, key=shares.__getitem__) if any(shares.values()) else None
        if own and not names & _names(others[own]):
            kept = dict(others[own].name)
        else:
            taken = [n for key, other in others.items() if key != own for n in _names(other)]
            labels = [template.creator, "" if folded(name) in names else name]
            kept = {lang: free_name(n, labels, taken) for lang, n in template.name.items()}
        keys = chain([stem], (f"{stem}-{n}" for n in count(2)))
        key = own or next(key for key in keys if key not in self._paths())
        named = {**raw, "name": kept["zh"] if kept["zh"] == kept["en"] else kept}
        _write(self._folder / f"{key}.json", named)
        return replace(template, name=kept)

    def _paths(self) -> dict[str, Path]:
        found = {
            path.stem: path
            for folder in (BUNDLED, self._folder)
            for path in sorted(folder.glob("*"))
            if path.suffix.lower() == ".json" and path.is_file()
        }
        return {key: found[key] for key in FIRST if key in found} | found


def _likeness(old: PreprocessTemplate, new: PreprocessTemplate) -> float:
    """In the language that agrees best, since an owner edits only the one that they use."""
    # An export whose prompts were written anew still says what it is for in the same words.
    is_export = old.description == new.description and old.creator == new.creator
    bonus = 1 if is_export and old.description["zh"] else 0
    return bonus + max(likeness(_prompts(old, key), _prompts(new, key)) for key in old.system)


def _prompts(template: PreprocessTemplate, language: Language) -> Fingerprint:
    return of_texts(template.creator, [[template.system[language], template.user[language]]])


def _names(template: PreprocessTemplate) -> set[str]:
    return {folded(name) for name in template.name.values()}


def _write(path: Path, raw: object) -> None:
    path.parent.mkdir(exist_ok=True)
    draft = path.with_suffix(".new")
    draft.write_text(json.dumps(raw, ensure_ascii=False, indent=2), "utf-8")
    if path.exists():
        path.replace(path.with_suffix(".bak"))
    draft.replace(path)


def _read(path: Path) -> PreprocessTemplate:
    try:
        check_size(path.stat().st_size)
        return parse_template(read_json(path.read_bytes()), path.stem)
    except UserError as error:
        raise UserError("pre.in_file", file=path.name, cause=error.text) from None
    except OSError:
        raise UserError("pre.unreadable", file=path.name) from None
