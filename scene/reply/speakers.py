"""Cut a story where the model begins to speak for a player."""

import re
from collections.abc import Collection, Iterator

from .choices import is_heading
from .elements import swallows_story
from .markup import MarkupElement, parse
from .names import HTML, MACHINERY, PANEL, PROSE, STORY

_TAG = re.compile(r"</?[^\W\d][^<>\n]{0,200}>")
_FENCED = re.compile(r"(```.*?(?:```|\Z))", re.DOTALL)
_COMMAND = re.compile(r"\s*_\.\w+\(")
_TITLE = re.compile(r"[\W_]{0,8}+([^\W_][\w ]{0,24}+)[\W_]{0,8}")
_ROSTER = re.compile(r"属性|好感|在场|队伍|人物|角色|party|characters|inventory", re.IGNORECASE)
_ROW = re.compile(r"[^:：，。！？“”\"]{1,24}[:：|｜]|\s*(?:[-*·•|【\[]|\w[.、)])")
_SPEECH = re.compile(r"[“\"「。！？!?…~～我]|\.(?!\d)|\bI\b")
_FIGURES = re.compile(r"[|｜]|\d ?[/%]|[:：=] ?\d|\b[HMS]P\b")
_TOLD = re.compile(r"[。！？.!?…”\"」~～]|[:：].|.{20}")
# A line that leads into a letter, where `阿栗：` is whom it is to.
_LETTER = re.compile(
    r"(?:写[着道]|(?:信[上里中纸]|[纸字便]条)[^。！？说]{0,6}|\b(?:reads?|letter|note))[:：]\Z",
    re.IGNORECASE,
)
# `【阿栗】你推开门。` is the narrator's answer to her, and `【阿栗】的剑` only marks her name.
_ANSWER = re.compile(
    r"(?:你(?![好们是])|your? (?!are))(?:(?!\bI\b)[^我？！?!“\"]){4,}+(?:[“\"]|\Z)|[的和与、]|'s ",
    re.IGNORECASE,
)


def without_players_lines(story: str, names: Collection[str], cast: Collection[str] = ()) -> str:
    """Status bars and update blocks stay, and so does a story that is nothing but such lines.

    Before the story has begun, a player's line only restates the move, and goes alone. In a
    `cast` of several, the story goes on where one of them speaks.
    """
    label = speaker_label(names)
    if not names or not any(label.match(_TAG.sub("", line)) for line in story.split("\n")):
        return story
    kept: list[str] = []
    goes_on = speaker_label(cast)
    has_begun = is_cut = False
    for piece, is_story in _pieces(story):
        if not is_story:
            kept.append(f"\n{piece}" if is_cut else piece)
            continue
        for line, words, is_row, neighbours in _lines(piece):
            is_cut = is_cut and not (cast and goes_on.match(words))
            if is_row:
                kept.append(line)
            elif is_cut or _is_spoken(label.match(words), neighbours):
                is_cut = has_begun
                kept += _TAG.findall(line)
            else:
                has_begun = has_begun or bool(_TOLD.search(words))
                kept.append(line)
    return "".join(kept).strip() if has_begun else story


def speaker_label(names: Collection[str]) -> re.Pattern[str]:
    """`阿栗：`, `**阿栗**:`, `阿栗（笑）：` or `【阿栗】` at the start of a line."""
    one = f"(?:{'|'.join(map(re.escape, names))})"
    name = f"{one}(?:(?:[、和与&/]|, | & | and ){one}){{0,8}}"
    return re.compile(
        rf"^[ \t>*_]{{0,8}}+(?:(?P<marked>【{name}】)[*_]{{0,3}}[:：]?"
        rf"|(?:{name}|\[{name}\])[*_ ]{{0,3}}"
        rf"(?:[（(][^()（）\n]{{1,30}}[）)][*_ ]{{0,3}})?[:：])[*_ ]*+",
        re.IGNORECASE | re.MULTILINE,
    )


def _is_spoken(label: re.Match[str] | None, neighbours: tuple[str, str]) -> bool:
    if not label:
        return False
    below = neighbours[1]
    said = label.string[label.end() :]
    if label["marked"] and _ANSWER.match(said or below):
        return False
    if not said:  # A heading: of her speech, or of her part of a status bar.
        return bool(_SPEECH.search(below)) and not _ROW.match(below)
    if _FIGURES.search(said) and not re.search(r"[“\"「我？！?!]|\bI\b", said):
        return False
    rows = [line for line in neighbours if _ROW.match(line) and not label.re.match(line)]
    is_among_rows = not all(map(_SPEECH.search, rows))
    return bool(_SPEECH.search(said)) or not (is_among_rows or re.search(r"\d", said))


def _lines(piece: str) -> Iterator[tuple[str, str, bool, tuple[str, str]]]:
    """Each line, its words, whether it is a command, row or salutation, and the words around."""
    lines = piece.splitlines(keepends=True)
    words = ["", *(_TAG.sub("", line).strip() for line in lines), ""]
    in_panel, before = False, ""
    for line, above, own, below in zip(lines, words, words[1:], words[2:], strict=False):
        if (title := _TITLE.fullmatch(own)) and _names_a_panel(title[1], own):
            in_panel = True
        elif own and not _ROW.match(own):
            in_panel = False
        is_kept = in_panel or _COMMAND.match(own) or _LETTER.search(before[-20:])
        yield line, own, bool(is_kept), (above, below)
        before = own or before


def _names_a_panel(title: str, line: str) -> bool:
    is_named = PANEL.search(title) or _ROSTER.search(title)
    return is_heading(line) or bool(is_named and not _SPEECH.search(line))


def _pieces(story: str) -> Iterator[tuple[str, bool]]:
    """The whole text in order, and of each piece whether it is story."""
    position = 0
    for start, end in [*_asides(parse(story), len(story)), (len(story), len(story))]:
        for index, piece in enumerate(_FENCED.split(story[position:start])):
            yield piece, index % 2 == 0
        if start < end:
            yield story[start:end], False
        position = end


def _asides(parent: MarkupElement, end: int) -> Iterator[tuple[int, int]]:
    inner = [child for child in parent.children if isinstance(child, MarkupElement)]
    beside_story = any(STORY.search(child.name) for child in inner)
    for child in inner:
        is_prose = STORY.search(child.name) or PROSE.search(child.name) or swallows_story(child)
        is_named = PANEL.search(child.tag) or MACHINERY.search(child.name)
        is_box = child.name in ("details", "table", "html", "style", "script")
        if not is_prose and (is_named or is_box or (beside_story and child.name not in HTML)):
            yield child.start, child.end or end
        else:
            yield from _asides(child, child.end or end)
