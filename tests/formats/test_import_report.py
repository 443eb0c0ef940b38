import pytest

from support.bot import give
from support.cardfiles import card, world_info
from support.phone import fits_a_phone
from support.presets import entry, preset

LONG_NAME = "小手机（聊天、朋友圈与相册）第二版"
SCRIPTS = {
    "MVU": "import 'https://example.invalid/MagicalAstrogy/MagVarUpdate/artifact/bundle.js'",
    "结构": "registerMvuSchema(z.object({}))",
    "联动": "eventOn(Mvu.events.VARIABLE_UPDATE_ENDED, () => {})",
    LONG_NAME: "import 'https://example.invalid/phone.js'",
}
SCRIPTED = card(
    description="<% if (true) { %>{{format_message_variable::stat_data}}<% } %>",
    character_book={"entries": [{"constant": True, "content": "现在是冬天。"}]},
    extensions={
        "tavern_helper": {"scripts": [{"name": n, "content": c} for n, c in SCRIPTS.items()]},
        "regex_scripts": [{"findRegex": "<bar/>", "replaceString": "<div>状态</div>"}],
    },
)


def with_regex(**script):
    return card(extensions={"regex_scripts": [{"findRegex": "x", **script}]})


async def test_a_scripted_card_is_told_apart_in_a_few_lines(bot):
    said = await give(bot, a=SCRIPTED)
    assert "能用：MVU 变量、变量宏、EJS 模板、zod 变量结构、MVU 事件脚本、1 条常驻世界书。" in said
    assert "JavaScript 引擎" in said
    assert "改用文字显示" in said
    assert f"脚本「{LONG_NAME}」不运行" in said
    assert "不认识" not in said
    assert fits_a_phone(said)


async def test_a_plain_card_gets_no_more_than_its_size_and_the_next_steps(bot):
    book = {"entries": [{"constant": True, "content": "现在是冬天。"}]}
    said = await give(bot, a=card(description="面包师", first_mes="早。", character_book=book))
    assert len(said.split("\n")) == 3


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        (with_regex(replaceString="$('body').load('https://example.invalid')"), "从网址加载"),
        (with_regex(findRegex="/(/", scriptName=LONG_NAME), f"「{LONG_NAME}」写错了"),
        (card(description="{{tableData}}"), "记忆表格"),
        (card(description="{{#when::1}}晴{{/when}}"), "RisuAI"),
        (card(description="{{weather::today}}"), "不认识宏「weather」"),
        (card(extensions={"world": LONG_NAME * 3}), f"世界书「{LONG_NAME * 3}」"),
        (world_info({"content": "无人问津"}), "不会触发"),
        (world_info({"comment": "[InitVar]", "disable": True, "content": "a: 1"}), "MVU 变量"),
        (preset(entry("main", '<regex order=1>"/a/":"b"</regex>')), "酒馆插件的指令不执行"),
        (preset(entry("jailbreak", "用第三人称。", name=LONG_NAME)), f"不发送「{LONG_NAME}」"),
    ],
)
async def test_what_a_file_uses_is_named(bot, raw, words):
    assert words in await give(bot, a=raw)


@pytest.mark.parametrize("is_constant", [True, False])
async def test_always_on_lore_past_the_context_is_said(bot, is_constant):
    lore = {"constant": is_constant, "key": ["雪"], "keys": ["雪"], "content": "雪" * 100_000}
    for raw in (world_info(lore), card(character_book={"entries": [lore]})):
        assert ("「上下文上限」" in await give(bot, a=raw)) == is_constant
