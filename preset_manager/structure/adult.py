"""Which entries are marked adult: by their own name, or by that of the part they stand in."""

import re
from collections.abc import Sequence

from ...tavern.preset import Preset
from .sections import PresetSection
from .traits import plain_name

_ADULT = re.compile(
    r"nsfw|(?<![a-z0-9])(r-?18g?|po?18|18[+禁]|mature|adult|erotic?a?|smut(ty)?|lewd|porn\w*|hentai"
    r"|sex(ual|y)?|kinks?|kinky|fetish(es)?|bdsm|explicit|ntr|gooner|horny"
    r"|erp|ecchi|dead dove|dirty ?talk|orgasms?)(?![a-z])"
    r"|成人|色情|情色|色色|[涩澀瑟]{2}|[涩瑟]情|(?<![女男个人理感])性[爱愛交癖器]|做[爱愛]|黄文|黄油(?![啤面饼])"
    r"|黄书|肉文|官能|里番|淫|调教|調教|媚药|床戏|[情肉纵][欲慾]|限制级|(?<![a-z])h(文|场景|描写)"
    r"|(?<!\w)性(场景|描写|行为|风格)|性[欲慾]|性幻想|发情|發情|体位(?!置)|高潮(描写|控制)"
    r"|网黄|黄播|肉戏|车文|エロ|(?<![a-z])xp(特化|:)|🔞|🥵"
)
_NOT_ADULT = re.compile(
    r"((关闭|關閉|禁止|禁用|防止|杜绝|屏蔽|不要|不许|拒绝|抑制|避免|减少|[无無非防禁反去抗]) ?"
    r"|\b(no|non|not|anti|disable|block|avoid|less)[ -]?)"
    r"(nsfw|成人|色情|色色|[涩澀瑟]{2}|[发發]情|r-?18|adult|mature|explicit|sexual|smut|horny)"
    r"|(nsfw|[发發]情) ?(抑制|禁止|屏蔽|off\b)|(?<![a-z])sfw.*"
)
# An adult word that only appears across two harmless ones, as in 生成人物 and 角色情绪.
_SEAM = re.compile(
    r"[完生形构达变当造组养]成人|[角特出景颜]色(?=情[绪緒感境景节節报況况]|色[彩调])|[激触引启爆突抒]发情"
    r"|young adult|(?<![a-z])explicit (?=instruction|format|rule)"
)
# Authors file everyday switches wherever there is room.
_EVERYDAY = re.compile(
    r"^\W*[防抗禁]|人称|字数|抢话|[转复]述|变量|格式|摘要|\b(pov|length|format)\b"
)
_TWO_TOPICS = re.compile(r"\w ?([和与與及&+、]|\band\b) ?\w")


def is_adult(name: str) -> bool:
    return bool(_ADULT.search(_NOT_ADULT.sub(" ", _SEAM.sub(" ", plain_name(name)))))


def find_adult(preset: Preset, sections: Sequence[PresetSection]) -> frozenset[str]:
    """Identifiers. An entry that holds such content back stays on, wherever it stands."""
    named = [entry for entry in preset.entries.values() if is_adult(entry.name)]
    in_adult_parts = [
        member.entry
        for section in filter(is_adult_part, sections)
        for member in section.members
        if not (_NOT_ADULT.search(member.name) or _EVERYDAY.search(member.name))
        if member.entry.identifier != "main"
    ]
    return frozenset(
        e.identifier for e in (*named, *in_adult_parts) if e.content.strip() and not e.marker
    )


def is_adult_part(section: PresetSection) -> bool:
    return any(is_adult(t.title) and not _TWO_TOPICS.search(t.title) for t in section.titles)
