"""Separate a reply's story from its JSON trailer, however the model has mangled that."""

import re
from dataclasses import dataclass

from ...unicode import whole_characters
from .joining import FENCE_AFTER, joined
from .loose_json import LooseJsonReader
from .markers import ANY_MARKER, ANY_SECTION, MARKER
from .sections import SECTIONS, Trailer, gather, take_variables
from .thinking import without_thinking
from .whispers import without_whispers

_QUOTE = r"""\\?["'“”‘’]"""
_SECTION_KEY = rf"(?:{_QUOTE})?(?<![A-Za-z_]){ANY_SECTION}(?:{_QUOTE})?[ \t]*[:：]"
_START = re.compile(
    rf"(?P<marker>{ANY_MARKER})|\{{(?=\s*+(?:{_QUOTE}|//|[\w.]{{1,64}}[:：]))|{_SECTION_KEY}"
)
_UP_TO_JSON = re.compile(rf"""(?:[\s:："'\[]|```(?i:json\w?)?|`)*+(?=\{{|{ANY_SECTION})""")
_TRAILING_MARKS = re.compile(
    r"""(?:\s*+[}\]](?!\w)|[,;])*+(?:["'](?![^\s<])|\s*+"\w*+"?\Z)?(?:<<<[A-Z]*+(?=\s))?"""
)
# After a break in the JSON: the rest of its line, and the lines that still look like it.
_WRECKAGE = re.compile(
    r"""(?:(?:[^\n<}\]]{0,2000}+[}\]])++|[ \t,]*\\?["'][^\n<]*)?[ \t,]*"""
    r"""(?:\s*\n(?:[ \t]*(?:[{}\]]|\[[{"\s]|"[^"\n]*(?:"\s*:|"?\Z))|[ \t]+[\w-]+:)[^\n<]*)*+"""
)
_MARKER_NEXT = re.compile(rf"\s*{ANY_MARKER}(?!\s*[{{`])")
_STORY_NEXT = re.compile(rf"""\s*+(?!{ANY_MARKER}|[,/`]|[^\n<]{{0,200}}(?:":|[}}\]]<))""")
_CUT_OFF = re.compile(
    r"""(?:```\w*\s*)?(?:(<<+/?|^<)([A-Z]*)|\{\s*"(\w*)"?|(?<=\n)\{\s*)\Z""", re.MULTILINE
)
_JSON_SIGNS = re.compile(r'[{}]|":|```json')
# Ours even with no section's name. It is only hidden, since it may be a copy of a player's words.
_OURS = re.compile(
    rf'{ANY_SECTION}|"type": ?"(?:Action\.Submit|TextBlock|Input\.[A-Z]\w+)"'
    r'|"action": ?"(?:roll|mcp_\w+)",\s*"parameters"'
)
_FULL_WIDTH = re.compile(
    rf"(?:｛\s*+(?:{_QUOTE}|＂)?{ANY_SECTION}|{ANY_SECTION}(?:{_QUOTE})?[:：] ?[｛［])"
    rf".*?(?={ANY_MARKER}|\n[ \t\r]*\n|\Z)",
    re.DOTALL,
)
# The note that follows the state in the prompt, copied whole or in part.
_NOTE = re.compile(
    r"[(（](?:That is the current state[;.]|以上是当前状态[，。])[^()（）\n]{0,300}+[)）]"
)
_NARROW = str.maketrans("｛｝［］＂", '{}[]"')
_NAMES = (*SECTIONS, "whisperto")
_STORY_KEYS = ("story", "scene", "narrative", "content", "text", "reply", "正文", "故事")


@dataclass(frozen=True)
class SplitReply:
    """A reply's story and its trailer."""

    story: str
    trailer: Trailer


def split_reply(text: str, prefill: str = "") -> SplitReply:
    """The story, as the model marked it up, and the trailer. Thinking is in neither."""
    text = without_thinking(whole_characters(text), prefill)
    text = _FULL_WIDTH.sub(lambda wide: wide[0].translate(_NARROW), _NOTE.sub("", text))
    text, whispers = without_whispers(text)
    trailer = Trailer(whispers=whispers)
    nested: list[str] = []  # The story, if the model has made its whole reply one object.
    pieces: list[str] = []  # The text around markers and JSON.
    enclosed: set[int] = set()  # The pieces that lie between two markers.
    opened: int | None = None
    kept = position = 0
    after_json = False
    while found := _START.search(text, position):
        start = found.start()
        leads = _UP_TO_JSON.match(text, found.end()) if found["marker"] else None
        if found["marker"] and not leads:
            pieces.append(text[kept:start])
            if opened is not None:
                enclosed.update(range(opened, len(pieces)))
            closes = opened is not None or (after_json and not pieces[-1].strip("` \r\n"))
            opened = None if closes else len(pieces)
            kept = position = found.end()
            after_json = False
            continue
        reader = LooseJsonReader(text, leads.end() if leads else start)
        members = reader.document()
        position = max(reader.position, found.end())
        if not gather(members, trailer):
            if leads or _MARKER_NEXT.match(text, position):
                inner = members.get("variables")
                take_variables(inner if isinstance(inner, dict) else members, trailer)
            elif not _OURS.search(text, start, position):
                continue  # Some JSON that the story itself shows.
        else:
            nested += (told for key in _STORY_KEYS if isinstance(told := members.get(key), str))
        pieces.append(text[kept:start])
        if leads:
            opened = len(pieces)
        rest = (_WRECKAGE if reader.broken else _TRAILING_MARKS).match(text, position)
        assert rest
        if leads and "`" in leads[0]:
            rest = FENCE_AFTER.match(text, rest.end()) or rest
        kept = rest.end()
        position, after_json = kept, True
        if not reader.broken and _STORY_NEXT.match(text, kept):
            opened = None
    pieces.append(_without_cut_off_start(text[kept:]))
    if opened is not None and not after_json and _JSON_SIGNS.search(pieces[-1]):
        enclosed.add(len(pieces) - 1)

    story = joined([piece for index, piece in enumerate(pieces) if index not in enclosed])
    # A model may put the markers around its story too.
    story = story or joined([piece for piece in pieces if not _JSON_SIGNS.search(piece)])
    return SplitReply(story or joined(nested), trailer)


def _without_cut_off_start(text: str) -> str:
    """Drop a trailer that the reply limit ended before it could be known for one."""
    found = _CUT_OFF.search(text, max(0, len(text) - 60))
    if not found:
        return text
    if found[1]:
        begun = MARKER.lstrip("<").startswith(found[2])
    else:
        begun = any(name.startswith((found[3] or "").replace("_", "")) for name in _NAMES)
    return text[: found.start()] if begun else text
