import logging
import re
import sys
from dataclasses import replace

import pytest

from maibot_scene.assembler.blocks import AssemblyRules, Block
from maibot_scene.errors import UserError
from maibot_scene.log import log_to
from maibot_scene.scene.agents import Payer
from maibot_scene.scene.agents.contract_files import MAX_SOURCE_BYTES
from maibot_scene.scene.ports import ModelError
from support import ROOT
from support.listings import listing

RULES = AssemblyRules(context_tokens=400, reply_tokens=100)
BLOCKS = [
    Block("main", "preset", "system", "main", required=True),
    Block("tower", "lore", "system", "塔" * 200, summary="灯塔", required=True),
    Block("old", "history", "assistant", "旧" * 60, position="history"),
    Block("input", "input", "user", "hello", position="history", required=True),
]


@pytest.fixture
def log(caplog):
    log_to(logging.getLogger("agents"))
    return caplog


def write(bot, name, text):
    path = bot.data_dir / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def override(bot, sources="{}", order="[rest]", model="{task: story}", budget="{}"):
    keys = f"model: {model}\nbudget: {budget}\nsources: {sources}\norder: {order}"
    return write(bot, "contracts/narrator.yaml", f"agent: narrator\nversion: 2\n{keys}")


async def texts(bot, rules=RULES):
    prompt = await bot.app.agents.prepare("narrator", BLOCKS, rules)
    return [message["content"][:4] for message in prompt.messages]


async def problems(bot):
    return "\n".join(text.render("en") for text in await bot.app.agents.problems())


async def test_the_gardener_in_the_docs_runs(bot):
    write(bot, "extensions/gardener.py", listing("def sensors"))
    write(bot, "extensions/gardener.yaml", listing("agent: gardener"))
    write(bot, "beds.txt", "Bed 1: beans")
    bot.script(ModelError("server"), "Water the beans.", task="planner")
    diary = "Long ago it rained. " + "Dry again. " * 500 + "The beans wilt."
    write(bot, "extensions/diary.txt", diary)

    await bot.restart()
    await sys.modules["maibot_scene.extension_gardener"].advising

    assert (bot.data_dir / "extensions/advice.txt").read_text() == "Water the beans."
    assert [call.model for call in bot.host.calls] == ["large", "small"]
    call = bot.host.calls[-1]
    assert call.params == {"max_tokens": 300, "temperature": 0.2}
    system, user = (message["content"] for message in call.messages)
    assert system == "Say which beds need water today.\n\nBed 1: beans"
    assert user.startswith("north: soil 18% moist all day\n\n…")
    assert user.endswith("The beans wilt.\n\nWhat should I water?")
    assert "Long ago" not in user


async def test_the_narrator_in_the_docs_applies_without_a_restart(bot):
    await bot.say("/sc on")
    await bot.say("推开门")
    write(bot, "contracts/narrator.yaml", listing("house_rules"))
    write(bot, "house-rules.txt", "\ufeff猫不会说话。{{user}}\n")
    await bot.say("看看猫")
    assert bot.story_calls[-1].messages[-1]["content"].endswith("猫不会说话。{{user}}\n\n看看猫")

    write(bot, "house-rules.txt", "猫会唱歌。")
    await bot.say("听")
    assert "猫会唱歌" in bot.prompt
    (bot.data_dir / "contracts/narrator.yaml").unlink()
    await bot.say("再听")
    assert "猫会唱歌" not in bot.prompt


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, ["main", "塔塔塔塔", "旧旧旧旧", "hell"]),
        (
            {"sources": "{lore: {}}", "order": "[lore, rest]"},
            ["塔塔塔塔", "main", "旧旧旧旧", "hell"],
        ),
        ({"sources": "{lore: {depth: 0}}"}, ["main", "旧旧旧旧", "hell", "塔塔塔塔"]),
        ({"budget": "{merge: system}"}, ["main", "旧旧旧旧", "hell"]),
        ({"budget": "{context_tokens: 350}"}, ["main", "塔塔塔塔", "hell"]),
    ],
)
async def test_keys_rearrange_the_narrator(bot, keys, expected):
    override(bot, **keys)
    assert await texts(bot) == expected


