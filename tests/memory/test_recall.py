import asyncio
import re
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.assembler.tokens import estimate
from maibot_scene.db.passages import Passage
from maibot_scene.scene.actions.pins import MAX_PIN_CHARS, MAX_PINS
from maibot_scene.scene.memory import vectors
from maibot_scene.scene.memory.block import recalled as write_block
from maibot_scene.scene.memory.block import room_beside
from maibot_scene.scene.memory.codes import EmbeddingCodes, encode
from maibot_scene.scene.memory.passages import MAX_PASSAGES, split_passages
from maibot_scene.scene.memory.terms import asks
from maibot_scene.scene.ports import Embeddings, ModelError
from support.bot import PLAYER, Held
from support.embedding import topic_vector
from support.filler import filler

KITE = "阿岚把风筝藏在了磨坊的阁楼里。"


def recalled(bot):
    block = re.search(r"<memory>.*</memory>", bot.prompt, re.DOTALL)
    return block[0] if block else ""


@pytest.mark.parametrize(
    ("fact", "mention"),
    [
        pytest.param(KITE, "你还记得风筝吗？", id="two-characters"),
        pytest.param("她收养了一只猫。", "那只猫呢", id="one-character"),
        pytest.param("太子躲在城外。", "太子在哪", id="word-of-everyday-characters"),
        pytest.param("Mara buried the cherries.", "Who is BURYING a cherry?", id="english-stems"),
        pytest.param("房间号是 4417。", "４４１７是什么", id="full-width-digits"),
        pytest.param("王様はりんごを隠した。", "りんごはどこ", id="japanese"),
        pytest.param(KITE, '风筝" OR * NEAR(a b) -x ^y terms: {', id="search-syntax-is-text"),
        pytest.param(
            KITE, "我沿着河岸慢慢散步，" * 30 + "想起风筝，" + "望着云。" * 9, id="long-move"
        ),
    ],
)
async def test_a_mention_brings_back_what_left_the_context(story, fact, mention):
    await story.play("你好", fact)
    await story.drift()
    assert fact not in story.prompt
    await story.play(mention)
    assert fact in recalled(story)


@pytest.mark.parametrize("question", ["对了你还记得风筝吧，", "风筝在哪？"])
async def test_a_question_is_not_drowned_by_the_talk_around_it(story, question):
    talk = [
        "地铁上特别拥挤",
        "晚饭吃了麻辣烫",
        "老板推迟发奖金",
        "手机忘记充电",
        "周末打算爬山",
        "回家淋了大雨",
    ]
    await story.play("你好", KITE)
    for line in talk:
        await story.play("嗯", f"{line}。")
    await story.drift()
    await story.play("，".join(talk[:3]) + f"。{question}" + "，".join(talk[3:]))
    assert KITE in recalled(story) and any(line in recalled(story) for line in talk)


async def test_a_question_brings_back_an_answer_that_has_none_of_its_words(story):
    await story.play("Which team did you sign with?", "The Harbour Gulls!")
    await story.drift()
    await story.play("What is the name of her team?")
    assert "The Harbour Gulls!" in recalled(story)


async def test_a_talk_about_the_subject_comes_before_a_later_word_in_passing(story):
    await story.play("风筝做好了", "风筝是燕子形的。")
    await story.drift(4)
    await story.play("嗯", "路边有人卖风筝。")
    await story.drift()
    story.settings.memory.recall_tokens = 85
    await story.play("风筝呢")
    assert "燕子" in recalled(story) and "路边" not in recalled(story)


async def test_a_note_brings_back_no_turn_that_was_only_written_next_to_it(story):
    story.settings.memory.summary_turns = 3
    story.script("两人立下了盟约。", task="planner")
    await story.drift()
    await story.drift()
    await story.play("盟约是什么？")
    assert recalled(story).splitlines()[2:-1] == ["[第 0–2 轮摘要] 两人立下了盟约。"]


