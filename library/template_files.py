"""Where preprocessing templates are kept: as files, so that the owner can edit them."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from threading import Lock
from zlib import crc32

from ..errors import UserError
from ..messages import Language, Text
from ..tavern.files import check_size, read_json
from ..unicode import folded
from .fingerprints import Fingerprint, likeness, of_texts
from .keeping import free_name
from .library import PRESETS
from .template_history import take_back, write
from .templates import PreprocessTemplate, TemplatePart, parse_template

FIRST = ("query", "director", "description")  # The bundled ones, the default first.
BUNDLED = PRESETS / "templates"


class TemplateFiles:
    """The bundled files and the owner's, by file name. Read at each use, so an edit holds at once.

    Its methods use the disk: call them off the event loop.
    """

    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "templates"
        self._lock = Lock()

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
        names, stem = _names(template), _stem(template.name["zh"])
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
        named = {**raw, "name": kept["zh"] if kept["zh"] == kept["en"] else kept}
        with self._changing():
            self._write(own or self._free_key(stem), named)
        return replace(template, name=kept)

    def copy(self, key: str, name: str) -> PreprocessTemplate:
        with self._changing():
            name = " ".join(name.split())
            if any(folded(name) in _names(other) for other in self.all()[0].values()):
                raise UserError("templates.taken", name=name)
            template = parse_template(raw := {**self._raw(key), "name": name})
            self._write(self._free_key(_stem(name)), raw)
        return template

    def edit(
        self, key: str, part: TemplatePart, language: Language, text: str, *, append: bool
    ) -> PreprocessTemplate:
        """The other language keeps its own text, if it has one. What cannot work is refused."""
        with self._changing():
            old = self.get(key).wording(part)
            lines = (f"{old[language]}\n{text}" if append else text).split("\n")
            new = lines if old["zh"] == old["en"] else {**old, language: lines}
            template = parse_template(raw := {**self._raw(key), part: new}, key)
            self._write(key, raw)
        return template

    def undo(self, key: str) -> PreprocessTemplate:
        """Take back the last edit, import or restoring."""
        with self._changing():
            if not take_back(self._own_path(key), fallback=_bundled(key)):
                raise UserError("templates.no_undo")
        return self.get(key)

    def restore(self, key: str) -> PreprocessTemplate:
        """Go back to the bundled file."""
        with self._changing():
            if (bundled := _bundled(key)) is None:
                raise UserError("templates.not_bundled")
            write(self._own_path(key), None, fallback=bundled)
        return self.get(key)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except OSError:
            raise UserError("templates.unwritable") from None

    def _raw(self, key: str) -> dict[str, object]:
        self.get(key)  # It says what is wrong with a file.
        return dict(read_json(self.path(key).read_bytes()))

    def _write(self, key: str, raw: object) -> None:
        data = json.dumps(raw, ensure_ascii=False, indent=2).encode()
        write(self._own_path(key), data, fallback=_bundled(key))

    def _own_path(self, key: str) -> Path:
        path = self._paths().get(key)
        return path if path and path.parent == self._folder else self._folder / f"{key}.json"

    def _free_key(self, stem: str) -> str:
        keys = chain([stem], (f"{stem}-{n}" for n in count(2)))
        return next(key for key in keys if key not in self._paths())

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


def _stem(name: str) -> str:
    title = folded(name)
    return re.sub(r"\W+", "_", title)[:40] + f"-{crc32(title.encode()):08x}"


def _bundled(key: str) -> bytes | None:
    path = BUNDLED / f"{key}.json"
    return path.read_bytes() if path.is_file() else None


def _read(path: Path) -> PreprocessTemplate:
    try:
        check_size(path.stat().st_size)
        return parse_template(read_json(path.read_bytes()), path.stem)
    except UserError as error:
        raise UserError("pre.in_file", file=path.name, cause=error.text) from None
    except OSError:
        raise UserError("pre.unreadable", file=path.name) from None
