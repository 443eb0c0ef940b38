"""Ask the real zod and ours the same questions, and make up such questions.

A question is a schema and a list of inputs, all as JavaScript source.
"""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import quickjs
from xstatic.pkg import lodash

from . import ROOT
from .javascript import run_node

VERSION = "4.6.7"
OURS = (ROOT / "tavern" / "javascript" / "zod.js").read_text("utf-8")
_LODASH = Path(lodash.BASE_DIR, "lodash.min.js").read_text("utf-8")

# `show` tells apart what JSON would not: an absent key from an undefined one, NaN, dates.
_ANSWER = """
Date.prototype.toString = Date.prototype.toUTCString; // Only Node would name the time zone.
const show = (v) => {
  if (Array.isArray(v)) return Array.from(v, show);
  if (v instanceof Date) return `date ${+v}`;
  if (typeof v !== "object" || !v) return `${typeof v} ${v}`;
  return Object.fromEntries(Object.entries(v).map(([key, item]) => [key, show(item)]));
};
const answer = (questions) => JSON.stringify(questions.map(([source, inputs]) => {
  let schema;
  try { schema = (0, eval)(source); } catch { return inputs.map(() => "no schema"); }
  return inputs.map((input) => {
    try {
      const { success, data } = schema.safeParse((0, eval)(`(${input})`));
      return success ? [show(data)] : "refused";
    } catch { return "threw"; }
  });
}));
"""


def real_zod():
    """The folder of the pinned package. Built aside and renamed, so workers may race."""
    base = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME")
    folder = Path(base or Path.home() / ".cache") / "maibot-scene" / f"zod-{VERSION}"
    if not folder.exists():
        npm = shutil.which("npm")
        assert npm, "these tests need Node.js and npm: install them"
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "draft")
            quiet = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
            subprocess.run(
                [npm, "install", "--prefix", draft, *quiet, f"zod@{VERSION}"], check=True
            )
            try:
                draft.rename(folder)
            except OSError:
                if not folder.exists():
                    raise
    return folder / "node_modules" / "zod"


def in_node(setup, questions):
    script = "(0, eval)(JSON.parse(require('fs').readFileSync(0, 'utf8')))"
    asking = f"console.log(answer({json.dumps(questions)}))"
    return run_node(script, ";\n".join([_LODASH, "_ = module.exports._", setup, _ANSWER, asking]))


def real_answers(questions):
    return in_node(f"globalThis.z = require({json.dumps(str(real_zod()))})", questions)


def our_answers(questions):
    context = quickjs.Context()
    for source in (_LODASH, OURS, _ANSWER):
        context.eval(source)
    return json.loads(context.eval(f"answer({json.dumps(questions)})"))


def differences(questions, ours, real):
    """Compared as text, so that the order of keys counts: the model reads them in that order."""
    return [
        (source, value, mine, theirs)
        for (source, inputs), *answers in zip(questions, ours, real, strict=True)
        for value, mine, theirs in zip(inputs, *answers, strict=True)
        if json.dumps(mine) != json.dumps(theirs)
    ]


# No text here is one that only Node reads as a date, such as "a,1".
_ANYTHING = """
undefined null true false 0 1 -1 2.5 7 100 1e21 NaN Infinity "" "a" "b" "ab" "Ab\\t" "晴" "😀" "3"
"2.5" "yes" "OFF" "2024-02-29" [] [1] ["a"] ["a",true] [undefined] [[]] {} {a:1} {a:"a"} {c:null}
{a:undefined} {a:"a",b:2} {1:"a"} new(Date)(5) JSON.parse('{"__proto__":{"a":1}}')
"""
ANYTHING = _ANYTHING.split()
_TEXTS = ['""', '"a"', '"ab"', '" Ab "', '"abcd"', '"晴天"', '"😀"', '"3"']
_NUMBERS = ["0", "1", "-1", "2.5", "0.3", "6", "100"]
_TEXT_STEPS = """
.min(1) .max(2) .length(2) .regex(/^a/) .trim() .toLowerCase() .toUpperCase() .startsWith("a")
.endsWith("b") .includes("b") .nonempty() .lowercase()
"""
_NUMBER_STEPS = """
.int() .min(0) .max(6) .gt(0) .lt(6) .positive() .negative() .nonnegative() .nonpositive()
.multipleOf(0.1) .multipleOf(2)
"""
_LEAVES = [
    ("z.string()", _TEXTS, _TEXT_STEPS),
    ("z.coerce.string()", _TEXTS + _NUMBERS, _TEXT_STEPS),
    ("z.number()", _NUMBERS, _NUMBER_STEPS),
    ("z.coerce.number()", [*_NUMBERS, '"3"', '""', "null"], _NUMBER_STEPS),
    ("z.int()", _NUMBERS, _NUMBER_STEPS),
    ("z.boolean()", ["true", "false"], ""),
    ("z.coerce.boolean()", ANYTHING, ""),
    ("z.stringbool()", ['"yes"', '"OFF"', '"1"'], ""),
    ("z.null()", ["null"], ""),
    ("z.undefined()", ["undefined"], ""),
    ("z.any()", ANYTHING, ""),
    ("z.unknown()", ANYTHING, ""),
    ("z.never()", ANYTHING, ""),
    ('z.literal(["a", 1])', ['"a"', "1"], ""),
    ('z.enum(["a", "b", "晴"])', ['"a"', '"晴"'], ""),
    ('z.templateLiteral([z.int(), z.enum(["日", "月"])])', ['"3日"', '"2.5月"'], ""),
    ("z.coerce.date()", ["5", '"2024-02-29"', "new Date(5)"], ""),
]
# `#` is a schema, and `@` a value that it is likely to take.
_WRAPPERS = [
    *["#.optional()", "#.default(@)", "#.prefault(@)"] * 3,
    *["#.nullable()", "#.nullish()", "#.nonoptional()", "#.readonly()", '#.describe("x")'],
    *["#.catch(@)", "#.default(() => (@))", "z.lazy(() => #)", "#.pipe(z.any())"],
    "#.transform((v) => [v])",
    "#.transform((v) => v ?? 0)",
    "#.transform((v) => v || undefined)",
    '#.transform((v, ctx) => v || (ctx.addIssue({ code: "custom" }), z.NEVER))',
    "#.refine((v) => v)",
    '#.refine((v) => typeof v !== "number", { abort: true })',
    '#.superRefine((v, ctx) => { if (v === 1 || v === "a") ctx.addIssue("no"); })',
    '#.check((ctx) => { if (!ctx.value) ctx.issues.push({ code: "custom" }); })',
    "#.overwrite((v) => v)",
    "z.preprocess((v) => v ?? (@), #)",
    "z.preprocess((v) => v, #)",
]
_OBJECT_STEPS = """
.partial() .required() .strict() .loose() .strip() .catchall(z.number()) .pick({a:true})
.omit({a:true}) .partial({a:true}) .extend({c:z.number().default(3)})
.merge(z.looseObject({a:z.string().optional()}))
"""
_KEYS = [
    *["z.string()", "z.string().min(2)", "z.string().toUpperCase()", "z.number()"],
    *['z.enum(["a", "b"])', 'z.literal("a")', 'z.enum(["a"]).or(z.literal(1))'],
]


