"""A story as one HTML file to read on a phone. It runs nothing and loads nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from html import escape

from ...messages import Language, Text
from ...tavern.chatlog import ChatLogLine
from .shelf import ListedStory

NAMES_SHOWN = 8

_SPEECH = re.compile(r'(“[^“”]*”|「[^「」]*」|"[^"]*")')
_HEAD = """<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark;
  --paper: #faf7f1; --ink: #2b2722; --faint: #70675b; --move: #efe8da; --speech: #8a4516 }
@media (prefers-color-scheme: dark) { :root {
  --paper: #1c1b19; --ink: #dcd6cb; --faint: #a0978a; --move: #2d2a26; --speech: #e3b381 } }
body { max-width: 36em; margin: auto; padding: 2.5em 1.2em 4em; overflow-wrap: anywhere;
  background: var(--paper); color: var(--ink); font: 1.1rem/1.85 system-ui, sans-serif }
h1 { margin: 0; font-size: 1.6em; line-height: 1.4 }
h1, h2, header, nav { text-align: center }
h2, header p, nav, b { color: var(--faint); font-size: .8em; font-weight: normal }
h2 { margin: 3em 0 1.5em; padding-top: 1em; border-top: 1px solid var(--move) }
nav a { display: inline-block; padding: .4em .7em; color: inherit }
section { content-visibility: auto; contain-intrinsic-size: auto 2000em }
p { margin: .7em 0 }
b { display: block }
span { color: var(--speech) }
.user { width: fit-content; margin: 1.5em 0 1.5em auto; max-width: 80%; padding: .5em 1em;
  border-radius: 1em 1em .2em; background: var(--move) }
.user p { margin: 0 }
</style>"""


@dataclass
class StoryBook:
    """Lays out a story a section at a time. The front comes last: it lists the days."""

    story: ListedStory
    language: Language
    narrator: str  # Replies bear a name only once somebody else has spoken, as in a group's log.
    _names: dict[str, None] = field(default_factory=dict)
    _days: list[date] = field(default_factory=list)
    _has_cast: bool = False

    def section(self, lines: Sequence[ChatLogLine]) -> str:
        """A browser lays out only the sections near the screen."""
        parts = []
        for line in lines:
            self._names[line.name] = None
            if line.when and [day := line.when.date()] != self._days[-1:]:
                parts.append(f'<h2 id="day{len(self._days)}">{day}</h2>\n')
                self._days.append(day)
            self._has_cast |= line.role != "user" and line.name != self.narrator
            parts.append(_line(line, is_named=self._has_cast))
        return f"<section>{''.join(parts)}</section>\n"

    def front(self) -> str:
        name, names = escape(self.story.name), list(self._names)[:NAMES_SHOWN]
        facts = Text("stories.page_facts", names=names, turns=self.story.turns)
        links = "".join(f'<a href="#day{n}">{day}</a>' for n, day in enumerate(self._days))
        label = Text("stories.page_days").render(self.language)
        contents = f"<nav><details><summary>{label}</summary>{links}</details></nav>\n"
        return (
            f'<!doctype html>\n<html lang="{self.language}">\n{_HEAD}\n<title>{name}</title>\n'
            f"<header><h1>{name}</h1><p>{escape(facts.render(self.language))}</p></header>\n"
            + (contents if len(self._days) > 1 else "")
        )


def _line(line: ChatLogLine, *, is_named: bool) -> str:
    text = "".join(
        f"<p>{_paragraph(each)}</p>" for each in line.content.splitlines() if each.strip()
    )
    if line.role == "user":
        return f'<div class="user"><b>{escape(line.name)}</b>{text}</div>\n'
    name = f"<b>{escape(line.name)}</b>" if is_named else ""
    return f"<div>{name}{text}</div>\n"


def _paragraph(text: str) -> str:
    parts = enumerate(map(escape, _SPEECH.split(text)))
    return "".join(f"<span>{part}</span>" if index % 2 else part for index, part in parts)
