"""Find the writing styles of a preset: the entries of which a user picks one to set the prose.

No one signal holds for most presets, so each entry is scored on several. Sure entries then draw
in the neighbours that look like them, and only families that look like a choice are kept.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from .names import LOCKED, STYLE_WORD, Traits, is_adult
from .sections import Section

SURE = 2
MAX_VARIABLES = 3  # An entry that sets more is the preset's initialiser.
OPENING = 120  # Characters of text in which an entry says what it is.

_STYLE_NAME = re.compile(r"style|文[风風]|[风風]格|wenfeng|prose")
_PROSE_WORD = re.compile(
    r"文[风風笔筆]|(写作|语言|叙事)风格|(writing|prose|narrative)[ _]style|style of"
)
_GENRE = re.compile(
    r"小[说說]|文[学學]|散文|古[风風]|白描|白话|文言|武[侠俠]|仙[侠俠]|网文|童话|意识流|极简|写实|翻译腔|[式风腔体]$"
    r"|galgame|novel|prose|literary|noir|gothic|minimalis|poetic"
)
# What is added to a style, what makes the model follow one, and switches of other kinds.
_NOT_A_STYLE = re.compile(
    r"额外|附加|叠加|补丁|副|[增加][强強]|强化|优化|遵循|基调|示例|范例|说明|必读|思维|思考|检查|自检|锚定"
    r"|人称|字数|抢话|转述|禁词|剧场|状态栏|摘要|总结|选项|^\W*[防抗反禁去]"
    r"|(?<![a-z])(cot|pov|add-?on|enhance\w*|example|read-?me|length|format\w*)(?![a-z])"
)
_GENERAL_WORDS = re.compile(
    r"写作|设[定置]|要求|指[导南]|控制|规[则范]|选择|核心|默认|writing|control|guide\w*|rules?|core|[\W\d_]"
)


def find_styles(sections: Sequence[Section]) -> set[str]:
    """The identifiers of the styles."""
    runs = [run for section in sections if section.listed for run in _runs(section)]
    strays = [
        member
        for section in sections
        if not section.listed
        for member in section.members
        if not _is_ruled_out(member)
    ]
    styles = [member for run in runs if _is_choice(run) for member in run]
    loose = [run[0] for run in runs if len(run) == 1]
    loose += [member for member in strays if _score(member) >= SURE]
    if not styles:
        styles = _scattered(loose)
    marks = {mark for style in styles for mark in _marks(style)}
    emblems = _own_emblems(styles, sections)
    styles += [member for member in loose if not member.entry.enabled and marks & _marks(member)]
    styles += [member for member in strays if member.emblem in emblems]
    return {style.entry.identifier for style in styles}


def _runs(section: Section) -> Iterator[list[Traits]]:
    """Stretches of neighbours that may be styles."""
    heading = section.heading.name if section.heading else ""
    headed = _heads_styles(section.heading)
    if is_adult(heading) and not headed:
        return
    members = [member for member in section.members if not _is_ruled_out(member)]
    scores = {member: _score(member) + headed for member in members}
    found = {member for member in members if scores[member] >= SURE}
    if headed and not found:
        found = {member for member in members if not member.entry.enabled}
    for direction in (members, members[::-1]):
        for before, member in zip(direction, direction[1:], strict=False):
            hinted = scores[member] or not member.entry.enabled
            if before in found and hinted and _are_alike(before, member, scores[member]):
                found.add(member)
    for is_found, run in groupby(members, found.__contains__):
        if is_found:
            yield list(run)


def _heads_styles(heading: Traits | None) -> bool:
    if heading is None:
        return False
    named = STYLE_WORD.search(heading.name) and not re.search(r"思维|cot", heading.name)
    return bool(named or _STYLE_NAME.search(heading.tag))


def _score(member: Traits) -> int:
    variables = member.sets | member.adds
    sure = (
        STYLE_WORD.search(member.title)
        or _STYLE_NAME.search(member.tag.removeprefix("style"))  # A bare <style> is CSS.
        or (len(variables) <= MAX_VARIABLES and _names_style(variables))
    )
    hints = (_GENRE.search(member.title), _PROSE_WORD.search(member.text[:OPENING].lower()))
    return SURE * bool(sure) + sum(map(bool, hints))


def _is_ruled_out(member: Traits) -> bool:
    only_reads = _names_style(member.reads) and not _names_style(member.sets | member.adds)
    nameless = not _GENERAL_WORDS.sub("", STYLE_WORD.sub("", member.title))
    return bool(
        only_reads
        or member.entry.identifier == "main"
        or (
            nameless
            and member.entry.enabled
            and member.title == member.name
            and not _is_numbered(member)
        )
        or LOCKED.search(member.name)
        or _NOT_A_STYLE.search(member.title if not _is_labelled(member) else member.label)
    )


def _is_numbered(member: Traits) -> bool:
    return member.title[-1:].isdigit()


def _is_labelled(member: Traits) -> bool:
    """As in "Style: noir", where the rest of the name is free to say anything."""
    return bool(STYLE_WORD.search(member.label))


def _names_style(variables: frozenset[str]) -> bool:
    return any(_STYLE_NAME.search(variable.lower()) for variable in variables)


def _are_alike(style: Traits, other: Traits, score: int) -> bool:
    if style.label and other.label and _is_labelled(style) and not _is_labelled(other):
        return False
    if (style.tag and style.tag == other.tag) or (style.sets and style.sets == other.sets):
        return True
    return style.emblem == other.emblem and bool(
        score or (style.emblem and not _is_labelled(style))
    )


def _marks(member: Traits) -> set[tuple[str, str]]:
    """What it shares with its family, wherever in the list it stands."""
    marks = {("tag", member.tag), ("label", member.emblem + member.label)}
    marks |= {("variable", variable) for variable in member.sets}
    return {(kind, value) for kind, value in marks if _STYLE_NAME.search(value.lower())}


def _is_choice(run: Sequence[Traits]) -> bool:
    """Most of a choice is switched off. One of adult styles alone is a second axis, for such scenes."""
    enabled = sum(member.entry.enabled for member in run)
    adult = all(is_adult(member.name) for member in run)
    return len(run) > 1 and enabled <= max(len(run) // 2, 1) and not adult


def _scattered(loose: Sequence[Traits]) -> list[Traits]:
    """In a preset with no run of styles: those that plainly call themselves one."""
    return [
        member
        for member in loose
        if _marks(member) and not is_adult(member.name)
        if not member.entry.enabled or "文风" in member.label
    ]


def _own_emblems(styles: Sequence[Traits], sections: Sequence[Section]) -> set[str]:
    """The emblems that styles wear and no other listed entry does."""
    chosen = set(styles)
    others = {
        member.emblem
        for section in sections
        if section.listed
        for member in section.members
        if member not in chosen and not STYLE_WORD.search(member.name)
    }
    return {style.emblem for style in styles} - others - {""}