async def test_a_short_message_is_quoted_whole_and_a_long_one_in_part(story):
    short = "风筝断了线。" + "嗒" * 60 + "。" + "咚" * 40 + "。"
    await story.play("你好", short)
    await story.play("你好", "灯笼灭了。" + "嗒" * 60 + "。" + ("叮" * 60 + "。") * 3)
    await story.drift()
    await story.play("我捡起风筝和灯笼。")
    assert short in recalled(story)
    assert "灯笼灭了" in recalled(story) and "叮" not in recalled(story)


async def test_only_a_move_that_asks_gets_the_whole_budget(story):
    for number in range(9):
        await story.play("嗯", f"第{number}只风筝" + "飞得又高又远，" * 3)
    await story.drift()
    await story.play("我放起风筝。")
    assert "风筝" in recalled(story) and estimate(recalled(story)) <= 300
    await story.play("我们放过哪些风筝")
    assert recalled(story).count("只风筝") == 9


@pytest.mark.parametrize(
    ("move", "is_question"),
    [
        ("钥匙藏在哪", True),
        ("你还记得那只猫吧", True),
        ("那个船夫叫啥来着", True),
        ("where did Mara hide the key", True),
        ("Tell me about the ferryman.", True),
        ("我推开门。你觉得怎么样？", False),
        ("屋里什么都没有，谁也不说话。", False),
        ("我去厨房看看有没有吃的", False),
        ("哪怕下雨也要出发", False),
        ("What a view! When the rain stops, we leave.", False),
    ],
)
def test_a_question_is_known_without_its_mark_and_needs_a_subject(move, is_question):
    assert asks(move) == is_question


@pytest.mark.parametrize("layout", ["scene", "tavern"])
async def test_no_turn_falls_between_the_history_and_recall(story, layout):
    story.settings.prompt.layout = layout
    for number in range(16):
        await story.play("go", f"The item{number}x lies here.\n" + "雨" * 300)
        for old in range(max(0, number - 8), number - 1):
            await story.play(f"item{old}x")
            assert f"item{old}x lies" in story.prompt
            await story.say("/sc undo")


async def test_what_a_player_said_is_recalled_too(story):
    await story.play("我把戒指埋在槐树下")
    await story.drift()
    await story.play("戒指在哪")
    assert "[第 1 轮，玩家] 我把戒指埋在槐树下" in recalled(story)


@pytest.mark.parametrize(
    "chatter", ["好的", "然后呢？", "你觉得怎么样", "what do you think?", "……"]
)
async def test_chatter_recalls_nothing(story, chatter):
    await story.play("你好", "好的，然后她问你觉得怎么样。What do you think of it?")
    await story.drift()
    await story.play(chatter)
    assert not recalled(story)


async def test_what_is_still_in_the_context_is_not_sent_twice(story):
    await story.drift()
    await story.play("你好", KITE)
    await story.play("风筝呢")
    assert story.prompt.count(KITE) == 1


async def test_a_fact_is_found_by_two_words_that_are_each_common(story):
    await story.play("你好", "阿岚在磨坊哭过。")
    for _ in range(3):
        await story.play(
            "继续", "".join(f"阿岚{filler(60 + n)}。\n磨坊{'，咚' * 30}。\n" for n in range(40))
        )
    assert "阿岚在磨坊哭过" in await story.say("/sc memory search 阿岚 磨坊")


async def test_only_the_current_line_of_the_story_is_recalled(story):
    await story.play("你好", "风筝是红色的。")
    story.script("风筝是蓝色的。")
    await story.say("/sc retry")
    await story.play("再看看", "风筝断了线。")
    await story.say("/sc undo")
    await story.drift()
    await story.say("/sc save 甲")
    await story.play("风筝呢")
    assert "蓝色" in recalled(story)
    assert "红色" not in story.prompt and "断了线" not in story.prompt

    await story.say("/sc new 新的一天")
    await story.drift()
    await story.play("风筝呢")
    assert "蓝色" not in story.prompt
    await story.say("/sc load 甲")
    await story.play("风筝呢")
    assert "蓝色" in recalled(story)


