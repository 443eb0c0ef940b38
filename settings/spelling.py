"""Read a value as the owner meant it: `64k`, `UTC+8`, or ids parted by any comma."""

import re
from datetime import datetime, tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import Annotated
from unicodedata import normalize

from pydantic import AfterValidator, BeforeValidator

_OFFSET = re.compile(r"(?:UTC|GMT)?(?:([+-]?)([0-9]{1,2})(?::?([0-9]{2}))?)?")
_NUMBER = re.compile(r"((?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?) ?([kw千万亿]?)")
_UNITS = {"": 1, "k": 1000, "千": 1000, "w": 10**4, "万": 10**4, "亿": 10**8}
SWITCHES = {"开": True, "是": True, "关": False, "否": False}


@lru_cache(maxsize=8)
def zone_of(offset: str) -> tzinfo | None:
    return datetime.strptime(offset, "%z").tzinfo if offset else None


def _checked_offset(offset: str) -> str:
    """`+8`, `UTC+8` and `8` all mean `+08:00`."""
    offset = normalize("NFKC", offset).replace(" ", "").replace("\N{MINUS SIGN}", "-").upper()
    if offset and (found := _OFFSET.fullmatch(offset)):
        offset = f"{found[1] or '+'}{int(found[2] or 0):02}:{found[3] or '00'}"
    zone_of(offset)
    return offset


def _listed(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str | int | float) for item in values):
        raise ValueError("not a list of words")
    return [text for item in values if (text := str(item).strip())]


def _names(value: object) -> list[str]:
    return _listed([name for row in _listed(value) for name in re.split("[,，、;；]", row)])


def _ids(value: object) -> list[str]:
    # Refuses nothing: an empty list of allowed chats in its place would let everyone in.
    rows = value if isinstance(value, list) else [value]
    text = re.sub(r": +", ":", normalize("NFKC", ",".join(map(str, rows))))
    return re.findall(r"[^\s,、;]+", text)


def as_number(text: str) -> object:
    """`64,000`, `64k` and `6.4万`. Anything else is left for the field to refuse."""
    if not (found := _NUMBER.fullmatch(text)):
        return text
    return Decimal(found[1].replace(",", "")) * _UNITS[found[2]]


Words = Annotated[list[str], BeforeValidator(_listed)]
Names = Annotated[list[str], BeforeValidator(_names)]
Ids = Annotated[list[str], BeforeValidator(_ids)]
Offset = Annotated[str, AfterValidator(_checked_offset)]
