"""Fit a text on one line of a phone."""

LINE_CHARS = 36


def shortened(text: str, limit: int = LINE_CHARS) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def ending(text: str, limit: int = 60) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"…{line[1 - limit :]}"