@pytest.mark.parametrize(
    ("lore", "expected"),
    [
        ("{required: false, priority: 90}", ["main", "塔塔塔塔", "hell"]),
        ("{required: false, priority: 10}", ["main", "灯塔", "旧旧旧旧", "hell"]),
        ("{truncation: [trim_start], priority: 10}", ["main", "…塔塔塔", "旧旧旧旧", "hell"]),
        ("{truncation: [], priority: 10}", ["main", "旧旧旧旧", "hell"]),
    ],
)
async def test_priority_and_truncation_decide_what_is_cut(bot, lore, expected):
    override(bot, sources=f"{{lore: {lore}}}")
    assert await texts(bot, replace(RULES, context_tokens=350)) == expected


async def test_a_contract_lowers_sizes_and_never_raises_them(bot):
    override(
        bot,
        model="{task: story, primary: 甲, temperature: 0.1}",
        budget="{context_tokens: 2000000, reply_tokens: 77}",
    )
    assert (await bot.app.agents.prepare("narrator", BLOCKS, RULES)).rules.context_tokens == 400
    await bot.say("/sc on")
    await bot.say("你好")
    (call,) = bot.story_calls
    assert (call.model, call.params["max_tokens"], call.params["temperature"]) == ("甲", 77, 0.1)


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"sources": "{lore: {priorty: 1}}"}, "sources.lore.priorty"),
        ({"sources": "{lroe: {priority: 1}}"}, "sources.lroe"),
        ({"sources": "{x: {adapter: web, depth: 0}}"}, "sources.x.adapter"),
        ({"sources": "{lore: {}}", "order": "[lore]"}, "order: it must include rest"),
        *(
            ({"sources": f"{{x: {{adapter: file, depth: 0, path: '{path}'}}}}"}, "sources.x.path")
            for path in ("../a.txt", "..\\a.txt", "/a.txt", "C:a.txt", "scene.db", "config.toml")
        ),
    ],
)
async def test_a_wrong_override_is_named_once_and_the_bundled_one_stays(bot, log, keys, named):
    override(bot, **keys)
    prompt = await bot.app.agents.prepare("narrator", BLOCKS, RULES)
    assert prompt.contract.version == 1
    assert named in await problems(bot)
    assert log.text.count(named) == 1
    assert named.partition(":")[0] in await bot.say("/sc doctor")

    override(bot)
    assert not await problems(bot)


async def test_an_override_keeps_the_inputs_that_its_agent_needs(bot):
    write(
        bot,
        "contracts/preprocessor.yml",
        "{agent: preprocessor, version: 2, sources: {}, order: []}",
    )
    assert "it must include request" in await problems(bot)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("narrator.yaml.txt", "no agent has that name"),
        ("narrator - 副本.yaml", "no agent has that name"),
        ("narrator.yml", "several contracts"),
        ("planner.yaml", "must match the file's name"),
    ],
)
async def test_a_misnamed_file_is_not_passed_over_in_silence(bot, name, said):
    write(bot, f"contracts/{name}", override(bot).read_text("utf-8"))
    assert said in await problems(bot)


async def test_a_link_out_of_the_data_folder_is_not_followed(bot, tmp_path):
    override(bot, sources="{x: {adapter: file, path: a.txt, depth: 0}}")
    await texts(bot)
    (tmp_path / "outside.txt").write_text("away")
    try:
        (bot.data_dir / "a.txt").symlink_to(tmp_path / "outside.txt")
    except OSError:
        pytest.skip("links are not allowed here")
    assert "away" not in await texts(bot)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(None, "cannot be opened", id="missing"),
        pytest.param("雨".encode("gbk"), "UTF-8", id="gbk"),
        pytest.param(b"a" * (MAX_SOURCE_BYTES + 1), "1024 KB", id="too-big"),
    ],
)
async def test_an_unreadable_file_is_left_out_unless_it_is_required(bot, content, cause):
    if content:
        (bot.data_dir / "a.txt").write_bytes(content)
    override(bot, sources="{x: {adapter: file, path: a.txt, depth: 0}}")
    assert len(await texts(bot)) == len(BLOCKS)
    assert cause in await problems(bot)

    override(bot, sources="{x: {adapter: file, path: a.txt, depth: 0, required: true}}")
    with pytest.raises(UserError, match=f"source x .*{cause}"):
        await texts(bot)


