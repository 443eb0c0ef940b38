"""The status bar under a reply, short enough for a phone, and the titles of what `more` shows."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ...messages import Language, Text
from ..reply import SidePanel, kind_named
from .views import MAX_CHOICES

MAX_BAR_LINES = 8
# In columns, of which a Chinese character takes two and a phone's row has about 36.
MAX_LINE_WIDTH = 72
SHARED_LINE_WIDTH = 36  # Short lines are joined up to this.

_TAG_NAME = re.compile(r"[A-Za-z][\w:.~-]*", re.ASCII)
# For the page that would have drawn the block, and nothing to a player.
_FOR_THE_PAGE = re.compile(
    r"(?:schema|version|lang|config|theme|layout)(?::.*)?|(?:状态栏|status)[:：]"
    r"|(?:[^:：]{1,24}[:：] ?)?(?:https?://\S+|[\w/-]+\.(?:png|jpe?g|webp|gif|mp[34]))",
    re.IGNORECASE,
)
_CHANGE = re.compile(r"(?:[^:：]*·)?([^:：·]+)[:：] ?(?:.* → )?(.+)")


def status_bar(panels: Sequence[SidePanel], changes: Sequence[str], language: Language) -> str:
    """`changes` are lines on the story's variables, and come first. Ends with what is folded."""
    bars = [panel for panel in panels if _kind(panel) == "status"]
    lines: list[str] = []
    for panel in bars:
        lines += [f"{panel.title}:"] if panel.kind and panel.title and len(bars) > 1 else []
        lines += [line for line in panel.text.split("\n") if not _FOR_THE_PAGE.fullmatch(line)]
    packed = _packed([*changes, *_not_repeating(changes, lines)])
    shown = [_cut(line) for line in packed[:MAX_BAR_LINES]]
    folded = [_title(panel, language) for panel in panels if _is_folded(panel)]
    if shown != packed:
        folded.insert(0, Text("panels.rest_of_status").render(language))
    parts = [Text("panels.bar", lines="\n".join(shown))] if shown else []
    if names := list(dict.fromkeys(folded)):
        key = "panels.folded" if len(names) <= 3 else "panels.many_folded"
        parts.append(Text(key, names=names[:3]))
    return "\n".join(part.render(language) for part in parts)


def titled(panels: Sequence[SidePanel], language: Language) -> list[SidePanel]:
    """Each under its own heading, or else a plain word for its kind."""
    return [replace(panel, title=_title(panel, language)) for panel in panels]


def _kind(panel: SidePanel) -> str:
    return panel.kind or kind_named(panel.title)


def _title(panel: SidePanel, language: Language) -> str:
    # A panel that was stored with no kind has its tag's name for a title.
    if panel.title and (panel.kind or not _TAG_NAME.fullmatch(panel.title)):
        return panel.title
    return Text(f"panels.{_kind(panel)}").render(language)


def _is_folded(panel: SidePanel) -> bool:
    return _kind(panel) != "status" and not 0 < len(panel.choices) <= MAX_CHOICES


def _not_repeating(changes: Sequence[str], lines: Sequence[str]) -> Sequence[str]:
    """Under headings, two lines that read alike may be about different people."""
    if any(map(_is_heading, lines)):
        return lines
    said = {found.groups() for found in map(_CHANGE.fullmatch, changes) if found}
    return [line for line in lines if tuple(re.split("[:：] ?", line, maxsplit=1)) not in said]


def _is_heading(line: str) -> bool:
    return line.endswith((":", "："))


def _packed(lines: Sequence[str]) -> list[str]:
    """A heading such as `Mia:` starts a line, so that no value seems to be somebody else's."""
    packed: list[str] = []
    is_open = False  # Whether the last line may be shared. A table's row may not.
    for line in filter(None, (line.removeprefix("· ").strip() for line in lines)):
        last, is_row = packed[-1] if packed else "", "｜" in line
        width = _width(last + line)
        if _is_heading(last) and width < MAX_LINE_WIDTH:
            packed[-1] = f"{last} {line}"
        elif is_open and not (is_row or _is_heading(line)) and width < SHARED_LINE_WIDTH:
            packed[-1] = f"{last}｜{line}"
        else:
            packed.append(line)
        is_open = not is_row
    return packed


def _width(text: str) -> int:
    return 2 * len(text) - len(text.encode("ascii", "ignore"))


def _cut(line: str) -> str:
    if _width(line) <= MAX_LINE_WIDTH:
        return line
    line = line[:MAX_LINE_WIDTH]
    while _width(line) > MAX_LINE_WIDTH - 2:
        line = line[:-1]
    return line.rstrip() + "…"
