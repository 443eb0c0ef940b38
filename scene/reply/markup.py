"""A reply's tags as a tree.

An HTML parser will not do: it reads `<书名>` and `<正文>` alike as text, and `<Alice>` as a tag.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from .names import HTML, MACHINERY, PAGE, PANEL, STORY, VOID

MAX_DEPTH = 60  # Tags nested deeper are dropped, and their text is kept.

_TAG = re.compile(
    r"<(?P<closes>/?)(?P<name>\d*+[^\W\d_][\w:.·~-]{0,60}+)"
    r"""(?P<attributes>\s(?:=\s*"[^"]*+"|=\s*'[^']*+'|[^<>=]++|=){0,200}+)?(?P<empty>/?)>"""
)
_CUT_TAG = re.compile(r"<(?:/\w*|(?P<name>[a-z]\w*)(?P<attributes>\s[^<>=]*+=[^<>]*+)?)\Z")
_LABELS = re.compile(r"""\b(?:class|id)=["']([^"']*)""")
_PAGE_TAG = re.compile(r"tag=(\w*)")
_CJK_WRAPPER = re.compile(r"\w{0,4}(?:栏|摘要|总结|选项|剧场|面板|水印|声明)")


@dataclass
class MarkupElement:
    """A tag in a reply, HTML or a preset's own, with its content."""

    name: str = ""  # In lower case.
    written: str = ""  # The name as the model wrote it.
    attributes: str = ""
    start: int = 0
    end: int | None = None  # None if it was never closed.
    children: list["MarkupElement | str"] = field(default_factory=list)

    @property
    def tag(self) -> str:
        """What its author called it: of HTML its classes, and of a page the block that it drew."""
        if self.name == PAGE:
            return "".join(_PAGE_TAG.findall(self.attributes))
        is_html = self.name in HTML and self.name != "summary"
        return " ".join(_LABELS.findall(self.attributes)) if is_html else self.written

    def elements(self) -> Iterator["MarkupElement"]:
        """All those inside it, at any depth."""
        for child in self.children:
            if isinstance(child, MarkupElement):
                yield child
                yield from child.elements()


def parse(text: str) -> MarkupElement:
    cut = _CUT_TAG.search(text)
    if cut and (not cut["name"] or cut["attributes"] or len(cut["name"]) > 2):
        text = text[: cut.start()]
    tags = list(_TAG.finditer(text))
    last_closed = {tag["name"].lower(): tag.start() for tag in tags if tag["closes"]}
    stack = [MarkupElement()]
    position = 0
    for tag in tags:
        name = tag["name"].lower()
        if not (tag["closes"] or last_closed.get(name, -1) > tag.start() or _is_lone_tag(tag)):
            continue
        stack[-1].children.append(text[position : tag.start()])
        position = tag.end()
        if tag["closes"]:
            depth = next((n for n in range(len(stack) - 1, 0, -1) if stack[n].name == name), 0)
            if depth:
                stack[depth].end = tag.end()
                del stack[depth:]
        elif len(stack) <= MAX_DEPTH:
            element = MarkupElement(name, tag["name"], tag["attributes"] or "", tag.start())
            stack[-1].children.append(element)
            if name in VOID or tag[0].endswith("/>"):
                element.end = tag.end()
            else:
                stack.append(element)
    stack[-1].children.append(text[position:])
    return stack[0]


def _is_lone_tag(tag: re.Match[str]) -> bool:
    """Whether something in angle brackets that is never closed is markup all the same."""
    name, attributes, text = tag["name"], (tag["attributes"] or "").strip(), tag.string
    if tag[0].endswith("/>") or re.match(r"""[\w:-]+=["'#\w]""", attributes):
        return True
    if attributes not in ("", "open"):
        return False
    if name.lower() in HTML or STORY.search(name):
        return True
    if not name.isascii():
        return bool(_CJK_WRAPPER.fullmatch(name))
    starts_line = tag.start() == 0 or text[tag.start() - 1] == "\n"
    ends_line = text[tag.end() : tag.end() + 1] in ("", "\n")
    known = PANEL.search(name) or MACHINERY.search(name) or "_" in name
    return bool(
        known or (starts_line and ends_line) or (name.islower() and (starts_line or ends_line))
    )
