"""Ask Node and the translator the same questions about patterns, and make up such questions."""

import json
import shutil
import subprocess

import pytest

from maibot_scene.tavern.jsregex import JsRegexError, compile_js, group_numbers
from maibot_scene.tavern.jsregex.nodes import CharacterSet, RegexGroup, Repetition
from maibot_scene.tavern.jsregex.parser import JsRegexParser

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")

_SCRIPT = """
const answer = ([source, flags, subjects]) => {
  let pattern;
  try { pattern = new RegExp(source, flags); } catch { return null; }
  const all = s => pattern.global ? [...s.matchAll(pattern)] : [new RegExp(pattern).exec(s)];
  const row = (s, m) => [[...s.slice(0, m.index)].length, ...[...m].map(group => group ?? "")];
  return subjects.map(s => all(s).filter(Boolean).map(m => row(s, m)));
};
console.log(JSON.stringify(JSON.parse(require("fs").readFileSync(0, "utf8")).map(answer)));
"""


def run_node(script, value):
    done = subprocess.run(
        ["node", "-e", script], input=json.dumps(value).encode(), capture_output=True, check=True
    )
    return json.loads(done.stdout)


def disagreements(questions):
    """Each question is (source, flags, subjects). Compares places, matches and every group."""
    found = []
    for (source, flags, subjects), theirs in zip(
        questions, run_node(_SCRIPT, questions), strict=True
    ):
        try:
            pattern = compile_js(source, flags)
        except JsRegexError as error:
            if theirs is not None:
                found.append((source, flags, f"refused: {error}"))
            continue
        if theirs is None:
            # Node knows two groups of one name only from version 23.
            if all(len(numbers) == 1 for numbers in group_numbers(source, flags).values()):
                found.append((source, flags, "accepted"))
            continue
        groups = sum(not name.lstrip("_").startswith("round") for name in pattern.groupindex)
        for subject, expected in zip(subjects, theirs, strict=True):
            matches = list(pattern.finditer(subject, timeout=5))[: None if "g" in flags else 1]
            ours = [[m.start(), m[0], *m.groups("")[:groups]] for m in matches]
            if ours != expected:
                found.append((source, flags, subject, ours, expected))
                break
    return found


_ATOM_LIST = r"""
a a a b b c A k s 1 _ 中 é - < . . \d \D \w \W \s \S \n \. \x61 \u0062 \cJ \0 [ab] [^a] [a-c] [^] []
[\s\S] [^\W\d] [\w-] [A-Z] [^\n] [一-龥] \1 \2 \k<n> \p{L} \P{Lu} [^\p{Lu}1]
"""
_SCRAP_LIST = r"""
( ) (?: (?= (?<= (?<! (?<n> (?P<n> (?> (?# [ [^ ] { } {1} {2,1} {,2} {1, * + ? ++ | \ - ^ $ \b \B
\c \c1 \k \k<n> \8 \1 \01 \400 \x4 \u12 \u{61} \p{L} \p{Han} \p{sc=Han} \p{l} \A \Z \- \/ \d \a \e
[:alpha:] && -- a b z 1 , < > #
"""
_ATOMS, _SCRAPS = _ATOM_LIST.split(), _SCRAP_LIST.split()
_QUANTIFIERS = ["*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,2}?", "{2,}", "{0}"]
_OPENINGS = ["(", "(", "(", "(?:", "(?:", "(?<n>", "(?=", "(?!", "(?<=", "(?<!"]
_LETTERS = "aaaabbbcAB1_ -<\n\r中éÉkKsſ\u212a\u3000\u2028\x1c\ufeff٣"


def made_up(random, count):
    """Mostly well-formed patterns, and some that are scraps of syntax."""
    questions = []
    for _ in range(count):
        if random.random() < 0.25:
            source = "".join(random.choices(_SCRAPS, k=random.randint(1, 5)))
            letters = source + "ab\x01"
        else:
            source, letters = _branches(random, 2), random.choice([_LETTERS, "ab", "abc"])
        flags = "".join(flag for flag in "gimsu" if random.random() < 0.35)
        subjects = ["".join(random.choices(letters, k=random.randint(0, 8))) for _ in range(8)]
        questions.append((source, flags, subjects))
    return questions


def _branches(random, depth):
    return "|".join(
        "".join(_term(random, depth) for _ in range(random.choice([0, 1, 1, 2, 2, 3])))
        for _ in range(random.choice([1, 1, 1, 2]))
    )


def _term(random, depth):
    roll = random.random()
    if roll < 0.1:
        return random.choice(["^", "$", r"\b", r"\B"])
    if roll < 0.45 and depth:
        atom = f"{random.choice(_OPENINGS)}{_branches(random, depth - 1)})"
    else:
        atom = random.choice(_ATOMS)
    return atom + (random.choice(_QUANTIFIERS) if random.random() < 0.4 else "")


def subjects_for(source, flags, random, count=30):
    """Texts built along the pattern, so that many match, and spoilt copies of them."""
    try:
        pattern = JsRegexParser(source, flags).parse()
    except JsRegexError:
        return []

    def along(node):
        match node:
            case CharacterSet(negated=False, ranges=[_, *_]):
                first, last = random.choice(node.ranges)
                return chr(random.choice([first, min(first + 1, last)]))
            case CharacterSet():
                return random.choice("雨停 a\n")
            case RegexGroup(look="" | "=" | "<="):
                return "".join(map(along, random.choice(node.branches)))
            case Repetition():
                times = min(node.least + random.randint(0, 3), node.most or node.least + 3)
                return "".join(along(node.body) for _ in range(times))
        return ""

    whole = [along(pattern).encode(errors="ignore").decode() for _ in range(count // 3)]
    cut = [text[: random.randint(0, len(text))] + "\n" + random.choice(whole) for text in whole]
    return whole + cut + [f"前言 {text.upper()}\n{text} 后记" for text in whole]
