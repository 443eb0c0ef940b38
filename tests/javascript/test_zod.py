"""Our zod, in the engine that ships, against the real one under Node."""

import json
import re
from pathlib import Path
from random import Random

import pytest
import quickjs

from maibot_scene.tavern.helper_scripts import read_helper_scripts
from support import SHARED, needs_shared
from support.zod import ANYTHING, OURS, differences, in_node, made_up, our_answers, real_answers

# A line is a schema, then perhaps an arrow and the inputs that it gets besides the usual ones.
TABLE = [
    (source, ANYTHING + (inputs.split(" ¦ ") if inputs else []))
    for line in Path(__file__).with_name("zod_schemas.txt").read_text("utf-8").splitlines()
    for source, _, inputs in [line.partition(" ← ")]
]


def agreed_answers(questions):
    real = real_answers(questions)
    assert differences(questions, our_answers(questions), real) == []
    return real


def passes(answers):
    return sum(isinstance(answer, list) for answer in answers)


def evaluate(source):
    context = quickjs.Context()
    context.eval(OURS)
    return context.eval(source)


def test_written_schemas_agree_in_both_engines():
    real = agreed_answers(TABLE)
    assert [source for (source, _), row in zip(TABLE, real, strict=True) if not passes(row)] == []
    assert differences(TABLE, in_node(OURS, TABLE), real) == []


def test_made_up_schemas_agree():
    answers = [a for row in agreed_answers(made_up(Random(1), 600)) for a in row]
    assert 0.25 < passes(answers) / len(answers) < 0.75


def trees_in(value):
    """Every object in a recording: the recorded states are among them."""
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from trees_in(item)


def spoilt(value, random):
    """As source, with one value somewhere in it replaced or taken out."""
    if not isinstance(value, dict) or not value or random.random() < 0.1:
        return random.choice(ANYTHING)
    entries = {key: json.dumps(item) for key, item in value.items()}
    key = random.choice(list(value))
    entries[key] = spoilt(value[key], random)
    if random.random() < 0.15:
        del entries[key]
    return "{" + ", ".join(f"{json.dumps(key)}: {item}" for key, item in entries.items()) + "}"


def schema_of(script):
    """The script as an expression that gives the schema which it registers."""
    name = re.search(r"registerMvuSchema(?: as (\w+))?", script)
    body = re.sub(r"```\w*|import\s*\{.*?\}\s*from\s*'.*?';|\bexport ", "", script)
    start = f"let found; const $ = (f) => f(), {name[1] or name[0]} = (s) => (found = s);"
    return f"(() => {{ {start} {{ {body}\n}} return found; }})()"


@needs_shared
def test_the_schemas_of_cards_agree():
    folder, random, questions = SHARED / "scripted", Random(1), []
    recordings = json.loads((folder / "cards" / "expected.json").read_text("utf-8"))
    for path in sorted(folder.glob("*/*zod*.json")):
        file = json.loads(path.read_text("utf-8"))
        trees = list(trees_in(file.get("expected") or recordings[path.name]))
        largest = sorted(trees, key=lambda tree: -len(str(tree)))[:8]
        inputs = [*map(json.dumps, largest), *(spoilt(tree, random) for tree in largest * 15)]
        scripts = read_helper_scripts(file.get("card", file)["data"]["extensions"])
        script = next(s.content for s in scripts if "registerMvuSchema" in s.content)
        questions.append((schema_of(script), inputs))
    assert len(questions) >= 9
    assert all(map(passes, agreed_answers(questions)))


@pytest.mark.parametrize(
    "owner",
    [
        *["z", "z.coerce", "z.iso", "z.string()", "z.number()", "z.date()", "z.object({})"],
        *["z.any().array()", "z.tuple([])", "z.enum([])", "z.any().default(1)", "z.any().catch(1)"],
    ],
)
def test_every_function_of_the_real_one_is_there_if_only_to_say_that_it_is_lacking(owner):
    listing = f"""z.any().transform(() => {{
      const owner = {owner}, names = [];
      for (let o = owner; o && o !== Object.prototype; o = Object.getPrototypeOf(o))
        names.push(...Object.getOwnPropertyNames(o));
      return names.filter((name) => /^[a-z]/.test(name) && typeof owner[name] === "function");
    }})"""
    [[[shown]]] = real_answers([(listing, ["0"])])
    names = [name.removeprefix("string ") for name in shown]
    assert names
    assert evaluate(f"{names}.filter((name) => typeof {owner}[name] !== 'function').join()") == ""


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("z.map(z.any(), z.any())", "map"),
        ("z.string().ipv6()", "ipv6"),
        ("z.locales.zhCN()", "locales"),
        ("z.url({ hostname: /a/ })", "url's option hostname"),
        ("z.any().refine(async () => false).parse(1)", "async refinements"),
    ],
)
def test_what_is_lacking_is_named(source, name):
    with pytest.raises(quickjs.JSException, match=f"zod lacks {name}"):
        evaluate(source)


@pytest.mark.parametrize(
    "schema",
    [
        "z.looseObject({})",
        "z.record(z.string(), z.any())",
        "z.object({ ['__proto__']: z.any() })",
        "z.any().and(z.looseObject({}))",
    ],
)
def test_a_proto_key_changes_no_prototype(schema):
    parsed = f"""{schema}.parse(JSON.parse('{{"__proto__": {{"a": 1}}}}'))"""
    assert evaluate(f"{parsed}.a === undefined && ({{}}).a === undefined")


def test_a_key_named_like_a_method_of_all_objects_can_be_absent():
    assert (
        evaluate("z.object({ constructor: z.string().default('a') }).parse({}).constructor") == "a"
    )


def test_two_results_do_not_share_a_default():
    assert evaluate("const s = z.any().default([]); s.parse().push(1); s.parse().length") == 0


def test_the_async_forms_give_promises():
    context = quickjs.Context()
    context.eval(OURS)
    context.eval("""var got = [];
      z.coerce.number().parseAsync("3").then((value) => got.push(value));
      z.number().safeParseAsync("3").then((result) => got.push(result.success));
      z.number().parseAsync("3").catch((error) => got.push(error.name));""")
    while context.execute_pending_job():
        pass
    assert context.eval("got.join()") == "3,false,ZodError"