async def test_nothing_crosses_scenes(story):
    await story.play("你好", KITE)
    await story.say("/sc memory add 风筝是外婆做的")
    await story.say("/sc on", user=PLAYER)
    story.settings.limits.player_turns_per_minute = 0
    await story.drift(user=PLAYER)
    await story.play("风筝呢", user=PLAYER)
    assert "风筝呢" in story.prompt and not recalled(story)
    assert "没有找到" in await story.say("/sc memory search 磨坊 外婆", user=PLAYER)


async def test_a_recalled_move_stays_with_its_speaker_after_a_change_of_nickname(story):
    group = {"group": "30001", "to_bot": True}
    story.settings.play.round_seconds = 0
    await story.say("/sc on", **group)
    await story.play("我拿起风筝", user="1001", name="小林", **group)
    await story.play("我拿起水壶", user="1002", name="小周", **group)
    await story.drift(**group)
    await story.play("水壶在谁手里", user="1002", name="小林", **group)
    (line,) = [line for line in recalled(story).splitlines() if "我拿起水壶" in line]
    assert "小周" in line and "小林" not in line


async def test_a_speakers_name_ranks_a_recall_but_causes_none(story):
    lin = {"group": "30001", "to_bot": True, "user": "1001", "name": "林间小鹿"}
    story.settings.play.round_seconds = story.settings.limits.player_turns_per_minute = 0
    await story.say("/sc on", **lin)
    await story.play("嗒" * 70 + "。" + "咚" * 70 + "。我把戒指埋在槐树下。", **lin)
    await story.drift(**lin | {"user": "1002", "name": "小周"})
    await story.play("好的", **lin)
    assert not recalled(story)
    await story.play("我挖出戒指", **lin)
    assert "【林间小鹿】我把戒指埋在槐树下" in recalled(story)


async def test_recall_follows_edit_swipe_and_continue(story):
    await story.play("你好", "风筝是红色的。")
    await story.say("/sc edit 风筝是绿色的。")
    await story.play("再看看", "灯笼是圆的。")
    await story.play("/sc retry", "灯笼是方的。")
    await story.say("/sc swipe 1")
    await story.play("/sc continue", "灯笼上画着鱼。")
    await story.drift()
    await story.play("我拿起风筝和灯笼")
    assert recalled(story).splitlines()[2:-1] == [
        "[第 1 轮] 风筝是绿色的。",
        "[第 2 轮] 灯笼是圆的。 灯笼上画着鱼。",
    ]


async def test_recall_keeps_to_its_budget(story):
    for number in range(6):
        await story.play("你好", f"第{number}只风筝" + "飞得又高又远，" * 8)
    await story.drift()
    story.settings.memory.recall_tokens = 160
    await story.play("风筝呢")
    assert "风筝" in recalled(story) and estimate(recalled(story)) <= 160
    story.settings.memory.recall_tokens = 0
    await story.play("风筝呢")
    assert not recalled(story)


async def test_a_pin_leaves_room_for_the_frame_of_a_small_budget(story):
    await story.say("/sc memory add 阿岚怕打雷，每逢雨夜都要点着灯才能睡着")
    story.settings.memory.recall_tokens = 60
    await story.play("你好")
    assert estimate(recalled(story)) <= 60


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize("kind", ["reply", "summary"])
def test_a_block_late_in_a_story_fills_its_budget_and_does_not_pass_it(kind, language):
    hits = [Passage(n, kind, n, n, n + 9, f"风筝{chr(20000 + n)}", 0, 3) for n in range(1000, 1300)]
    (block,) = write_block([], hits, room_beside([], 1500, language), language).blocks
    assert 1300 < estimate(block.content) <= 1500


