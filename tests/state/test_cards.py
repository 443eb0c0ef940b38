import json
from base64 import b64encode
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.errors import UserError
from maibot_scene.scene.menus.display import menu_text
from maibot_scene.scene.menus.forms import FORM_SECONDS, OpenForm
from maibot_scene.scene.menus.questions import MAX_ANSWER_CHARS, MAX_OPTIONS, read_question
from maibot_scene.scene.menus.views import MAX_CHOICES, MAX_QUESTIONS, views
from maibot_scene.scene.ports import IncomingPicture
from maibot_scene.scene.story.state import StoryState
from maibot_scene.scene.story.turns import TurnSnapshot
from support.bot import OPERATOR, PLAYER, trailer
from support.photos import photo

COUNT = {"type": "Input.Number", "id": "count", "label": "数量", "min": 1, "max": "9", "value": 1}
NAME = {"type": "Input.Text", "id": "name", "label": "名字", "maxLength": 4, "isRequired": True}
WRAP = {"type": "Input.Toggle", "id": "wrap", "title": "包装"}
TEAS = [{"title": "红茶", "value": "black"}, {"title": "绿茶", "value": "green"}, "花茶"]
TEA = {"type": "Input.ChoiceSet", "id": "tea", "label": "茶", "choices": TEAS}
FORM = {
    "body": [COUNT, {"type": "Container", "items": [NAME, WRAP]}, TEA],
    "actions": [
        {"type": "Action.Submit", "title": "下单", "data": {"action": "order", "count": 0}},
        {"type": "Action.Submit", "title": "走开", "associatedInputs": "none"},
    ],
}
CARDS = {
    "assist": {"actions": [{"title": "🚪 敲门"}, {"title": "等等", "data": {"wait": 5}}]},
    "global": {"body": [{"type": "TextBlock", "text": "**第一天**"}], "actions": ["看地图"]},
}


def move(bot):
    return bot.story_calls[-1].messages[-1]["content"].split("\n")[-1]


async def offer(bot, cards, **where):
    bot.script("到了。" + trailer(adaptive_card=cards))
    return await bot.say("走", **where)


@pytest.mark.parametrize(
    ("typed", "played"),
    [
        *((typed, "🚪 敲门") for typed in ("1", "１", "①", "1️⃣", "选1", "1.", "敲门。", "1 敲门")),
        ("2", '等等 {"wait":5}'),
        ("3", "看地图"),
        *((free, free) for free in ("4", "0", "1 个苹果", "我不敲门", "？")),
    ],
)
async def test_a_choice_is_made_by_number_or_title_and_anything_else_is_a_move(on, typed, played):
    shown = await offer(on, CARDS)
    assert shown == "到了。\n\n1 🚪 敲门\n2 等等\n\n第一天\n3 看地图\n（回序号，或直接说话）"
    await on.say(typed)
    assert move(on) == played


async def test_assist_is_for_one_reply_and_global_lasts_until_cleared(on):
    await offer(on, CARDS)
    assert await on.say("1") == "雨还在下。"
    assert await on.say("/sc menu") == "第一天\n1 看地图"
    await offer(on, {"global": {}})
    assert "没有选项" in await on.say("/sc 菜单")


async def test_a_form_is_checked_survives_a_restart_and_is_merged_into_the_data(on):
    assert "1 下单（要填：数量、名字、包装、茶）\n2 走开" in await offer(on, {"assist": FORM})
    assert (
        await on.say("1") == "数量（1/4）\n请输入 1 到 9 的数字\n「跳过」就是 1；不填了发「取消」"
    )
    assert "10 不在范围内" in await on.say("10")
    assert "要填数字" in await on.say("很多")
    assert "名字（2/4）" in await on.say("９")
    await on.restart()
    assert "必须填" in await on.say("跳过")
    assert "太长了" in await on.say("五个字的名")
    await on.say("阿栗")
    assert "1 红茶\n2 绿茶\n3 花茶" in await on.say("是")
    assert len(on.host.calls) == 1
    await on.say("2")
    assert move(on) == '下单 {"action":"order","count":9,"name":"阿栗","wrap":true,"tea":"green"}'


@pytest.mark.parametrize("way_out", ["取消", "我还是先去码头看看", "/sc undo", "/sc retry", None])
async def test_there_are_ways_out_of_a_form(on, way_out):
    await offer(on, {"assist": FORM})
    await on.say("下单")
    if way_out:
        await on.say(way_out)
    else:
        on.now += timedelta(seconds=FORM_SECONDS + 1)
    await on.say("5")
    assert move(on) == "5"


async def test_a_picture_is_a_move_and_no_answer_to_a_form(on):
    await offer(on, {"assist": FORM})
    await on.say("下单")
    picture = IncomingPicture(b64encode(photo()).decode(), "一把红伞")
    await on.say("", pictures=(picture,), has_picture=True)
    assert "一把红伞" in move(on)


