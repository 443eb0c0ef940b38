from copy import deepcopy
from dataclasses import replace
from itertools import takewhile
from random import Random
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from maibot_scene.assembler.assemble import assemble
from maibot_scene.assembler.blocks import HISTORY_STEP, AssemblyRules, Block
from maibot_scene.assembler.tokens import estimate
from maibot_scene.errors import UserError

ROOMY = AssemblyRules(10_000, 100)


def block(content, role="system", **more):
    return Block(more.pop("id", content[:8]), "static", role, content, **more)


def chat(*contents):
    roles = ("user", "assistant")
    return [block(text, roles[n % 2], position="history") for n, text in enumerate(contents)]


def sent(blocks, rules=ROOMY):
    return [message["content"] for message in assemble(blocks, rules).messages]


def room(tokens, **more):
    return AssemblyRules(tokens + 100, 100, **more)


@pytest.mark.parametrize(
    ("text", "tokens"), [("", 0), ("a" * 10, 3), ("灯塔", 2), ("灯 a\ud800", 3)]
)
def test_estimate(text, tokens):
    assert estimate(text) == tokens


def test_depth_counts_history_only_and_order_breaks_ties():
    def at(depth, text, order=100):
        return block(text, position="depth", depth=depth, order=order)

    injected = [at(0, "end"), at(1, "late", 9), at(1, "early", 1), at(7, "deep"), at(9, "deepest")]
    blocks = [*injected, block("top"), *chat("a", "", "c"), at(2, "two"), block("bottom")]
    assert " ".join(sent(blocks)) == "top deepest deep a two early late c end bottom"


def test_one_leading_message_and_notes_that_open_the_input():
    note = block("state", "user", position="depth", depth=1)
    blocks = [block("one"), block(" \n"), block("two"), note, *chat("hi", "yes", "go")]
    assembly = assemble(blocks, replace(ROOMY, merge="same_role"))
    assert [m["content"] for m in assembly.messages] == ["one\n\ntwo", "hi", "yes", "state\n\ngo"]
    assert [placed.message for placed in assembly.placed] == [0, 0, 1, 2, 3, 3]


def test_named_and_never_merge_blocks_stay_apart():
    blocks = [
        *(block("a"), block(""), block("b"), block("", never_merge=True), block("c")),
        *(block("d", name="n"), block("e", never_merge=True), block("f")),
        *(block("g", "user"), block("h", "user")),
    ]
    assert sent(blocks, replace(ROOMY, merge="system", separator="+")) == ["a+b", *"cdefgh"]


@pytest.mark.parametrize(
    ("tokens", "form", "text"),
    [
        (110, "summary", "摘" * 100),
        (60, "key_points", "点" * 50),
        (30, "trimmed", "头" * 25 + "…"),
        (10, "dropped", None),
    ],
)
def test_an_optional_block_degrades_in_stages(tokens, form, text):
    long = block("头" * 100 + "尾" * 100, summary="摘" * 100, key_points="点" * 50, trim="end")
    assembly = assemble([long], room(tokens))
    assert [m["content"] for m in assembly.messages] == ([text] if text else [])
    assert [(cut.form, cut.reason) for cut in assembly.cuts] == [(form, "budget")]
    assert assembly.cuts[0].tokens + assembly.tokens == 204


def test_trimming_can_keep_the_end():
    assert sent([block("头" * 100 + "尾" * 100, trim="start")], room(30)) == ["…" + "尾" * 25]


def test_higher_priority_is_served_first_and_a_smaller_block_takes_what_is_left():
    blocks = [block("低" * 50), block("高" * 50, priority=60), block("小", priority=1)]
    assert sent(blocks, room(70)) == ["高" * 50, "小"]
    level = [block("大" * 80), block("小")]
    assert sent(level, room(70, stop_at_overflow=True)) == []


def test_a_group_leaves_whole():
    blocks = [block("甲" * 9, group="g"), block("中"), block("乙" * 90, group="g", summary="乙")]
    assembly = assemble(blocks, room(50))
    assert [m["content"] for m in assembly.messages] == ["中"]
    assert [cut.reason for cut in assembly.cuts] == ["group", "group"]


def test_history_fills_from_the_newest_and_has_no_gap():
    assembly = assemble(chat("a", "长" * 90, "c", "d"), room(50))
    assert [m["content"] for m in assembly.messages] == ["c", "d"]
    assert assembly.history_dropped == 2


def test_a_stepped_history_keeps_the_last_reply_if_no_whole_exchange_fits():
    assert sent(chat("问" * 60, "答" * 60), room(100, history_step=HISTORY_STEP)) == ["答" * 60]