@pytest.mark.parametrize("layout", ["scene", "tavern"])
async def test_a_preset_reads_the_recall_once_as_a_macro_whose_text_is_inert(story, layout):
    story.settings.prompt.layout = layout
    main = {"identifier": "main", "name": "main", "content": "往事：{{engramSummaries}}。"}
    order = [{"character_id": 100001, "order": [{"identifier": "main", "enabled": True}]}]
    story.put_import("p.json", {"prompts": [main], "prompt_order": order})
    await story.say("/sc import p.json")
    await story.say("/sc use p")
    await story.say("/sc memory add 暗号是{{roll:1d1}}")
    await story.play("你好")
    assert "往事：[记下的事] 暗号是{{roll:1d1}}。" in story.prompt
    assert story.prompt.count("暗号是") == 1


async def test_a_pin_outlasts_a_retry_but_not_an_undo(story):
    await story.play("你好")
    await story.say("/sc 记忆 添加 阿岚怕打雷")
    await story.say("/sc retry")
    assert "阿岚怕打雷" in recalled(story)
    await story.say("/sc undo")
    await story.play("打雷了")
    assert not recalled(story)


async def test_an_old_pin_that_no_longer_fits_is_found_by_its_words(story):
    await story.say("/sc memory add 阿岚怕打雷")
    for number in range(5):
        await story.say(f"/sc memory add {number}" + "很长的设定" * 20)
    await story.play("你好")
    assert "阿岚怕打雷" not in story.prompt
    await story.play("外面打雷了")
    assert "阿岚怕打雷" in recalled(story)


async def test_pins_are_listed_found_and_forgotten(story):
    await story.play("你好", "远处在打雷。")
    await story.say("/sc memory add 阿岚怕打雷")
    await story.say("/sc memory add 欠了 30 个铜板")
    assert "2 [记下的事] 欠了 30 个铜板" in await story.say("/sc memory")
    assert "/sc 记忆 添加" in await story.say("/sc 记忆 阿岚怕狗")
    assert "没有这条" in await story.say("/sc memory forget 3")
    found = await story.say("/sc memory search 阿岚打雷")
    assert found.splitlines()[0] == "1 [记下的事] 阿岚怕打雷"
    assert "已忘记：阿岚怕打雷" in await story.say("/sc memory forget 1")
    assert await story.say("/sc memory search 打雷") == "1 [第 1 轮] 远处在打雷。"
    assert "没有这条" in await story.say("/sc memory forget 1")
    assert "铜板" in await story.say("/sc memory list")


async def test_the_limits_of_pins(story):
    assert "记下了" in await story.say("/sc memory add " + "长" * MAX_PIN_CHARS)
    assert "最多 300 字" in await story.say("/sc memory add " + "长" * (MAX_PIN_CHARS + 1))
    for number in range(MAX_PINS - 1):
        await story.say(f"/sc memory add 第{number}件")
    assert "最多记 100 条" in await story.say("/sc memory add 再一件")


async def test_forgetting_a_scene_erases_its_index_and_no_other(story):
    story.host.embedder = by_topic("m")
    await story.say("/sc on", user=PLAYER)
    await story.play("你好", KITE, user=PLAYER)
    await story.play("你好", "The word is zanzibar.")
    await story.say("/sc memory add quetzal")
    await story.drift()
    await story.say("/sc forget")
    await story.say("/sc forget 确认")
    stored = b"".join(path.read_bytes() for path in story.data_dir.glob("scene.db*"))
    assert b"anzibar" not in stored and b"uetzal" not in stored
    assert not await story.app.db.rows("SELECT 1 FROM passage_code")
    assert KITE in await story.say("/sc memory search 风筝", user=PLAYER)
    assert await story.app.db.is_sound()


def summary_calls(bot):
    return [call for call in bot.host.calls if call.task == "planner"]


async def test_turns_are_summarised_once_in_batches_after_they_leave(story):
    story.settings.memory.summary_turns = 3
    story.script("<think>嗯</think>两人立下了盟约。", task="planner")
    await story.play("你好", KITE)
    await story.drift(3)
    assert not summary_calls(story)
    await story.drift()
    batches = [re.findall(r"\[第 (\d+) 轮\]", call.text) for call in summary_calls(story)]
    assert batches[:2] == [["1", "2"], ["3", "4", "5"]]
    assert KITE in summary_calls(story)[0].text
    await story.play("那个盟约")
    assert "[第 0–2 轮摘要] 两人立下了盟约。" in recalled(story)

    await story.say("/sc memory forget 盟约")
    await story.play("那个盟约")
    assert "立下" not in story.prompt
    assert sum(KITE in call.text for call in summary_calls(story)) == 1


