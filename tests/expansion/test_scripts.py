"""Regex scripts beyond what recorded cases show: time, size, and the scene layout's promises."""

from maibot_scene.preset_manager.draft import draft_prompt
from maibot_scene.preset_manager.expansion import expand
from maibot_scene.preset_manager.scripted_text import run_scripts
from maibot_scene.tavern import script_runner
from maibot_scene.tavern.chance import Chance
from maibot_scene.tavern.memo import SizedCache
from maibot_scene.tavern.scripts import read_scripts
from support.drafting import moment_of, script, sent, setup_of


def history(setup, *texts, **moment):
    return [line.content for line in expand(setup, moment_of(history=texts, **moment)).history[:-1]]


def reply_of(setup, text):
    return run_scripts(setup, moment_of(), text, "reply")


def told(draft):
    return [problem.render("en") for problem in draft.problems]


def test_a_script_that_hangs_is_skipped_and_named_once():
    scripts = [script("/(哈|哈哈)+。/g", "", scriptName="laughter"), script("/小猫/g", "橘猫")]
    story = "小猫笑了：" + "哈" * 60 + "！"
    first, second = (reply_of(setup_of(scripts=scripts), story + end) for end in ("", "！"))
    assert first.displayed == story.replace("小猫", "橘猫")
    assert second.displayed.startswith("橘猫笑了")
    assert ["laughter" in line for line in told(first)] == [True]
    assert not second.problems


def test_a_script_rests_only_after_several_texts_and_then_comes_back(monkeypatch):
    monkeypatch.setattr(script_runner, "SCRIPT_SECONDS", 0.05)
    setup = setup_of(scripts=[script("/(呵|呵呵)+。/g", "笑。")])

    def stored(text):
        return reply_of(setup, text).stored

    for failures in range(script_runner.MAX_FAILURES):
        assert stored(f"{failures}呵呵。") == f"{failures}笑。"
        odd = "呵" * (60 + failures) + "！"
        assert stored(odd) == stored(odd) == odd
    assert stored("呵呵。") == "呵呵。"
    later = script_runner.time.monotonic() + script_runner.REST_SECONDS
    monkeypatch.setattr(script_runner.time, "monotonic", lambda: later)
    assert stored("呵呵。") == "笑。"


def test_a_pattern_that_only_looks_risky_runs():
    setup = setup_of(scripts=[script("/(嘿|嘿嘿)+。/g", "笑。")])
    assert reply_of(setup, "嘿嘿嘿。").stored == "笑。"


def test_a_script_that_does_not_compile_is_named_once():
    setup = setup_of(scripts=[script("/(never closed/", "", scriptName="broken")])
    assert ["broken" in line for line in told(draft_prompt(setup, moment_of()))] == [True]
    assert not draft_prompt(setup, moment_of("Again.")).problems


def test_scripts_stop_when_the_turns_time_is_spent(monkeypatch):
    monkeypatch.setattr(script_runner, "SCRIPT_SECONDS", 0.05)
    monkeypatch.setattr(script_runner, "TURN_SECONDS", 0.02)
    slow = [script(f"/(呵|呵呵)+{n}/", "", promptOnly=True) for n in range(50)]
    setup = setup_of(scripts=slow)
    draft = draft_prompt(
        setup, moment_of(history=["呵" * 60 + "！" + "".join(map(str, range(50)))])
    )
    assert "the rest did not run" in told(draft)[-1]
    assert len(draft.problems) < 10


def test_a_script_may_grow_a_text_only_so_far():
    def stored(extra):
        setup = setup_of(scripts=[script("/a/", "a" + "b" * extra)])
        return reply_of(setup, "a").stored

    assert len(stored(script_runner.MAX_GROWTH)) == script_runner.MAX_GROWTH + 1
    assert stored(script_runner.MAX_GROWTH + 1) == "a"


def test_in_the_scene_layout_no_script_takes_the_input_away():
    for flags in ({}, {"promptOnly": True}):
        for replacement in ("", "go on"):
            scripts = [script("/^[^]*$/", replacement, on=[1], **flags)]
            assert "推开门" in sent(draft_prompt(setup_of(scripts=scripts), moment_of("推开门")))
            tavern = setup_of(scripts=scripts, layout="tavern")
            assert "推开门" not in sent(draft_prompt(tavern, moment_of("推开门")))


