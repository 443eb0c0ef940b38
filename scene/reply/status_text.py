"""A block that was written for a page's script to parse, as lines that a person can read."""

import json
import re

from .choices import is_heading
from .loose_json import LooseJsonReader
from .plain import plain

_SECTION = re.compile(r"\[(/?)([^\[\]|｜:：]{1,30})\]")
_ROW = re.compile(r"\[([^\[\]|]{1,30})\|([^\[\]]*)\]")
_LABELLED = re.compile(r"[^:：，。！？“”\"]{1,24}[:：|｜]")
# YAML's quotes around a value or an item.
_QUOTED = re.compile(r"""([^:"']{1,30}: |· )(?:"([^"]*)"|'([^']*)')""")
# What a page shows until its script fills it in.
_UNFILLED = re.compile(
    r"(?:[^:：]{1,16}[:： ] ?)?(?:-{2,}(?:[:/ ]+-{2,})*"
    r"|(?:正在)?(?:加载|载入|读取)中?[.…]+|loading[.…]+)",
    re.IGNORECASE,
)


def as_lines(text: str) -> str:
    """From JSON, YAML, `[section]` marks and `[label|value]` rows."""
    if lines := _lines(_parsed(text)):
        return plain("\n".join(lines))
    lines, sections = [], set()
    for line in text.split("\n"):
        if section := _SECTION.fullmatch(line):
            is_end = section[1] or (section[2] in sections and text.endswith(line))
            lines += [] if is_end else [f"{section[2]}:"]
            sections.add(section[2])
        elif quoted := _QUOTED.fullmatch(line):
            lines.append("".join(quoted.groups("")))
        else:
            rows = _ROW.sub(lambda row: f"\n{row[1]}: {row[2].replace('|', '｜')}\n", line)
            lines += filter(None, map(str.strip, rows.split("\n")))
    return "\n".join(lines) or text


def filled_in(text: str) -> str:
    """Less the lines of a page that wait for its script."""
    return "\n".join(line for line in text.split("\n") if not _UNFILLED.fullmatch(line))


def reads_as_status(text: str) -> bool:
    """Whether it has several lines, and most are a label and a value."""
    lines = text.split("\n")
    if lines[0].endswith("。") and not _LABELLED.match(lines[0]):
        return False  # A sentence that leads into a list is an explanation.
    return sum(bool(_LABELLED.match(line)) for line in lines) > max(1, len(lines) / 2)


def _parsed(text: str) -> object:
    if not text.startswith(("{", "[")):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return LooseJsonReader(text).document() if re.match(r"\{\s*[\"']", text) else None


def _lines(value: object, depth: int = 0) -> list[str]:
    if depth > 24 or value in (None, ""):
        return []
    if isinstance(value, list):
        return [line for item in value for line in _lines(item, depth + 1)]
    if not isinstance(value, dict):
        return [str(value)]
    if value.keys() == {"current", "max"}:
        return ["/".join(_lines([value["current"], value["max"]], depth + 1))]
    lines = []
    for key, item in value.items():
        inner, label = _lines(item, depth + 1), key.replace("_", " ")
        if isinstance(item, list) and len(item) == len(inner) and is_heading(label):
            inner = [f"· {line}" for line in inner]
        lines += [f"{label}:", *inner] if len(inner) > 1 else [f"{label}: {x}" for x in inner]
    return lines
