"""Take links out of a text: relays add advertisements to replies, and QQ bans bots for them."""

import re

_CLASSIC = "com|net|org|cn"  # These count even after a disguised dot.
_SURE = f"{_CLASSIC}|xyz|vip"  # In any letter case.
# These may start a sentence after a missing space, so they count only in lower case.
_LIKELY = (
    "ai|app|art|asia|biz|bid|buzz|cc|cfd|chat|click|cloud|club|co|cyou|de|dev|edu|eu|fm|fr|fun|gg"
    "|gov|hk|icu|im|info|ink|io|jp|kr|la|link|live|lol|ltd|ly|me|mobi|moe|online|pro|pw|ren|ru|run"
    "|sbs|sg|shop|site|space|store|tech|tk|top|tv|tw|uk|us|wang|website|wiki|win|work|ws|xin"
)
_LABEL = r"[a-z0-9][a-z0-9-]{0,62}+"
_DISGUISED_DOT = r"(?:[.。点點]| \. | ?[\[(（【](?:\.|dot|点)[\])）】] ?|(?<!\bthe)(?<!\ba) dot )"
_REST = r"(?:[a-z0-9_.~:/?#@!$&*+,;=%-]*[a-z0-9_/=#-])?"
_PATH = rf"(?::[0-9]{{2,5}})?(?:(?:/|[?#](?=[a-z0-9_]+=)){_REST})?"
_HOST = rf"(?:{_LABEL}\.){{1,8}}"
_LINK = re.compile(
    # None starts inside a word or a JSON escape, or with a line's number, as in `1.VIP包厢`.
    rf"""(?:(?<![a-z0-9])|(?<=\\[nt])) (?!(?<=\\)[nt]|[0-9][.点][a-z]++(?![./]\w)) (?:
        [a-z][a-z0-9]{{1,15}}:// (?:[^\W_a-z0-9]{{1,20}}\.(?=[a-z]))? {_REST}
      | magnet:\?{_REST}
      | www\.[a-z0-9]{_REST}
      | (?:{_LABEL}(?-x:{_DISGUISED_DOT})){{1,8}} (?:{_CLASSIC}) (?:\.[a-z]{{2}})?
        (?![a-z0-9]) {_PATH}
      | {_HOST} (?:{_SURE}|(?-i:{_LIKELY})) (?![a-z0-9]) {_PATH}
      | {_HOST} (?-i:[a-z]{{2}}) (?=/[a-z0-9]) {_PATH}
      | (?:[0-9]{{1,3}}\.){{3}}[0-9]{{1,3}} (?=:[0-9]{{2}}|/[a-z]) {_PATH}
      | (?<=[\u3400-\u9fff])\.(?:{_SURE}) (?![a-z0-9]) {_PATH}
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# One character for one, so that a match has the same place in the text as it was written.
_NARROW = {
    code + 0xFEE0: code for code in range(0x21, 0x7F) if chr(code).isalnum() or chr(code) in "./:-"
} | {ord("｡"): ord("。")}
_UNSEEN_IN_WORD = re.compile(r"(?<=[!-~])[\u00ad\u200b-\u200d\u2060\ufeff]++(?=[!-~])")


def without_links(text: str, mark: str) -> str:
    """With `mark` in the place of each."""
    visible, parts, end = _UNSEEN_IN_WORD.sub("", text), [], 0
    for link in _LINK.finditer(visible.translate(_NARROW)):
        parts.append(visible[end : link.start()])
        end = link.end()
    return mark.join([*parts, visible[end:]]) if parts else text
