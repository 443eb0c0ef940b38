"""Where preprocessing templates are kept: as files, so that the owner can edit them."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from zlib import crc32

from ..errors import UserError
from ..messages import Text
from ..tavern.files import check_size, read_json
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


def _read(path: Path) -> PreprocessTemplate:
    try:
        check_size(path.stat().st_size)
        return parse_template(read_json(path.read_bytes()), path.stem)
    except UserError as error:
        raise UserError("pre.in_file", file=path.name, cause=error.text) from None
    except OSError:
        raise UserError("pre.unreadable", file=path.name) from None
