"""Escape outside text, so that it is never read as a macro.

Text from a player, the model or a tool gets the character `GUARD` around each sign that macro
syntax uses. That stays with the text through variables, captures and later passes, and is removed
only when a text is final.
"""

GUARD = "\ufdd0"  # A Unicode noncharacter: reserved for a program's internal use.
NAME_QUOTE = "\ufdd1"  # Around a shorthand's variable name, which may then be any text.

_SIGNS = "{}<:%\\"


def escape_macros(text: str) -> str:
    for sign in _SIGNS:
        text = text.replace(sign, escape_sign(sign))
    return _guard_start(text.replace(NAME_QUOTE, ""))


def escape_sign(sign: str) -> str:
    return f"{GUARD}{sign}{GUARD}"


def escape_like(source: str, part: str) -> str:
    """Escape the start of a text that was cut from `source`, if that held outside text."""
    return _guard_start(part) if GUARD in source else part


def unescape_macros(text: str) -> str:
    return text.replace(GUARD, "") if GUARD in text else text  # `in` is many times faster.


def _guard_start(text: str) -> str:
    """Without this, the text could be a macro's name between braces that a preset supplied."""
    body = text.lstrip()
    return text[: len(text) - len(body)] + GUARD + body if body else text
