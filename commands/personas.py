"""Tell the name from the description in what follows `me`."""

import re

import regex

_QUOTED = re.compile(r"""(?:"(.+?)"|'(.+?)'|“(.+?)”|‘(.+?)’|「(.+?)」|『(.+?)』)""")
_OPENS_A_SENTENCE = r"(?i:an?|the|i|he|she|they|his|her|my|is|who|from|in|with|and)\b"
_WORD = rf"(?!{_OPENS_A_SENTENCE})[\p{{LC}}.'’-]++"
_CAPITALISED = rf"(?=\p{{Lu}}[\p{{Ll}}.'’]){_WORD}"
_NAME = regex.compile(
    rf"""{_WORD}(?:\ {_WORD}){{0,2}}\ {_CAPITALISED}(?=[,，])  # Ludwig van Beethoven, a composer
    | (?=\p{{Ll}}){_WORD}\ {_WORD}(?=[,，])  # mary jane, a pilot
    | {_CAPITALISED}(?:\ {_CAPITALISED}){{1,3}}(?=$|\s)(?!\ and\b)  # Not: Lin Tall and shy
    | [^\s,，]*""",
    regex.VERBOSE,
)


def name_and_description(typed: str) -> tuple[str, str]:
    """The name is the first word, unless quotes, capitals or a comma show that it is longer."""
    if quoted := _QUOTED.match(typed):
        name, rest = "".join(quoted.groups("")), typed[quoted.end() :]
    else:
        name = next(_NAME.finditer(typed))[0]
        rest = typed[len(name) :]
    return name, rest.strip().lstrip(",，").strip()
