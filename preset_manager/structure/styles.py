"""Find the writing styles of a preset: the entries of which a user picks one to set the prose.

No one signal holds for most presets, so each entry is scored on several. Sure entries then draw
in the neighbours that look like them, and only runs that look like a choice are kept. What the
author says in names and headings outranks what is guessed from texts and neighbours.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from statistics import median_high

from ...tavern.preset import BUILT_IN, Preset, PresetEntry
from .adult import is_adult, is_adult_part
from .sections import PresetSection
from .traits import (
    LOCKED,
    MAX_HEADING_TEXT,
    PICK_ONE,
    PROSE,
    STYLE_TAG,
    STYLE_WORD,
    EntryTraits,
    is_guide,
    is_style_tag,
    traits_of,
)

Run = tuple[EntryTraits, ...]

SURE = 2
MAX_VARIABLES = 3  # An entry that sets more is the preset's initialiser.
MAX_ON = 2  # Under a heading with more entries on, they are rules and not a choice.
HABIT = 3  # So many neighbours that call themselves styles show how the author names one.
OPENING = 120  # Characters of text in which an entry says what it is.

_PROSE_WORD = re.compile(
    r"文[风風笔筆]|(写作|语言|叙事)风格|(writing|prose|narrative)[ _]style|style of"
)
_WRITING = re.compile(rf"{_PROSE_WORD.pattern}|[笔筆][风風]|作家|authors|{PROSE}")
_GENRE = re.compile(
    r"小[说說]|文[学學]|散文|古[风風]|白描|白话|文言|武[侠俠]|仙[侠俠]|网文|童话|意识流|极简"
    r"|写实|[风腔]$|galgame|novel|prose|literary|noir|gothic|minimalis|poetic"
)
# What is added to a style, what makes the model follow one, and switches of other kinds.
_NOT_A_STYLE = re.compile(
    r"额外|附加|叠加|补丁|副|次要|[增加][强強]|强化|优化|遵循|示例|范例|说明|必读"
    r"|思维|思考|检查|自检|锚定|人称(?!文风)|字数|抢话|转述|禁词|小剧场|状态栏|摘要|总结|选项"
    r"|(对[话白]|台词|[绘插生]?[画图]|美化|排版|战斗|吐槽)风格"
    r"|(dialogue|combat|art|image)\b.* style"
    r"|(?<![a-z])(cot|pov|add-?on|enhance\w*|example|read-?me|length|format\w*)\b"
)
# These say so too, unless the name ends by calling itself a style.
_HARDLY_A_STYLE = re.compile(
    r"^(?!.*文风\W*[\d.]*$)(\W*(防|抗|禁(?!忌))|.*(基调|氛围|模式|标题|技巧))"
)
_STYLE_ASIDE = re.compile(r"文风\)|\((风格|style)\)")
_OTHER_STYLE = re.compile(r"visual|format|image|font|css")  # In the name of a variable.
_THINKING = re.compile(r"思[维維考]|(?<![a-z])(cot|think\w*|reasoning)(?![a-z])")
_GENERAL_WORDS = re.compile(
    rf"{PICK_ONE.pattern}|可?多选|写作|设[定置]|要求|指[导南]|控制|规[则范]|选择|核心|writing|control|guide\w*|rules?|core|\W"
)


def find_styles(sections: Sequence[PresetSection], *, has_order: bool) -> set[str]:
    """The identifiers of the styles."""
    runs = {run: section for section in sections if section.listed for run in _runs(section)}
    choices = _plainest({run: section for run, section in runs.items() if _is_choice(run)})
    strays = [m for s in sections if not s.listed for m in s.members if not _is_ruled_out(m)]
    loose = [member for run in runs if run not in choices for member in run]
    loose += [member for member in strays if _score(member) >= SURE]
    styles = [member for run in choices for member in run] or _scattered(loose)
    marks = {mark for style in styles for mark in _marks(style)}
    emblems = _own_emblems(styles, sections)
    styles += [member for member in loose if not member.entry.enabled and marks & _marks(member)]
    styles += [member for member in strays if member.emblem in emblems]
    if not has_order:
        styles += [m for s in sections for m in s.members if re.search("文风|✔", m.name)]
        styles = [style for style in styles if not is_guide(style.name)]
    return {style.entry.identifier for style in styles}


def find_frames(sections: Sequence[PresetSection], styles: Collection[str]) -> Iterator[str]:
    """The entries that announce the styles and their end, and so belong beside them."""
    for section in sections:
        if any(member.entry.identifier in styles for member in section.members):
            for frame in (section.heading, section.closer):
                if frame and _heads_styles(frame):
                    yield frame.entry.identifier


def find_slots(preset: Preset, styles: Sequence[PresetEntry]) -> Iterator[str]:
    """The built-in entries that the author has renamed, and uses only to print the style."""
    for key in BUILT_IN.intersection(preset.entries) - {"main"}:
        slot = traits_of(preset.entries[key])
        is_frame = STYLE_WORD.search(slot.title) and slot.size <= MAX_HEADING_TEXT
        if is_frame and any(slot.reads & traits_of(style).sets for style in styles):
            yield key


def _runs(section: PresetSection) -> Iterator[Run]:
    """Stretches of neighbours that may be styles."""
    announced = any(map(_heads_styles, (section.heading, section.closer)))
    is_thinking = any(_THINKING.search(title.title) for title in section.titles)
    if not announced and (is_thinking or is_adult_part(section)):
        return
    members = [member for member in section.members if not _is_ruled_out(member)]
    scores = {member: _score(member) for member in members}
    found = {member for member in members if scores[member] >= SURE}
    off = [member for member in members if not member.entry.enabled]
    few_on = len(members) - len(off) <= MAX_ON
    headed = announced or (section.in_style_tags and few_on)
    if headed:
        is_menu = few_on and not found
        found |= {member for member in off if scores[member] or is_menu}
    for pair in pairwise(members):
        if pair[0].emblem == pair[1].emblem and all(_GENRE.search(m.title) for m in pair):
            found.update(pair)
    for direction in (members, members[::-1]):
        for style, member in pairwise(direction):
            if style in found and _are_alike(style, member, hinted=bool(scores[member] + headed)):
                found.add(member)
    if not _heads_styles(section.closer):
        found = _by_habit(members, found)
    for is_found, run in groupby(members, found.__contains__):
        if is_found:
            yield tuple(run)


def _by_habit(members: Sequence[EntryTraits], found: set[EntryTraits]) -> set[EntryTraits]:
    """Where styles say what they are, an entry with their prefix that does not is something else.

    In a short gap between two of them, though, the author only left the word out.
    """
    rows = [list(row) for _, row in groupby(members, lambda m: (_is_named(m), m.emblem))]
    emblems = {row[0].emblem for row in rows if _is_named(row[0]) and len(row) >= HABIT}
    unnamed = {m for m in members if m.emblem in emblems and not _is_named(m)}
    gaps = {
        member
        for before, row, after in zip(rows, rows[1:], rows[2:], strict=False)
        if len(row) < HABIT and _rank(before[-1]) == _rank(after[0]) > 0
        for member in row
        if member in found or not member.entry.enabled
    }
    return (found - unnamed) | (gaps & unnamed)


def _plainest(choices: Mapping[Run, PresetSection]) -> list[Run]:
    """Beside a choice of "writing style", one of "style" or of no name is about something else."""
    ranks: dict[PresetSection, int] = {}
    for run, section in choices.items():
        frames = [f for f in (section.heading, section.closer) if f and _heads_styles(f)]
        rank = max([median_high(map(_rank, run)), *map(_rank, frames)])
        ranks[section] = max(rank, ranks.get(section, 0))
    best = max(ranks.values(), default=0)
    return [run for run, section in choices.items() if ranks[section] == best]


def _rank(member: EntryTraits) -> int:
    return 2 if _WRITING.search(member.name) else _is_named(member)


def _is_named(member: EntryTraits) -> bool:
    return bool(STYLE_WORD.search(member.title) or _STYLE_ASIDE.search(member.name))


def _heads_styles(heading: EntryTraits | None) -> bool:
    if heading is None:
        return False
    named = STYLE_WORD.search(heading.name) or re.search(f"文笔|作家|{PROSE}", heading.name)
    other = _THINKING.search(heading.name) or re.search("dialogue|对[话白]", heading.name)
    return bool(named and not other) or is_style_tag(heading.tag)


def _score(member: EntryTraits) -> int:
    variables = member.sets | member.adds
    sure = (
        _is_named(member)
        or (is_style_tag(member.tag) and not is_adult(member.tag))
        or (len(variables) <= MAX_VARIABLES and _names_style(variables))
    )
    hints = (_GENRE.search(member.title), _PROSE_WORD.search(member.text[:OPENING].lower()))
    return SURE * bool(sure) + sum(map(bool, hints))


def _is_ruled_out(member: EntryTraits) -> bool:
    only_reads = _names_style(member.reads) and not _names_style(member.sets | member.adds)
    nameless = not _GENERAL_WORDS.sub("", STYLE_WORD.sub("", member.name))
    claim = member.label if member.is_labelled_style else member.title
    return bool(
        only_reads
        or member.entry.identifier == "main"
        or (nameless and member.entry.enabled)
        or (LOCKED.search(member.name) and not PICK_ONE.search(member.name))
        or _NOT_A_STYLE.search(claim)
        or _HARDLY_A_STYLE.search(claim)
    )


def _names_style(variables: frozenset[str]) -> bool:
    names = map(str.lower, variables)
    return any(STYLE_TAG.search(name) and not _OTHER_STYLE.search(name) for name in names)


def _are_alike(style: EntryTraits, other: EntryTraits, *, hinted: bool) -> bool:
    if style.is_labelled_style and other.label and not other.is_labelled_style:
        return False
    # Some authors open every entry with the same tag, and then the names tell more.
    telling_tag = is_style_tag(style.tag) if _is_named(style) else style.tag
    if (telling_tag and style.tag == other.tag) or (style.sets and style.sets == other.sets):
        return True
    if style.emblem != other.emblem and not (hinted and _share_first_sign(style, other)):
        return False
    if other.entry.enabled:
        return hinted and not STYLE_WORD.search(style.title)
    return hinted or bool(style.emblem and not STYLE_WORD.search(style.title))


def _share_first_sign(style: EntryTraits, other: EntryTraits) -> bool:
    return bool(style.emblem) and style.emblem[0] == other.emblem[:1]


def _marks(member: EntryTraits) -> set[tuple[str, str]]:
    """What it shares with its family, wherever in the list it stands."""
    marks = {("tag", member.tag), ("label", member.emblem + member.label)}
    marks |= {("variable", variable) for variable in member.sets}
    return {(kind, value) for kind, value in marks if STYLE_TAG.search(value.lower())}


def _is_choice(run: Sequence[EntryTraits]) -> bool:
    """Most of a choice is off. A run of adult styles alone is a second axis, for such scenes."""
    enabled = sum(member.entry.enabled for member in run)
    adult = all(is_adult(member.name) for member in run)
    plainly_named = all("文风" in member.title for member in run)
    most = len(run) - 1 if plainly_named else len(run) // 2
    return len(run) > 1 and enabled <= most and not adult


def _scattered(loose: Sequence[EntryTraits]) -> list[EntryTraits]:
    """In a preset with no such run: the entries that plainly call themselves a style."""
    genres = [m for m in loose if STYLE_WORD.search(m.title) and _GENRE.search(m.title)]
    if _is_choice(genres):
        return genres
    return [
        member
        for member in loose
        if _marks(member) and not is_adult(member.name)
        if not member.entry.enabled or "文风" in member.label
    ]


def _own_emblems(styles: Sequence[EntryTraits], sections: Sequence[PresetSection]) -> set[str]:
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
