"""What the tavern layout does in play, where no recording can say."""

from dataclasses import replace

import pytest

from maibot_scene.assembler.blocks import Block
from maibot_scene.preset_manager.compiled import compile_preset
from maibot_scene.preset_manager.draft import draft_prompt
from maibot_scene.preset_manager.inputs import PromptSetup
from maibot_scene.preset_manager.selection import EntrySelection
from maibot_scene.tavern.cards import CharacterCard
from support.drafting import messages_of, moment_of
from support.presets import HISTORY, entry, preset

MOMENT = moment_of("推开门", ["雨停了。"], context_tokens=1000, reply_tokens=100)
MAIN = entry("main", "讲故事。")
OURS = replace(
    MOMENT,
    standing=[Block("protocol", "state", "system", "协议", required=True)],
    passing=[
        Block("state", "state", "user", "状态", required=True),
        Block("memory", "memory", "system", "忆" * 2000, summary="往事"),
    ],
)


def prefill_entry(**place):
    return entry("prefill", "好的，故事继续：", role="assistant", **place)


def drafted(*entries, moment=MOMENT, **choices):
    setup = PromptSetup(
        compile_preset(preset(*entries), "test"),
        CharacterCard(name="阿栗"),
        layout="tavern",
        **choices,
    )
    draft = draft_prompt(setup, moment)
    return [(message["role"], message["content"]) for message in messages_of(draft)], draft.prefill


@pytest.mark.parametrize(
    "prefill", [prefill_entry(), prefill_entry(injection_position=1, injection_depth=0)]
)
def test_a_prefill_is_sent_or_else_asked_for(prefill):
    (*start, last), text = drafted(MAIN, HISTORY, prefill)
    assert (last, text) == (("assistant", "好的，故事继续："), "好的，故事继续：")
    (*reshaped, (role, request)), text = drafted(MAIN, HISTORY, prefill, prefill=False)
    assert (reshaped, role, text) == (start, "user", "")
    assert request.endswith("\n好的，故事继续：")


@pytest.mark.parametrize(
    ("prompts", "words", "ending"),
    [
        ((MAIN, HISTORY), "推开门", [("assistant", "雨停了。"), ("user", "推开门")]),
        ((HISTORY, MAIN), "推开门", [("user", "推开门"), ("user", "讲故事。")]),
        ((MAIN, HISTORY), "", [("assistant", "雨停了。"), ("user", "（请继续。）")]),
    ],
)
def test_without_prefill_every_request_ends_with_the_user(prompts, words, ending):
    messages, _ = drafted(*prompts, moment=replace(MOMENT, input=words), prefill=False)
    assert messages[-2:] == ending


def test_our_blocks_stand_around_the_history_and_do_not_crowd_it_out():
    messages, _ = drafted(MAIN, HISTORY, moment=OURS)
    assert messages == [
        *(("system", "讲故事。"), ("system", "协议"), ("assistant", "雨停了。")),
        *(("user", "状态"), ("user", "往事"), ("user", "推开门")),
    ]


def test_our_blocks_precede_the_prefill_when_the_history_is_off():
    messages, _ = drafted(MAIN, entry("chatHistory", on=False), prefill_entry(), moment=OURS)
    assert [text for _, text in messages] == [
        "讲故事。",
        "协议",
        "状态",
        "往事",
        "好的，故事继续：",
    ]


def test_a_chosen_style_replaces_its_sibling_in_place():
    light = entry("light", "句子短，节奏快。", name="文风：轻快")
    calm = entry("calm", "多写景，少说话。", name="文风：沉静", on=False)
    messages, _ = drafted(MAIN, HISTORY, light, calm, selection=EntrySelection(style="calm"))
    assert messages[-2:] == [("user", "推开门"), ("system", "多写景，少说话。")]
