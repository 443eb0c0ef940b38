import json

import pytest

from maibot_scene.errors import UserError
from maibot_scene.library.template_files import TemplateFiles
from maibot_scene.library.templates import MAX_TEXT_CHARS, is_template, parse_template
from maibot_scene.scene.ports import ModelError
from maibot_scene.scene.reply.preprocessor import MAX_OUTPUT_CHARS, read_answer
from support.bot import PLAYER, Held

OWN = {
    "name": "文言",
    "system_prompt": "改成文言，写在 <output> 里。",
    "user_prompt": "{{userInput}}",
}


def side_calls(bot):
    return [call for call in bot.host.calls if call.task == "planner"]


async def test_it_is_off_until_chosen_and_the_default_is_first(story):
    await story.play("你好")
    assert not side_calls(story)
    assert (await story.say("/sc pre list")).splitlines()[1].startswith("1 查询增强：")
    assert "查询增强" in await story.say("/sc pre use")
    await story.play("你好")
    await story.say("/sc 预处理 关")
    await story.play("你好")
    assert len(side_calls(story)) == 1


async def test_a_query_goes_to_recall_and_the_output_is_added(story):
    await story.play("你好", "两人说好，樱花开时在石桥重逢。")
    await story.drift()
    await story.say("/sc pre use 1")
    story.script("<think>想想</think><query>石桥</query><output>指旧约</output>", task="planner")
    await story.play("我们之前约定的那件事")
    assert "樱花开时在石桥重逢" in story.prompt and "想想" not in story.prompt
    assert story.prompt.endswith("我们之前约定的那件事\n\n[指旧约]")
    assert "指旧约" in await story.say("/sc prompt")

    await story.say("/sc retry")
    assert "樱花开时在石桥重逢" in story.prompt and story.prompt.count("指旧约") == 1
    await story.say("/sc swipe")
    await story.say("/sc continue")
    assert len(side_calls(story)) == 1


async def test_the_query_template_never_replaces_the_words(story):
    await story.say("/sc pre use query")
    story.script("<query></query><output>打招呼</output>", task="planner")
    await story.play("你好")
    assert story.prompt.endswith("你好\n\n[打招呼]")


async def test_other_output_replaces_the_words_but_export_shows_them(story):
    story.host.files = []
    await story.say("/sc pre use 描写")
    story.script("<output>我轻轻推开木门。</output>", task="planner")
    await story.play("开门")
    assert story.prompt.endswith("我轻轻推开木门。") and "\n开门" not in story.prompt
    await story.say("/sc export")
    exported = story.host.files[0].data.decode()
    assert "开门" in exported and "木门" not in exported


async def test_the_retry_of_a_failed_turn_does_not_preprocess_again(story):
    await story.say("/sc pre use 描写")
    story.script("<output>我轻轻推开木门。</output>", task="planner")
    await story.play("开门", ModelError("server"))
    await story.say("/sc retry")
    assert story.prompt.endswith("我轻轻推开木门。") and len(side_calls(story)) == 1


@pytest.mark.parametrize(
    "answer",
    [ModelError("server"), "好的", "<output>写到一半", "<think><output>草稿</output>", Held("")],
)
async def test_the_turn_goes_on_with_the_players_words(story, answer):
    story.settings.models.side_timeout_seconds = 0.3
    await story.say("/sc pre use director")
    story.script(answer, task="planner")
    assert await story.play("开门", "门开了。") == "门开了。"
    assert story.prompt.endswith("开门")


async def test_with_auto_off_only_run_preprocesses(story):
    assert "已关闭" in await story.say("/sc pre run 开门")
    await story.say("/sc pre use 描写")
    await story.say("/sc pre auto off")
    await story.play("你好")
    story.script("<output>我轻轻推开木门。</output>", task="planner")
    assert await story.play("/sc pre run 开门", "门开了。") == "门开了。"
    assert story.prompt.endswith("我轻轻推开木门。")
    await story.play("你好")
    assert len(side_calls(story)) == 1


async def test_a_template_gets_its_macros_and_outside_text_is_inert(story):
    entries = [{"key": [key], "content": f"{key}的设定"} for key in ("灯塔", "沙漠")]
    story.put_import("book.json", {"entries": dict(enumerate(entries))})
    await story.say("/sc import book.json")
    await story.say("/sc lore on book")
    prompt = "{{char}}|{{user}}|{{worldbookContext}}|{{chatHistory}}|{{userInput}}"
    story.put_import(
        "t.json", {**OWN, "system_prompt": "<output>{{context}}", "user_prompt": prompt}
    )
    await story.say("/sc pre import t.json")
    await story.play("你好", "早。")
    await story.say("/sc pre use 文言")
    story.script("<output>{{roll:1d1}}</output>", task="planner")
    await story.play("去灯塔{{chatHistory}}")
    system, user = (message["content"] for message in side_calls(story)[0].messages)
    assert user == "麦麦|玩家10001|灯塔的设定|玩家10001: 你好\n麦麦: 早。|去灯塔{{chatHistory}}"
    assert all(part in system for part in ("书店店员", "灯塔的设定", "麦麦: 早。"))
    assert story.prompt.endswith("{{roll:1d1}}")


