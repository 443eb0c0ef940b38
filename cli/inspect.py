"""`maibot-scene inspect`: what an import would report, without importing."""

import argparse
import json
from pathlib import Path
from typing import Any

from ..library.importing import recognise
from ..library.importing.folders import read_file
from ..library.importing.report import report_on
from ..library.templates import PreprocessTemplate
from ..messages import Text
from ..preset_manager.compiled import CompiledPreset


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser("inspect", help="say what a file is and what it holds")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    found, language = recognise(args.file.name, read_file(args.file)), args.language
    report, content = report_on(found), found.content
    name = content.name[language] if isinstance(content, PreprocessTemplate) else found.name
    styles = content.styles if isinstance(content, CompiledPreset) else ()
    if args.json:
        described = {
            "kind": found.kind,
            "name": name,
            "summary": report.summary.render(language),
            "styles": [
                {"identifier": style.identifier, "name": style.name, "enabled": style.enabled}
                for style in styles
            ],
            "notes": [note.render(language) for note in report.notes],
            "warnings": [warning.render(language) for warning in report.warnings],
        }
        print(json.dumps(described, ensure_ascii=False))
        return 0
    kind = Text(f"importing.{found.kind}")
    lines = [Text("importing.inspected", kind=kind, name=name, summary=report.summary)]
    for number, style in enumerate(styles, 1):
        key = "importing.style_on" if style.enabled else "importing.style"
        lines.append(Text(key, number=number, name=style.name))
    for line in (*lines, *report.notes, *report.warnings):
        print(line.render(language))
    return 0