@pytest.mark.parametrize(
    ("big", "rules", "said"),
    [
        (block("大" * 90, required=True, label="世界观"), room(50), "世界观"),
        (block("大" * 90, required=True, position="history"), room(50), "input is too long"),
        (block("小", required=True), AssemblyRules(100, 100), "reply limit (100 tokens) fills"),
    ],
)
def test_required_blocks_that_cannot_fit_name_the_cause(big, rules, said):
    with pytest.raises(UserError) as caught:
        assemble([block("a", required=True), big], rules)
    assert said in str(caught.value)


@pytest.mark.parametrize("moves_window", [True, False])
@pytest.mark.parametrize("reply_length", [300, 700])
def test_nine_tenths_of_a_request_repeat_the_last_at_a_full_context(reply_length, moves_window):
    random = Random(1)
    rules = AssemblyRules(32_000, 2_000, merge="same_role", history_step=HISTORY_STEP)
    texts, last, shares = [], [], []
    for turn in range(300):
        texts.append(f"{turn}" + "问" * random.randint(10, 60))
        *history, new = chat(*texts)
        state = block(
            f"{turn}" + "态" * random.randint(100, 300), "user", position="depth", depth=1
        )
        blocks = [block("设" * 3000, required=True), *history, state, replace(new, required=True)]
        assembly = assemble(blocks, rules)
        assert assembly.messages[1]["role"] == "user"
        request = [message["content"] for message in assembly.messages]
        repeated = takewhile(lambda pair: pair[0] == pair[1], zip(last, request, strict=False))
        shares.append(sum(len(text) for text, _ in repeated) / sum(map(len, request)))
        last = request
        del texts[: assembly.history_dropped if moves_window else 0]
        texts.append(f"{turn}" + "答" * random.randint(reply_length - 200, reply_length + 200))
    assert mean(shares[100:]) >= 0.9


texts = st.builds(str.__mul__, st.sampled_from(["", " ", "ab ", "灯", "é\n"]), st.integers(0, 60))
any_block = st.builds(
    Block,
    id=st.just(""),
    source=st.just("static"),
    role=st.sampled_from(["system", "user", "assistant"]),
    content=texts,
    name=st.sampled_from(["", "", "guest"]),
    position=st.sampled_from(["relative", "history", "depth"]),
    depth=st.integers(-1, 5),
    order=st.integers(0, 2),
    priority=st.integers(0, 3),
    required=st.sampled_from([False, False, False, True]),
    group=st.sampled_from(["", "", "", "a", "b"]),
    never_merge=st.booleans(),
    summary=texts,
    key_points=texts,
    trim=st.sampled_from(["never", "end", "start"]),
)
any_blocks = st.lists(any_block, min_size=3, max_size=14).map(
    lambda blocks: [replace(block, id=str(n)) for n, block in enumerate(blocks)]
)
any_rules = st.builds(
    AssemblyRules,
    context_tokens=st.integers(20, 250),
    reply_tokens=st.integers(0, 30),
    merge=st.sampled_from(["none", "system", "same_role"]),
    history_step=st.sampled_from([0.0, HISTORY_STEP]),
    token_scale=st.sampled_from([0.6, 1.0, 1.7]),
    stop_at_overflow=st.booleans(),
    keep_blank=st.booleans(),
)


@settings(max_examples=200)
@given(any_blocks, any_rules)
def test_the_budget_holds_and_nothing_required_is_cut(blocks, rules):
    limit = rules.context_tokens - rules.reply_tokens
    whole = assemble(blocks, replace(rules, context_tokens=10**6))
    bound = {block.group for block in blocks if block.required} - {""}
    needed = [p for p in whole.placed if p.block.required or p.block.group in bound]
    if sum(placed.tokens for placed in needed) > limit:
        with pytest.raises(UserError):
            assemble(blocks, rules)
        return
    assembly = assemble(blocks, rules)
    contents = [message["content"] for message in assembly.messages]
    assert sum(map(estimate, contents)) * rules.token_scale <= assembly.tokens <= limit
    assert all(text if rules.keep_blank else text.strip() for text in contents)
    kept = {placed.block.id: placed for placed in assembly.placed}
    assert all(p.block.content in contents[kept[p.block.id].message] for p in needed)
    assert list(kept) == [p.block.id for p in whole.placed if p.block.id in kept]
    assert assembly.tokens + sum(cut.tokens for cut in assembly.cuts) == whole.tokens
    for group in "ab":
        assert len({p.block.id in kept for p in whole.placed if p.block.group == group}) <= 1


@given(any_blocks, any_rules)
def test_equal_input_gives_equal_output_even_through_json(blocks, rules):
    blocks = [replace(block, required=False) for block in blocks]
    rules = replace(rules, reply_tokens=10)
    before = deepcopy(blocks)
    adapter = TypeAdapter(tuple[list[Block], AssemblyRules])
    stored = adapter.dump_json((blocks, rules))
    assert assemble(blocks, rules) == assemble(*adapter.validate_json(stored))
    assert blocks == before
