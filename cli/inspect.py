"""`maibot-scene inspect`: what an import would report, without importing."""

import argparse
import json

from ..library.importing import recognise
from ..library.importing.folders import read_file
from ..library.importing.report import report_on
from ..library.templates import PreprocessTemplate
from ..messages import Text
from ..preset_manager.compiled import CompiledPreset
from ..scene.story.greetings import count_openings
from ..settings import CONFIG_FILE
from .folders import checked_settings


def run(args: argparse.Namespace) -> None:
    found, language = recognise(args.file.name, read_file(args.file)), args.language
    context_tokens = checked_settings(CONFIG_FILE, language).prompt.context_tokens
    report, content = report_on(found, context_tokens, count_openings), found.content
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
        return
    kind = Text(f"importing.{found.kind}")
    lines = [Text("importing.inspected", kind=kind, name=name, summary=report.summary)]
    for number, style in enumerate(styles, 1):
        key = "importing.style_on" if style.enabled else "importing.style"
        lines.append(Text(key, number=number, name=style.name))
    for line in (*lines, *report.notes, *report.warnings):
        print(line.render(language))
