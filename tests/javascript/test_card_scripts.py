"""A card's schema and listeners, in the real engine."""

import pytest

from maibot_scene.tavern.helper_scripts import HelperScript
from maibot_scene.tavern.javascript.card_scripts import card_scripts, script_kind
from maibot_scene.tavern.javascript.templates import render_templates
from support.engine import NOW, said, scope

ENDED = "mag_variable_update_ended"
BRIDGE = "'https://example.invalid/mvu_zod.js'"
SHAPE = "z.object({油: z.coerce.number().transform(v => _.clamp(v, 0, 9))})"
ADDS_ONE = "eventOn(Mvu.events.VARIABLE_UPDATE_ENDED, v => { v.stat_data.n += 1 })"


def start(engine, *contents, user="旅人"):
    problems = []
    scripts = [HelperScript(f"s{n}", content) for n, content in enumerate(contents)]
    return card_scripts(engine, scripts, problems, user=user, seed=1, now=NOW), problems


def ended(scripts, n=1):
    return scripts.emit(ENDED, [{"stat_data": {"n": n}}])[0]["stat_data"]["n"]


@pytest.mark.parametrize(
    "script",
    [
        f"import {{ registerMvuSchema }} from {BRIDGE};"
        f"\nexport const S = {SHAPE};\n$(() => registerMvuSchema(S))",
        f"```js\nimport * as m from {BRIDGE}"
        f"\n$(errorCatched(() => m.registerMvuSchema(() => {SHAPE})))\n```",
        f"import{{registerMvuSchema as e}}from{BRIDGE};const t={SHAPE};"
        f"$(()=>{{e(t)}});export{{t as S}};",
        f"const {{ registerMvuSchema }} = await import({BRIDGE});"
        f" registerMvuSchema({SHAPE}.prefault({{}}))",
        f"import {{z}} from 'https://example.invalid/zod/+esm'; import 'x';"
        f" export default registerMvuSchema({SHAPE})",
        f"$(document).ready(() => setTimeout(() => registerMvuSchema({SHAPE}), 500))"
        " // import a from 'b'",
    ],
)
def test_a_schema_in_any_of_its_forms(engine, script):
    scripts, problems = start(engine, script)
    assert said(problems) == []
    assert scripts.parse({"油": "40", "other": 1}) == {"油": 9, "other": 1}
    assert scripts.parse({"油": "much"}) is None


def test_a_nickname_in_a_default_stays_text(engine):
    name = "'); throw 1; ('"
    schema = "registerMvuSchema(z.object({'{{user}}': z.string().prefault('{{user}}!')}))"
    assert start(engine, schema, user=name)[0].parse({}) == {name: name + "!"}


def test_what_zod_lacks_is_named(engine):
    scripts, problems = start(engine, "registerMvuSchema(z.object({a: z.file()}))")
    assert scripts.parse({"a": 1}) == {"a": 1}
    assert "It uses zod" in said(problems)[0] and "file" in said(problems)[0]


def test_listeners_run_in_their_order(engine):
    script = f"""(async () => {{ await waitGlobalInitialized('Mvu'); $('#bar').hide().css('a', 1);
        eventMakeLast('{ENDED}', async v => {{ await 0; v.stat_data.n *= 10 }}); {ADDS_ONE};
        eventOnce('{ENDED}', v => Mvu.setMvuVariable(v, 'n', Mvu.getMvuVariable(v, 'n') + 2));
        eventMakeFirst('{ENDED}', v => {{ v.stat_data.n *= 3 }}) }})()"""
    scripts, _ = start(engine, script)
    assert scripts.parse({"a": "x"}) == {"a": "x"} and not scripts.listens("mag_command_parsed")
    assert [ended(scripts), ended(scripts)] == [60, 40]


def test_a_script_keeps_its_state_while_others_run_and_shares_it_with_none(engine):
    counter = f"let n = 0; eventOn('{ENDED}', v => {{ v.stat_data.n = ++n }})"
    first, second = start(engine, counter)[0], start(engine, counter)[0]
    assert [ended(first), ended(first), ended(second)] == [1, 2, 1]
    render_templates(engine, ["<%= 1 %>"], scope())
    assert ended(first) == 3


@pytest.mark.parametrize(
    "broken",
    [
        f"{ADDS_ONE}; missing()",
        f"{ADDS_ONE}; a b",
        f"eventOn('{ENDED}', v => {{ v.stat_data.n = 50; missing() }})",
        f"eventOn('{ENDED}', v => {{ v.stat_data.n = v }})",
        f"eventOn('{ENDED}', v => {{ for (;;); }})",
        f"{ADDS_ONE}; for (;;) await 0",
        f"import {{ f }} from 'https://example.invalid/f.js'; eventOn('{ENDED}', v => f(v))",
    ],
)
def test_a_script_that_fails_changes_nothing_and_is_named_once(engine, broken):
    scripts, problems = start(engine, broken, ADDS_ONE)
    assert [ended(scripts), ended(scripts)] == [2, 2]
    [problem] = said(problems)
    assert '"s0"' in problem


def test_a_schema_that_never_ends_leaves_the_values_alone(engine):
    scripts, problems = start(engine, "registerMvuSchema(z.any().transform(() => { for (;;); }))")
    assert scripts.parse({"a": 1}) == {"a": 1}
    assert scripts.parse({"a": "x"}) == {"a": "x"} and len(problems) == 1


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("import 'https://example.invalid/MagVarUpdate/bundle.js'", "mvu_loader"),
        (f"initializeGlobal('Mvu', m); {ADDS_ONE}", "mvu_loader"),
        (f"registerMvuSchema({SHAPE})", "schema"),
        (ADDS_ONE, "events"),
        ("eventOn(tavern_events.CHAT_CHANGED, reloadIframe)", "other"),
    ],
)
def test_only_schemas_and_listeners_need_the_engine(content, kind):
    assert script_kind(HelperScript("", content)) == kind
    scripts, problems = start(None, content)
    assert scripts is None and bool(problems) == (kind in ("schema", "events"))