async def test_each_player_has_their_own_form_while_the_story_goes_on(bot):
    bot.settings.play.round_seconds = 0
    await bot.say("/sc on", group=1)
    await bot.say("/sc join", OPERATOR, group=1)
    await bot.say("/sc join", PLAYER, group=1)
    await offer(bot, {"assist": {"body": [COUNT]}}, group=1)
    assert (await bot.say("1", PLAYER, group=1)).startswith(f"玩家{PLAYER}：数量")
    await bot.say("7", OPERATOR, group=1)
    assert move(bot).endswith("】7")
    await bot.say("3", PLAYER, group=1)
    assert move(bot) == f'【玩家{PLAYER}】提交 {{"count":3}}'


@pytest.mark.parametrize(
    ("element", "typed", "value"),
    [
        (COUNT, "2.5", 2.5),
        (COUNT, "3个", 3),
        (COUNT, "3万", UserError),
        (COUNT, "nan", UserError),
        (COUNT, "9" * 5000, UserError),
        (WRAP, "No", False),
        ({**WRAP, "valueOn": "gift"}, "1", "gift"),
        (TEA, "花茶", "花茶"),
        (TEA, "Black", "black"),
        (TEA, "4", UserError),
        (TEA, "1 2", UserError),
        ({**TEA, "isMultiSelect": True}, "1 2", "black,green"),
        ({**TEA, "isMultiSelect": True}, "绿茶、1，1", "green,black"),
        ({"type": "Input.Date", "id": "day"}, "字" * MAX_ANSWER_CHARS, "字" * MAX_ANSWER_CHARS),
        ({"type": "Input.Date", "id": "day"}, "字" * (MAX_ANSWER_CHARS + 1), UserError),
    ],
    ids=lambda value: str(value)[:12],
)
def test_answers(element, typed, value):
    question = read_question(element)
    if value is UserError:
        with pytest.raises(UserError):
            question.read(typed)
    else:
        assert question.read(typed) == value


def test_a_card_offers_only_so_much():
    body = [
        {**TEA, "id": n, "choices": [*range(MAX_OPTIONS + 1)]} for n in range(MAX_QUESTIONS + 1)
    ]
    state = StoryState(assist={"body": body, "actions": ["走"] * (MAX_CHOICES + 1)})
    view, _ = views(TurnSnapshot(state), "zh")
    questions = view.choices[0].questions
    sizes = len(view.choices), len(questions), len(questions[0].options)
    assert sizes == (MAX_CHOICES, MAX_QUESTIONS, MAX_OPTIONS)


KINDS = ["Input.Text", "Input.Number", "Input.Toggle", "Input.ChoiceSet", "Action.ShowCard"]
FIELDS = "id title text value min max maxLength choices data card body actions items facts inlines"
junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "inf", "{x}", "@全体成员"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.builds(
            lambda kind, fields: {"type": kind, "label": "问", **fields},
            st.sampled_from(KINDS),
            st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=4),
        )
    ),
    max_leaves=12,
)


@given(junk, junk)
def test_any_card_can_be_shown_and_asked(body, actions):
    state = StoryState(assist={"body": body, "actions": actions})
    shown = menu_text(TurnSnapshot(state), "en")
    for choice in views(TurnSnapshot(state), "en")[0].choices:
        form = OpenForm(choice=choice)
        for form.answered in range(len(choice.questions)):
            shown += form.ask().render("en")
        assert OpenForm.model_validate(json.loads(form.model_dump_json())) == form
    assert "@全体成员" not in shown


async def offer_titles(bot, *titles, body=()):
    card = {"body": list(body), "actions": [{"title": title} for title in titles]}
    bot.script("岔路。" + trailer(adaptive_card={"assist": card}))
    return await bot.say("走")


@pytest.mark.parametrize(
    ("typed", "move"),
    [("二", "向右"), ("我选第二个", "向右"), ("一号", "一号"), ("一起走", "一起走")],
)
async def test_a_choice_is_picked_by_a_chinese_numeral(on, typed, move):
    assert "1 向左\n2 向右\n3 一号" in await offer_titles(on, "1. 向左", "2、向右", "一号")
    await on.say(typed)
    assert on.prompt.endswith(f"\n{move}")


@pytest.mark.parametrize(("typed", "count"), [("两个", 2), ("十", 10), ("二十三份", 23)])
async def test_a_number_is_given_in_chinese(on, typed, count):
    await offer_titles(on, "下单", body=[{"type": "Input.Number", "id": "n"}])
    await on.say("1")
    for unclear in ("一起走", "三四个"):
        assert "要填数字" in await on.say(unclear)
    await on.say(typed)
    assert on.prompt.endswith(f'下单 {{"n":{count}}}')


@pytest.mark.parametrize(("typed", "value"), [("带", "true"), ("不带", "false"), ("不用", "false")])
async def test_a_toggle_is_answered_with_its_own_verb(on, typed, value):
    goose = {"type": "Input.Toggle", "id": "鹅", "title": "带上大鹅吗？"}
    assert "1 出发（要填 1 项）" in await offer_titles(on, "出发", body=[goose])
    await on.say("1")
    await on.say(typed)
    assert on.prompt.endswith(f'出发 {{"鹅":{value}}}')


async def test_declining_a_form_asks_nothing(on):
    await offer_titles(on, "下单", "不买了", body=[{"type": "Input.Number", "id": "n"}])
    await on.say("2")
    assert on.prompt.endswith("\n不买了")