def made_up(random, count):
    made = [_schema(random, random.randint(1, 3)) for _ in range(count)]
    return [(source, [sample() for _ in range(10)]) for source, sample in made]


def _schema(random, depth):
    """Its source, and a function that gives an input, mostly a fitting one."""
    build = random.choice([_leaf, _object, _object, _list, _record, _joined]) if depth else _leaf
    source, fitting = build(random, depth - 1)
    for _ in range(random.choice([0, 0, 1, 1, 2, 3])):
        source = random.choice(_WRAPPERS).replace("@", fitting()).replace("#", source)

    def sample():
        stray = random.choice(["undefined", *random.choices(ANYTHING, k=2)])
        return fitting() if random.random() < 0.85 else stray

    return source, sample


def _steps(random, steps):
    return "".join(random.choices(steps.split(), k=random.choice([0, 0, 1, 2]))) if steps else ""


def _entries(random, samples, chance):
    pairs = [f"{key}: {sample()}" for key, sample in samples.items() if random.random() < chance]
    return "{" + ", ".join(pairs + ["x: 1"] * (random.random() < 0.2)) + "}"


def _leaf(random, depth):
    source, values, steps = random.choice(_LEAVES + _LEAVES[:4])
    return source + _steps(random, steps), lambda: random.choice(values)


def _object(random, depth):
    fields = {key: _schema(random, depth) for key in ["a", "b", "雨"][: random.randint(1, 3)]}
    kind = random.choice(["object", "object", "looseObject", "strictObject"])
    shape = ", ".join(f"{key}: {source}" for key, (source, _) in fields.items())
    samples = {key: sample for key, (_, sample) in fields.items()}
    source = f"z.{kind}({{{shape}}}){_steps(random, _OBJECT_STEPS)}"
    return source, lambda: _entries(random, samples, 0.75)


def _list(random, depth):
    (first, one), (second, other) = _schema(random, depth), _schema(random, depth)
    source, samples = random.choice(
        [
            (f"z.array({first}){_steps(random, '.min(1) .max(2) .length(2)')}", [one] * 3),
            (f"z.tuple([{first}, {second}])", [one, other, other]),
            (f"z.tuple([{first}], {second})", [one, other, other]),
        ]
    )
    return source, lambda: f"[{', '.join(s() for s in samples[: random.choice([0, 1, 2, 2, 3])])}]"


def _record(random, depth):
    value, sample = _schema(random, depth)
    kind = random.choice(["record", "record", "partialRecord", "looseRecord"])
    samples = dict.fromkeys(["a", "b", "1", "ab"], sample)
    return f"z.{kind}({random.choice(_KEYS)}, {value})", lambda: _entries(random, samples, 0.4)


def _joined(random, depth):
    form = random.choice(["or", "or", "and", "pipe", "tagged"])
    build = _object if form == "and" and random.random() < 0.7 else _schema
    (first, one), (second, other) = build(random, depth), build(random, depth)
    if form != "tagged":
        return f"{first}.{form}({second})", lambda: random.choice([one, other])()
    options = (
        f"z.object({{t: z.literal(0), v: {first}}}), z.object({{t: z.literal(1), v: {second}}})"
    )
    return (
        f'z.discriminatedUnion("t", [{options}])',
        lambda: random.choice([f"{{t: 0, v: {one()}}}", f"{{t: 1, v: {other()}}}", "{t: 1}"]),
    )
