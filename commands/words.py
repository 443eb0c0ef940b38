"""Read the words that were typed, and fit a text on one line of a phone."""

from ..unicode import folded

LINE_CHARS = 36
SWITCH_WORDS = {"on": True, "开": True, "开启": True, "off": False, "关": False, "关闭": False}
NONE_WORDS = ("off", "clear", "none", "default", "delete", "关", "清除", "无", "默认", "删除")
ALL_WORDS = ("all", "全部")
CONFIRM_WORDS = ("confirm", "确认", "yes")

_QUOTES = "\"'“”‘’「」『』《》<>"


def number_in(word: str) -> int | None:
    digits = folded(word)
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 10 else None


def unquoted(word: str) -> str:
    return word.strip().strip(_QUOTES) or word


def is_whole_name(name: str, word: str) -> bool:
    return folded(name) in (folded(word), folded(unquoted(word)))


def split_last(words: str) -> tuple[str, str]:
    """All but the last word, and the last word."""
    *rest, last = words.rsplit(maxsplit=1) or [""]
    return "".join(rest), last


def shortened(text: str, limit: int = LINE_CHARS) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def ending(text: str, limit: int = 60) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"…{line[1 - limit :]}"
