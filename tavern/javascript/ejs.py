"""The `<% %>` syntax: a text as prose and code, and texts joined where a block spans them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from ..macros.inert import escape_sign
from .code import ScannedCode, scan

_SIGN = re.compile(r"<%%|%%>|<%[_=#-]?")
_LITERAL_SIGNS = {"<%%": f"<{escape_sign('%')}", "%%>": f"{escape_sign('%')}>"}
_DROPPED_AFTER = {"_": re.compile(r"[ \t]*(?:\r?\n)?"), "-": re.compile(r"(?:\r?\n)?")}
_BRACKET = re.compile(r"[{}]")
_NAME = re.compile(r"(?<![\w$])(?<![^.]\.)(?!\d)[\w$]+")
_VAR = re.compile(r"\bvar\s+((?!\d)[\w$]+)")
_DECLARES = re.compile(r"\b(?:const|let|var|function|class)\b")
_KEYWORDS = """arguments await break case catch class const continue debugger default delete do else
    enum export extends false finally for function if import in instanceof let new null return super
    switch this throw true try typeof undefined var void while with yield"""
_RESERVED = frozenset(_KEYWORDS.split())


@dataclass(frozen=True)
class TemplateTag:
    """The code of one tag."""

    code: ScannedCode
    prints: bool


@dataclass(frozen=True)
class ParsedTemplate:
    """A text in parts. Depths count the blocks that are open, from 0 at its start."""

    parts: tuple[str | TemplateTag, ...]
    depths: tuple[int, ...]  # Before each part, and at the end.
    lowest: int
    names: frozenset[str]  # All that its code mentions.
    declares: bool
    hoisted: frozenset[str]  # Those after a `var`.


def has_template(text: str) -> bool:
    return "<%" in text


@lru_cache(maxsize=1024)
def parse_template(text: str) -> ParsedTemplate:
    parts = tuple(part for part in _parts(text) if part) if has_template(text) else (text,)
    bare = [part.code.bare if isinstance(part, TemplateTag) else "" for part in parts]
    code = "\n".join(bare)
    steps = (1 if sign == "{" else -1 for sign in _BRACKET.findall(code))
    return ParsedTemplate(
        parts=parts,
        depths=tuple(accumulate((b.count("{") - b.count("}") for b in bare), initial=0)),
        lowest=min(accumulate(steps, initial=0)),
        names=frozenset(filter(_is_name, _NAME.findall(code))),
        declares=bool(_DECLARES.search(code)),
        hoisted=frozenset(filter(_is_name, _VAR.findall(code))),
    )


def spans(templates: Sequence[ParsedTemplate]) -> Iterator[range]:
    """The runs of texts that must run as one. A block that never closes joins nothing."""
    depths = list(accumulate((template.depths[-1] for template in templates), initial=0))
    ends: dict[int, int] = {}
    waiting: list[int] = []
    for place, depth in enumerate(depths):
        while waiting and depths[waiting[-1]] >= depth:
            if depths[start := waiting.pop()] == depth:
                ends[start] = place
        waiting.append(place)
    start = 0
    while start < len(templates):
        end = ends.get(start, start + 1)
        yield range(start, end)
        start = end


def unconditional_prose(templates: Sequence[ParsedTemplate]) -> list[str]:
    """For a run of texts whose code cannot run: what each would say whatever the values are."""
    starts = list(accumulate((template.depths[-1] for template in templates), initial=0))
    lowest = min(start + t.lowest for start, t in zip(starts, templates, strict=False))
    return [
        "".join(
            part
            for part, depth in zip(template.parts, template.depths, strict=False)
            if isinstance(part, str) and start + depth == lowest
        )
        for start, template in zip(starts, templates, strict=False)
    ]


def statements(
    template: ParsedTemplate, place: int, expand: Callable[[str], str], prose: list[str]
) -> str:
    """JavaScript that writes the text at `place`. It names its prose by number in `prose`."""
    lines = []
    for part in template.parts:
        if isinstance(part, str):
            lines.append(f"__prose({place}, {len(prose)})")
            prose.append(part)
        elif not part.prints:
            lines.append(part.code.with_macros(expand))
        elif end := len(part.code.bare.rstrip().rstrip(";")):
            value = ScannedCode(part.code.text[:end], part.code.bare[:end])
            lines.append(f"__print({place}, {value.with_macros(expand)}\n)")
    return "\n;".join(lines)


def _is_name(word: str) -> bool:
    return word not in _RESERVED and word.replace("$", "_").isidentifier()


def _parts(text: str) -> Iterator[str | TemplateTag]:
    at = 0
    while sign := _SIGN.search(text, at):
        before = text[at : sign.start()]
        yield before.rstrip(" \t") if sign[0] == "<%_" else before
        at = sign.end()
        if sign[0] in _LITERAL_SIGNS:
            yield _LITERAL_SIGNS[sign[0]]
            continue
        end = text.find("%>", at)
        if end < 0:  # The rest is code, and a syntax error.
            yield TemplateTag(scan("<%"), prints=False)
            return
        code, at = text[at:end], end + 2
        if dropped := _DROPPED_AFTER.get(code[-1:]):
            code, at = code[:-1], at + len(m[0] if (m := dropped.match(text, at)) else "")
        if sign[0] != "<%#":
            yield TemplateTag(scan(code), prints=sign[0] in ("<%=", "<%-"))
    yield text[at:]
