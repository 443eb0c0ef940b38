"""Join the pieces of a story, dropping the fences and remarks that surrounded its trailer."""

import re

FENCE_AFTER = re.compile(r"\s*`+(?!\w)")
_FENCE_BEFORE = re.compile(r"```[\w]*\s*\Z")

_OWN_MARKER = r"<{3,5}/?[\w ]{1,24}>{2,5}"  # Such as <<<END>>>.
# A line such as 以下是状态 JSON： or (State updated.), in which every word is about the trailer.
_REMARK = (
    r"[-*#(（【\[ ]{0,6}(?i:here(?: is|'s) |th(?:at|is) is |the |current |updated "
    r"|以下是|以上是|更新后的|当前){0,3}"
    r"(?i:状态|变量|系统输出|数据|以上|如下|已?更新"
    r"|state|variables|system output|json|updated| ){1,5}"
    r"[-*)）】\]:：。. ]{0,6}"
)
_BEFORE = re.compile(
    rf"(?:(?:{_OWN_MARKER}|~~~\w+|^\[|^{_REMARK}$|^-{{3,}}$)\s*+)+\Z", re.MULTILINE
)
_AFTER = re.compile(rf"(?:\s*+(?:{_OWN_MARKER}|~~~$|SYSTEMOUTPUT\b|{_REMARK}$))+", re.MULTILINE)
_REACH = 120  # Characters before a trailer in which its wrapping is looked for.


def joined(pieces: list[str]) -> str:
    """As paragraphs. A marker or a trailer stood between each piece and the next."""
    paragraphs = []
    fenced = False
    for index, piece in enumerate(pieces):
        if fenced and (closing := FENCE_AFTER.match(piece)):
            piece, fenced = piece[closing.end() :], False
        if index and (wrapping := _AFTER.match(piece)):
            piece = piece[wrapping.end() :]
        if index < len(pieces) - 1:
            if piece.count("```") % 2:
                piece, fenced = _FENCE_BEFORE.sub("", piece), True
            if re.search(r"(?<!\S)`\Z", piece):
                piece, fenced = piece[:-1], True
            if wrapping := _BEFORE.search(piece, max(0, len(piece) - _REACH)):
                piece = piece[: wrapping.start()]
        if piece.strip("` \t\r\n"):
            paragraphs.append(piece.strip())
    return "\n\n".join(paragraphs).strip()
