"""Find the plain texts that a pattern requires, so that most patterns need not be run."""

from itertools import groupby

from .nodes import CharacterSet, Node, RegexGroup, Repetition
from .parser import JsRegexParser


def required_literals(source: str, flags: str) -> set[str]:
    """Wherever the pattern matches, one of these is in the text, case aside. Empty if unknown."""
    # Under `u`, ignoring case, `s` also matches the long s, which lower-casing leaves as it is.
    unsure = "sS" if "u" in flags else ""
    return required_in(JsRegexParser(source, flags).parse(), unsure)


def required_in(node: Node, unsure: str) -> set[str]:
    match node:
        case Repetition() if node.least:
            return required_in(node.body, unsure)
        case RegexGroup(look="" | "=" | "<="):
            each = [_best(branch, unsure) for branch in node.branches]
            return set().union(*each) if all(each) else set()
    return {letter} if (letter := plain_letter(node, unsure)) else set()


def _best(branch: list[Node], unsure: str) -> set[str]:
    letters = [plain_letter(node, unsure) for node in branch]
    choices = [{"".join(run)} for is_plain, run in groupby(letters, bool) if is_plain]
    choices += [
        required_in(node, unsure) for node in branch if isinstance(node, RegexGroup | Repetition)
    ]
    return max(choices, key=lambda texts: min(map(len, texts), default=0), default=set())


def plain_letter(node: Node, unsure: str) -> str:
    """The one character that `node` matches, if lower-casing is sure to find it in any case."""
    match node:
        case CharacterSet(((first, last),), (), False) if first == last:
            letter = chr(first)
            if (letter.isascii() or letter.lower() == letter.upper()) and letter.isprintable():
                return "" if letter in unsure else letter
    return ""
