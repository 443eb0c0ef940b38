from unittest.mock import AsyncMock

from maibot_scene.errors import UserError
from maibot_scene.scene.ports import Embeddings, ModelError
from support.bot import Held


def faults(answer):
    return [line for line in answer.splitlines() if line.startswith("✗")]


async def test_a_sound_plugin_and_its_probes_in_the_usage(bot):
    bot.host.embedder = lambda texts: Embeddings("mapper", [[1.0]] * len(texts))
    answer = await bot.say("/sc 体检")
    assert not faults(answer) and "一切正常" in answer
    assert all(word in answer for word in ("mock-replyer", "mock-planner", "mapper"))
    assert "体检" in await bot.say("/sc usage")


async def test_no_embedding_model_is_a_remark_not_a_fault(bot):
    answer = await bot.say("/sc 体检")
    assert "· 没有能用的嵌入模型" in answer and "一切正常" in answer


async def test_each_model_is_probed_once_and_a_wrong_one_names_its_setting(bot):
    models = bot.settings.models
    models.side_task, models.fallback, models.choices = "replyer", "spare", ["spare", "typo"]
    bot.script("好", "好", ModelError("task"))
    (fault,) = faults(await bot.say("/sc 体检"))
    assert [call.model for call in bot.host.calls] == ["", "spare", "typo"]
    assert "typo" in fault and "可选模型" in fault


async def test_broken_files_are_named(bot):
    for name in ("templates/坏.json", "contracts/narrator.yaml", "imports"):
        (bot.data_dir / name).parent.mkdir(exist_ok=True)
        (bot.data_dir / name).write_text("{", "utf-8")
    found = "\n".join(faults(await bot.say("/sc 体检")))
    assert all(name in found for name in ("坏.json", "narrator.yaml", "imports"))


async def test_a_check_that_breaks_does_not_silence_the_others(bot):
    bot.script(UserError("console.no_endpoint"))
    bot.host.check = AsyncMock(side_effect=KeyError("odd"))
    answer = await bot.say("/sc 体检")
    assert len(faults(answer)) == 2 and "OPENAI_MODEL" in answer and "✓ 数据库" in answer


async def test_the_chat_goes_on_meanwhile(bot):
    bot.script(held := Held("好"))
    await bot.send("/sc 体检")
    await held.asked.wait()
    assert "开演" in await bot.ask("/sc on")
    held.release()
    await bot.app.settle()
    assert "一切正常" in bot.host.sent[-1][1]
