"""Whether a name or a tag says that something is for adults."""

import re
from collections.abc import Mapping
from typing import Any

from ..unicode import folded
from .cards import card_fields
from .lenient import as_text, as_texts

_ADULT = re.compile(
    r"nsfw|(?<![a-z0-9])(r-?18g?|po?18|18[+禁]|mature|adult|erotic?a?|smut(ty)?|lewd|porn\w*|hentai"
    r"|sex(ual|y)?|kinks?|kinky|fetish(es)?|bdsm|explicit|ntr|gooner|horny"
    r"|erp|ecchi|dead dove|dirty ?talk|orgasms?)(?![a-z])"
    r"|成人|色情|情色|色色|[涩澀瑟]{2}|[涩瑟]情|(?<![女男个人理感])性[爱愛交癖器]|做[爱愛]|黄文|黄油(?![啤面饼])"
    r"|黄书|肉文|官能|里番|淫|调教|調教|媚药|床戏|[情肉纵][欲慾]|限制级|(?<![a-z])h(文|场景|描写)"
    r"|(?<!\w)性(场景|描写|行为|风格)|性[欲慾]|性幻想|发情|發情|体位(?!置)|高潮(描写|控制)"
    r"|网黄|黄播|肉戏|车文|エロ|(?<![a-z])xp(特化|:)|🔞|🥵"
)
NOT_ADULT = re.compile(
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


def says_adult(folded_name: str) -> bool:
    return bool(_ADULT.search(NOT_ADULT.sub(" ", _SEAM.sub(" ", folded_name))))


def is_adult_file(raw: Mapping[str, Any], *names: str) -> bool:
    """A card or lorebook: by these names, by the one inside it, or by a tag."""
    labels = list(names)
    for fields in (raw, card_fields(raw)):
        tags = fields.get("tags")
        labels += [as_text(fields.get("name")), *",".join(as_texts(tags)).split(",")]
    return any(says_adult(folded(label)) for label in labels)