async def test_an_exported_template_is_edited_and_imported_in_its_place(story):
    story.host.files = []
    await story.say("/sc pre export 2")
    raw = json.loads(story.host.files[0].data)
    for text in ("第一版 <output>", "第二版 <output>{{nope}}"):
        story.put_import("mine.json", {**raw, "system_prompt": text})
        answer = await story.say("/sc import mine.json")
    assert "剧情编排" in answer and "nope" in answer
    assert (await story.say("/sc pre")).count("剧情编排") == 1
    await story.say("/sc pre use 2")
    await story.play("你好")
    assert side_calls(story)[0].text.startswith("第二版")
    assert "第一版" in (story.data_dir / "templates" / "director.bak").read_text("utf-8")


async def test_a_file_in_the_folder_counts_at_once_and_a_broken_one_is_named(story):
    path = story.data_dir / "templates" / "old.json"
    path.parent.mkdir()
    path.write_text(json.dumps(OWN, ensure_ascii=False), "utf-8-sig")
    await story.say("/sc pre use 文言")
    path.write_text("{")
    assert "old.json 用不了：JSON 在第 1 行" in await story.say("/sc pre")
    assert await story.play("你好", "早。") == "早。"


async def test_only_an_operator_imports(story):
    story.put_import("t.json", OWN)
    await story.say("/sc pre import t.json", user=PLAYER)
    assert "文言" not in await story.say("/sc pre")


def test_a_name_cannot_lead_out_of_the_folder(tmp_path):
    templates = TemplateFiles(tmp_path)
    for name in ("../../x", "..\\..\\x", "CON"):
        templates.put({**OWN, "name": name}, "file")
    assert {path.parent for path in tmp_path.rglob("*.json")} == {tmp_path / "templates"}
    assert len(templates.all()[0]) == 6


def test_a_template_may_have_lines_one_language_and_other_keys():
    template = parse_template({"user_prompt": {"en": ["<output>", "{{userinput}}"]}, "by": 1}, "f")
    assert (template.name["zh"], template.user["zh"]) == ("f", "<output>\n{{userinput}}")
    assert not is_template({"name": "a card", "system_prompt": "<output>"})


@pytest.mark.parametrize(
    ("raw", "named"),
    [
        ([], "user_prompt"),
        ({**OWN, "user_prompt": "nothing"}, "no {{userInput}}"),
        ({**OWN, "system_prompt": ""}, "no <output>"),
        ({**OWN, "description": 3}, "description"),
        ({**OWN, "name": {"fr": "x"}}, "name"),
        ({"systemPrompt": "<output>", "user_prompt": "{{userInput}}"}, "systemPrompt"),
        ({**OWN, "system_prompt": "x" * (MAX_TEXT_CHARS + 1)}, "20000"),
    ],
)
def test_a_wrong_template_is_refused_with_its_cause(raw, named):
    with pytest.raises(UserError) as refusal:
        parse_template(raw, "file")
    assert named in str(refusal.value)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("```xml\n<QUERY> a, b </QUERY>\n<Output>\nc\n</Output>\n```", ("c", "a, b")),
        ("I will use <output> tags.\n<output>c</output>", ("c", "")),
        ("<output>a <3 b</output>", ("a <3 b", "")),
        ("<output>c<think>hm</think></output>", ("c", "")),
        (f"<output>{'x' * (MAX_OUTPUT_CHARS + 1)}</output>", ("", "")),
    ],
)
def test_reading_an_answer(answer, expected):
    assert read_answer(answer) == expected


@pytest.mark.parametrize("first_try", ["门开了。", ModelError("server")])
async def test_a_retry_follows_a_change_of_template(story, first_try):
    await story.say("/sc pre use 描写")
    story.script("<output>我轻轻推门。</output>", "<output>镜头推近。</output>", task="planner")
    await story.play("开门", first_try)
    for line in ("/sc pre use director", "/sc retry", "/sc retry"):
        await story.say(line)
    assert "镜头推近" in story.prompt and "轻轻" not in story.prompt and len(side_calls(story)) == 2
    await story.say("/sc pre off")
    await story.say("/sc retry")
    assert story.prompt.endswith("开门")
