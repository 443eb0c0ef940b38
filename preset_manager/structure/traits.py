"""What an entry's name and text say about it. Presets have no fields for any of this."""

import re
from dataclasses import dataclass

from ...tavern.preset import PresetEntry
from ...unicode import folded

MAX_NAME = 200  # Characters of a name that are read.
MAX_HEADING_TEXT = 300

STYLE_WORD = re.compile(
    r"文[风風体體]|[笔筆][风風]|[风風]格|wenfeng|(?<![a-z])(styles?|authors)(?![a-z])"
)
PROSE = r"prose(?![ _-]?(guide|rule))"  # Rules for all prose are not a choice of it.
STYLE_TAG = re.compile(rf"style|文[风風]|[风風]格|wenfeng|{PROSE}")  # Or a variable.
PICK_ONE = re.compile(
    r"[选選择擇][一1]|[单單][选選]|[只必]能?[开開选選][一1]"
    r"|(pick|choose|select|enable) (only )?(one|1)\b|only one"
)
GUIDE = re.compile("指南|zhinan", re.IGNORECASE)
FILL_IN = re.compile(r"自己?[定订訂][义義]|自己?[填加缝縫]|空位|custom|your own")
LOCKED = re.compile(
    r"[别別勿][关關动動]|不[要能][关關动動]|必[开開]|🔒|do(n't| not) (disable|touch)"
)

_ASIDE = re.compile(r"\([^()]*\)")
_START_WORDS, _END_WORDS = "开始|開始|开启", "结束|結束|封存"
# Arrows, and the corners of a box that is drawn around a part of the list.
_START_SIGNS, _END_SIGNS = "⬇↓⇓⤵🔽👇┐-┓╔╗", "⬆↑⇑👆┘-┛╚╝"
_RULE = re.compile(
    r"^\W*([-=—━─_~*#]{2}|[━█-▏])|[-=—━─]{3}\W*$"
    rf"|[{_START_SIGNS}{_END_SIGNS}]|以下|下面|below|文风(选择|列表)"
)
_EDGE = re.compile(rf"({_START_WORDS}|{_END_WORDS})\W*$|(?<![a-z])(start|begin|end)(?![a-z])")
_CLOSING = re.compile(rf"{_END_WORDS}|[{_END_SIGNS}]|(?<![a-z])end(?![a-z])|^\W*/[^/]*$|</")
_NOT_THE_TOPIC = re.compile(rf"{_START_WORDS}|{_END_WORDS}|\b(start|begin|end)\b|[\W_]")
_COMMENT = re.compile(r"\{\{\s*//(?:[^{}]++|\{\{[^{}]*+\}\})*+\}\}")
_SILENT = re.compile(
    r"\{\{trim\}\}|</?[^<>\n]{1,60}>|\{\{set(global)?var::[^:{}]*::\s*\}\}|\s+", re.I
)
_SET = re.compile(r"\{\{\s*set(?:global)?var::([^:{}]+)::\s*+(?!\}\})", re.I)
_ADD = re.compile(r"\{\{\s*add(?:global)?var::([^:{}]+)::", re.I)
_GET = re.compile(r"\{\{\s*get(?:global)?var::([^:{}]+)\}\}", re.I)
_FIRST_TAG = re.compile(r"\s*+(?:[^<\n]{0,80}\n\s*+)?<([^\W\d][\w-]{0,40})[^<>\n]{0,60}>")


@dataclass(frozen=True, eq=False)
class EntryTraits:
    """The features of an entry by which styles, groups and headings are recognised."""

    entry: PresetEntry
    name: str  # In lower case, with full-width letters and signs made plain.
    title: str  # The name less its asides in brackets.
    emblem: str  # The emoji and signs that lead the name.
    label: str  # What stands before a colon or the like, as in "Mood: calm".
    text: str  # The content less its comments.
    size: int  # Characters of text that are not tags or white space.
    tag: str  # The tag that the text opens with, perhaps after a line, in lower case.
    sets: frozenset[str]  # Variables that it gives a value.
    adds: frozenset[str]
    reads: frozenset[str]

    @property
    def is_labelled_style(self) -> bool:
        """As in "Style: noir", where the rest of the name is free to say anything."""
        return bool(STYLE_WORD.search(self.label))

    @property
    def is_heading(self) -> bool:
        """It divides the list, or opens or closes a part of the prompt."""
        name = self.title if self.is_labelled_style else self.name
        marked = _RULE.search(name) or _EDGE.search(self.title)
        if self.size == 0 and not FILL_IN.search(self.name):
            return True
        return self.size <= MAX_HEADING_TEXT and bool(marked)

    @property
    def is_closing(self) -> bool:
        return bool(_CLOSING.search(self.name))

    @property
    def topic(self) -> str:
        """What a heading has in common with the entry that closes it."""
        return _NOT_THE_TOPIC.sub("", self.title)


def traits_of(entry: PresetEntry) -> EntryTraits:
    name = plain_name(entry.name)
    title = _ASIDE.sub("", name).strip()
    words = re.sub(r"^\W+", "", title)
    label = re.match(r"([^:|丨《-]{1,30})[:|丨《-]", words)
    text = _COMMENT.sub("", entry.content)
    tag = _FIRST_TAG.match(text.replace("{{trim}}", ""))
    return EntryTraits(
        entry=entry,
        name=name,
        title=title,
        emblem=re.sub(r"[\s\ufe0f]", "", title.removesuffix(words)),
        label=label[1].strip() if label else "",
        text=text,
        size=len(_SILENT.sub("", text)),
        tag=tag[1].lower() if tag else "",
        sets=frozenset(variable.strip() for variable in _SET.findall(text)),
        adds=frozenset(variable.strip() for variable in _ADD.findall(text)),
        reads=frozenset(variable.strip() for variable in _GET.findall(text)),
    )


def is_style_tag(tag: str) -> bool:
    return tag != "style" and bool(STYLE_TAG.search(tag.lower()))  # A bare <style> is CSS.


def is_guide(name: str) -> bool:
    """A guide or a list of banned words: what is sent of a preset that has no order."""
    return bool(GUIDE.search(name)) or "禁词" in name


def plain_name(name: str) -> str:
    return folded(name[:MAX_NAME])