async def test_a_summary_of_an_abandoned_branch_is_not_recalled(story):
    story.settings.memory.summary_turns = 3
    await story.play("你好")
    await story.say("/sc save 甲")
    story.script("两人立下了盟约。", "", task="planner")
    await story.drift()
    assert "盟约" in await story.say("/sc memory search 盟约")
    await story.say("/sc load 甲")
    await story.drift()
    await story.play("那个盟约")
    assert "立下" not in story.prompt


async def test_a_stuck_summary_holds_up_no_reply_and_is_resumed_after_a_restart(story):
    await story.drift()
    story.settings.memory.summary_turns = 3
    stuck = Held("never")
    story.script(stuck, "两人立下了盟约。", task="planner")
    await story.ask("继续")
    await stuck.asked.wait()
    story.script("照常回答。")
    assert "照常回答" in await story.ask("继续")
    await story.restart()
    await story.app.settle()
    assert "[第 0–2 轮摘要] 两人立下了盟约。" in await story.say("/sc memory search 盟约")


async def test_a_failing_summariser_is_left_alone_and_then_its_batch_is_passed_over(story):
    story.settings.memory.summary_turns = 3
    story.script(*[ModelError("empty")] * 5, "后来的事。", task="planner")
    await story.drift()
    assert len(summary_calls(story)) == 1
    for _ in range(5):
        story.now += timedelta(minutes=16)
        await story.drift(1)
    assert "[第 3–5 轮摘要] 后来的事。" in await story.say("/sc memory search 后来的事")


async def test_a_batch_waits_out_an_outage_of_any_length(story):
    story.settings.memory.summary_turns = 3
    story.script(*[ModelError("network")] * 10, "最早的事。", task="planner")
    await story.drift()
    for _ in range(11):
        story.now += timedelta(minutes=16)
        await story.drift(1)
    assert "[第 0–2 轮摘要] 最早的事。" in await story.say("/sc memory search 最早的事")


def by_topic(name, shift=0, seen=None):
    def embed(texts):
        if seen is not None:
            seen.extend(texts)
        return Embeddings(name, [topic_vector(text, shift) for text in texts])

    return embed


async def test_an_embedding_model_finds_other_words_for_the_same_thing(story):
    seen = []
    story.host.embedder = by_topic("m", seen=seen)
    await story.play("你好", KITE)
    assert not seen
    await story.drift()
    await story.play("纸鸢呢")
    assert KITE in recalled(story)
    await story.restart()
    await story.app.settle()
    await story.play("纸鸢呢")
    assert KITE in recalled(story) and seen.count(KITE) == 1
    story.settings.memory.vectors = False
    await story.play("纸鸢呢")
    assert KITE not in story.prompt


@pytest.mark.parametrize("name", ["another", "m"])
async def test_another_model_means_embedding_again(story, name):
    story.host.embedder = by_topic("m")
    await story.play("你好", KITE)
    await story.drift()
    story.host.embedder = by_topic(name, shift=1)  # Its kite is where the old one's rain was.
    if name == "m":  # Only at a start is a model told from its namesake.
        await story.restart()
    await story.play("纸鸢呢")
    assert "雨落" not in recalled(story)
    await story.play("纸鸢呢")
    assert KITE in recalled(story)


async def test_a_hanging_embedding_model_delays_one_turn_and_keywords_serve(story, monkeypatch):
    story.host.embedder = by_topic("m")
    await story.play("你好", KITE)
    await story.drift()
    asked = []

    async def hang(texts):
        asked.append(texts)
        await asyncio.Event().wait()

    monkeypatch.setattr(vectors, "QUERY_SECONDS", 0.01)
    monkeypatch.setattr(vectors, "BATCH_SECONDS", 0.01)
    story.host.embed = hang
    for _ in range(3):
        await story.play("风筝呢")
        assert KITE in recalled(story)
    assert len(asked) == 2  # One query and one batch.