async def test_a_required_input_that_is_empty_costs_no_call(bot):
    with pytest.raises(UserError, match="source request"):
        await bot.app.agents.ask("preprocessor", {"request": " "}, Payer("chat"))
    assert not bot.host.calls


async def test_an_adapter_registered_late_mends_the_override_that_names_it(bot):
    override(bot, sources="{x: {adapter: weather, depth: 0}}")
    assert await problems(bot)
    bot.app.extensions.api.register_source("weather", lambda _: [Block("w", "", "user", "rain")])
    assert (await texts(bot))[-1] == "rain"


def broken(agent, items):
    items.clear()
    raise RuntimeError


@pytest.mark.parametrize(
    "bad",
    [
        pytest.param(broken, id="raises-half-way"),
        pytest.param(lambda agent, items: None, id="returns-nothing"),
        pytest.param(lambda agent, items: [], id="returns-no-items"),
        pytest.param(lambda agent, items: [Block("x", "x", "tool", None)], id="wrong-block"),
        pytest.param(lambda agent, items: [{"role": "user", "content": ""}], id="empty-message"),
        pytest.param(lambda agent, items: [{"role": "user", "content": "长" * 301}], id="too-long"),
    ],
)
async def test_a_hook_that_fails_is_logged_and_skipped(bot, log, bad):
    agents = bot.app.extensions.api
    agents.before_assembly("bad before", bad)
    agents.before_assembly("sign", lambda agent, blocks: [*blocks, Block("s", "s", "user", agent)])
    agents.after_assembly("bad after", bad)
    agents.after_assembly("behead", lambda agent, messages: messages[1:])
    assert await texts(bot) == ["塔塔塔塔", "旧旧旧旧", "hell", "narr"]
    assert "bad before" in log.text
    assert "bad after" in log.text


async def test_an_override_that_names_no_task_keeps_the_bundled_one(bot):
    override(bot, model="{temperature: 0.1}", budget="{context_tokens: 8000}")
    bot.settings.prompt.reply_floor = 8192
    await bot.say("/sc on")
    await bot.say("你好")
    (call,) = bot.story_calls
    assert (call.params["temperature"], call.params["max_tokens"]) == (0.1, 4000)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("def register(agents:", "SyntaxError"),
        ("import no_such_library", "no_such_library"),
        ("raise SystemExit(1)", "SystemExit"),
        ("def setup(agents): ...", "register"),
    ],
)
async def test_a_broken_extension_is_named_and_the_others_load(bot, code, cause):
    write(bot, "extensions/broken.py", code)
    write(bot, "extensions/weather.py", "\ufeff" + listing("def weather"))
    write(bot, "contracts/narrator.yaml", listing("Leith"))
    await bot.restart()
    (line,) = [line for line in (await bot.say("/sc doctor")).splitlines() if "broken.py" in line]
    assert cause in line
    await bot.say("/sc on")
    await bot.say("What color?")
    assert bot.prompt.endswith("It is raining in Leith.\n\nWhat colour?")


async def test_a_reply_hook_changes_the_story_and_a_bad_or_slow_one_is_named(bot, log, monkeypatch):
    hooks = bot.app.extensions.api
    hooks.after_reply("no text", lambda agent, text: None)
    hooks.after_reply("snow", lambda agent, text: text.replace("雨", f"{agent}的雪"))
    await bot.say("/sc on")
    assert await bot.say("你好") == "narrator的雪还在下。"
    assert "no text failed" in log.text and "snow" not in log.text
    monkeypatch.setattr("maibot_scene.scene.agents.prompts.SLOW_HOOK_SECONDS", -1)
    await bot.say("你好")
    assert "snow took" in log.text


def test_an_extension_gets_the_documented_methods_and_no_more(bot):
    page = (ROOT / "docs/assembler.md").read_text("utf-8")
    documented = set(re.findall(r"^\| `(?:await )?(\w+)\(", page, re.MULTILINE))
    assert {name for name in dir(bot.app.extensions.api) if name[0] != "_"} == documented