def test_in_the_scene_layout_a_script_may_wrap_the_input():
    setup = setup_of(scripts=[script("/^([^]*)$/", "<move>$1</move>", promptOnly=True)])
    assert "<move>推开门</move>" in sent(draft_prompt(setup, moment_of("推开门")))


def test_an_old_message_keeps_its_random_replacement():
    setup = setup_of(scripts=[script("/dice/", "{{roll:d999999}}{{date}}", promptOnly=True)])
    turns = [history(setup, "dice", chance=Chance.seeded(turn)) for turn in range(3)]
    assert turns[0] == turns[1] == turns[2] != ["dice"]


def test_a_kept_result_is_not_used_once_it_would_differ():
    scripts = [script("/pet/", "{{getvar::pet}}", promptOnly=True)]
    for pet in ("owl", "fox"):
        assert history(setup_of(scripts=scripts), "pet", variables={"pet": pet}) == [pet]
    scripts = [script("/you/", "{{user}}", promptOnly=True, minDepth=2)]
    for name in ("Tom", "Ann"):
        assert history(setup_of(scripts=scripts, user=name), "you", "you") == [name, "you"]


def test_in_play_a_reply_is_never_emptied():
    setup = setup_of(scripts=[script("/[^]+/", "", markdownOnly=True)])
    reply = reply_of(setup, "Tom: {{char}}?")
    assert (reply.stored, reply.displayed) == (
        "Tom: {{char}}?",
        "Tom: Mira?",
    )


def test_odd_fields_take_their_defaults():
    odd = {"findRegex": "a", "placement": ["2", None], "minDepth": "", "maxDepth": "3"}
    (found,) = read_scripts([None, {"findRegex": None}, odd | {"replaceString": None}])
    assert (found.placement, found.min_depth, found.max_depth, found.replace) == ({2}, None, 3, "")


def test_the_cache_keeps_what_is_used_and_stays_bounded():
    memo = SizedCache(10_000)
    for number in range(1000):
        memo.put(number, "value", 100)
        assert memo.get(0) == "value"
    assert sum(memo.get(number) is not None for number in range(1000)) <= 100


def shown_by(find, replacement, text):
    scripts = [script(find, replacement, markdownOnly=True)]
    reply = reply_of(setup_of(scripts=scripts), text)
    assert reply.stored == text
    return reply.displayed


def test_groups_of_one_name_in_different_alternatives():
    find = r"/<(?<tag>秘)>.*?<\/\k<tag>>|\[(?<tag>密)].*?\[\/\k<tag>]/g"
    assert shown_by(find, "（$<tag>）", "雨<秘>甲</秘>停[密]乙[/密]") == "雨（秘）停（密）"


def test_a_display_script_that_times_out_shows_no_secret_and_never_rests(monkeypatch):
    monkeypatch.setattr(script_runner, "SCRIPT_SECONDS", 0.05)
    find = r"/\s*<secret>(?:(哈|哈哈)+。|[^]*?)<\/secret>/gi"
    for n in range(script_runner.MAX_FAILURES + 1):
        text = f"雨停了。<Secret>{'哈' * (60 + n)}是管家</secret>门开了。"
        assert shown_by(find, "", text) == "雨停了。[…]门开了。"
    assert shown_by(find, "", "雨<secret>管家</secret>停") == "雨停"


def test_a_display_script_too_large_to_compile_hides_what_it_might_have():
    def shown(find, replacement="", text="雨<s>管家</s>停"):
        return shown_by(f"/{find}(?!(?:a{{5000}}){{5000}})/", replacement, text)

    for _ in range(2):
        assert shown("<s>.*?</s>") == shown("(<s>).*?</s>", "$1") == "雨[…]停"
    assert shown("<s>.*?(?:</s>|$)") == "雨[…]"
    assert shown("^.*</s>") == "[…]停"
    assert shown("<s>.*?</s>", text="雨停") == "雨停"
    for kept in ("<b>$1</b>", "$<all>", "{{match}}"):
        assert shown("<s>(?<all>.*?)</s>", kept) == "雨<s>管家</s>停"
    assert shown("<s>(.*?</s>") == "雨<s>管家</s>停"  # SillyTavern shows it too.


def test_no_secret_shows_once_the_turns_time_is_spent(monkeypatch):
    monkeypatch.setattr(script_runner, "TURN_SECONDS", 0)
    assert shown_by("/<t>.*?</t>/", "", "雨<t>管家</t>停") == "雨[…]停"
