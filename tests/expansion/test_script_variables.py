"""A script's change of a variable counts once for each reply."""

import pytest

from maibot_scene.preset_manager.draft import draft_prompt
from maibot_scene.preset_manager.scripted_text import run_scripts
from support.drafting import moment_of, script, sent, setup_of

pytestmark = pytest.mark.parametrize("layout", ["scene", "tavern"])

MARK = r"/\[(?<name>[^\]+-]*)([+-]\d+)\]/g"
ADD = "{{addvar::$1::$2}}"
DISPLAY, PROMPT = {"markdownOnly": True}, {"promptOnly": True}


def take_in(layout, scripts, reply, **variables):
    setup = setup_of(scripts=scripts, layout=layout)
    return run_scripts(setup, moment_of(variables=variables), reply, "reply")


@pytest.mark.parametrize(
    "flags",
    [{}, DISPLAY, PROMPT, DISPLAY | PROMPT, PROMPT | {"minDepth": 3}, DISPLAY | {"minDepth": 1}],
    ids=["store", "display", "prompt", "both", "deep-prompt", "deep-display"],
)
@pytest.mark.parametrize(
    ("name", "macro"),
    [
        ("love", "{{addvar::love::$2}}"),
        ("love", "{{.love += $2}}"),
        ("love", "{{.$1+=$2}}"),
        ("好感", ADD),
        ("好感", "{{.好感 += $2}}"),
        ("好感", "{{ .$<name> += $2 }}"),
        ("阿栗_好感", "{{.阿栗_好感 += $2}}"),
    ],
)
def test_each_reply_counts_once(layout, flags, name, macro):
    scripts = [script(MARK, macro, on=[2], **flags)]
    setup = setup_of(f"<{{{{getvar::{name}}}}}>", scripts=scripts, layout=layout)
    history, variables = ["你好。", "推开门"], {}
    # The same reply twice: the second must not come from the cache without its change.
    for change, total in (("+3", "3"), ("+3", "6"), ("-2", "4")):
        inputs = moment_of(history=history, variables=variables)
        scripted = run_scripts(setup, inputs, f"她笑了。[{name}{change}]", "reply")
        assert scripted.variables == {name: total}
        assert "{" not in scripted.stored + scripted.displayed
        history += [scripted.stored, "点头"]
        draft = draft_prompt(setup, moment_of(history=history, variables=scripted.variables))
        assert f"<{total}>" in sent(draft)
        assert "{{" not in sent(draft)
        variables = draft.variables
        assert variables == {name: total}


def test_a_script_with_both_flags_counts_once_beside_a_prompt_script(layout):
    scripts = [script(MARK, ADD, **DISPLAY, **PROMPT), script("/笑/", "{{.smiles++}}", **PROMPT)]
    assert take_in(layout, scripts, "她笑了。[好感+3]").variables == {"好感": "3", "smiles": "1"}


@pytest.mark.parametrize("hider", [DISPLAY, PROMPT | {"minDepth": 4}])
@pytest.mark.parametrize("flags", [PROMPT, DISPLAY | PROMPT])
def test_a_mark_counts_although_another_script_hides_it_elsewhere(layout, hider, flags):
    scripts = [script(MARK, "", **hider), script(MARK, ADD, **flags)]
    assert take_in(layout, scripts, "她笑了。[好感+3]").variables == {"好感": "3"}


def test_a_capture_can_be_part_of_a_name_and_name_a_global(layout):
    scripts = [script(MARK, "{{.阿栗_$1 -= $2}}{{$$1 = $2}}")]
    scripted = take_in(layout, scripts, "她笑了。[体力+3]")
    assert (scripted.variables, scripted.global_variables) == (
        {"阿栗_体力": "-3"},
        {"体力": "\ufdd0+3"},
    )


@pytest.mark.parametrize("macro", ["{{.$1}}", "{{$1}}", "{{.$1 == 1}}", "{{getvar::$1}}"])
@pytest.mark.parametrize(
    "words",
    ["gold++", "gold = 9", "gold\ufdd1 = 9", ".gold++", "incvar::gold", "a}}{{incvar::gold", ""],
)
def test_a_capture_brings_no_operator_and_no_macro(layout, macro, words):
    scripted = take_in(layout, [script("/«(.*)»/", macro)], f"她说«{words}»", gold="1")
    assert (scripted.variables, scripted.global_variables) == ({"gold": "1"}, {})
    assert "\ufdd1" not in scripted.stored


def test_an_old_reply_can_still_pass_a_value_between_scripts(layout):
    scripts = [script(MARK, "{{.last = $1}}#", **PROMPT), script("/#/", "({{.last}})", **PROMPT)]
    draft = draft_prompt(setup_of(scripts=scripts, layout=layout), moment_of(history=["[好感+3]"]))
    assert "(好感)" in sent(draft)
    assert not draft.variables


def test_a_prompt_script_on_the_input_still_sets_a_variable(layout):
    scripts = [script("/(.+)/", "$1{{setvar::said::$1}}", on=[1], **PROMPT)]
    setup = setup_of("[{{getvar::said}}]", scripts=scripts, layout=layout)
    assert "[推开门]" in sent(draft_prompt(setup, moment_of("推开门")))


def test_outside_play_the_history_counts_as_in_sillytavern(layout):
    setup = setup_of(scripts=[script(MARK, ADD, **PROMPT)], layout=layout, in_play=False)
    assert not run_scripts(setup, moment_of(), "[好感+3]", "reply").variables
    assert draft_prompt(setup, moment_of(history=["[好感+3]"])).variables == {"好感": "3"}