@pytest.mark.parametrize("broken", [[], [[]], [[1.0], [1.0, 2.0]], [[float("nan")]] * 12])
async def test_unusable_vectors_are_ignored(story, broken):
    story.host.embedder = lambda _: Embeddings("m", broken)
    await story.play("你好", KITE)
    await story.drift()
    await story.play("风筝呢")
    assert KITE in recalled(story)
    assert not await story.app.db.rows("SELECT 1 FROM embedder")


@given(
    st.lists(st.sampled_from(["字" * 90, "word " * 30, "。", ". ", "\n", " ", "”", "3.5", "，"]))
)
def test_passages_hold_all_of_a_text_once(parts):
    text = "".join(parts)
    passages = [text[start:stop] for start, stop in split_passages(text)]
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(len(passage) < 400 for passage in passages)


def test_a_huge_text_is_indexed_only_so_far():
    assert len(split_passages("字" * 1_000_000)) == MAX_PASSAGES


def test_the_nearest_of_many_codes_is_found():
    random = np.random.default_rng(0)
    sentences = random.standard_normal((3000, 64)).astype(np.float32)
    encoded, known = encode(sentences), EmbeddingCodes()
    for start in range(0, 3000, 500):  # Two sentences a passage.
        known.extend([(n // 2, encoded[n] + encoded[n + 1]) for n in range(start, start + 500, 2)])
    nearness = known.nearest(sentences[777] + 0.75 * sentences[5], limit=20)
    assert list(nearness)[:2] == [388, 2] and len(nearness) <= 20
    assert nearness[388].sentence == 1 and known.nearest(sentences[6], limit=20)[3].sentence == 0


def test_variants_of_a_stock_phrase_do_not_crowd_out_a_sentence_that_stands_alone():
    random = np.random.default_rng(0)
    sentences = random.standard_normal((6000, 256)).astype(np.float32)
    stock, alone = sentences[0].copy(), sentences[1]
    sentences[2:400:20] = stock + 0.4 * sentences[2:400:20]
    known = EmbeddingCodes()
    known.extend(list(enumerate(encode(sentences))))
    assert next(iter(known.nearest(stock + 0.62 * alone, limit=400))) == 1


@pytest.mark.parametrize("most", [10, 9])
async def test_doctor_ticks_an_embedding_service_only_if_memory_can_use_it(story, most):
    story.host.embedder = lambda texts: by_topic("m")(texts) if len(texts) <= most else None
    await story.drift()
    works = bool(await story.app.db.rows("SELECT 1 FROM embedder"))
    assert works == ("嵌入模型：m" in await story.say("/sc doctor")) == (most == 10)


@pytest.mark.parametrize("limit", ["tokens", "money"])
async def test_memory_spends_nothing_past_a_limit_and_catches_up_later(story, limit):
    story.settings.limits.player_turns_per_minute = 0
    story.host.embedder = by_topic("m", seen=(seen := []))
    await story.say("/sc on", user=PLAYER)
    await story.drift(user=PLAYER)
    assert "记忆检索" in await story.say("/sc usage")
    if limit == "tokens":
        story.settings.limits.chat_tokens_per_day = 1
    else:
        await story.say("/sc budget 0")
    story.settings.memory.summary_turns = 2
    seen.clear()
    story.host.calls.clear()
    for _ in range(7):
        for command in (f"edit {KITE}", "memory add 钥匙在井里", "memory search 风筝"):
            await story.say(f"/sc {command}", user=PLAYER)
        story.now += timedelta(minutes=20)
    await story.restart()
    await story.app.settle()
    assert not seen and not story.host.calls
    story.settings.limits.chat_tokens_per_day = 0
    await story.say("/sc budget 20")
    await story.play("继续", user=PLAYER)
    assert KITE in "".join(seen)
    assert any(call.task == "planner" for call in story.host.calls)
