import pytest

from maibot_scene.scene.ports import BotPersona, ModelError
from support.bot import DEFAULT_REPLY
from support.presets import evening_breeze, prompt


@pytest.mark.parametrize("layout", ["scene", "tavern"])
@pytest.mark.parametrize("role", ["assistant", "system"])
async def test_a_provider_that_wants_a_user_message_last_needs_no_edit(bot, layout, role):
    bot.host.persona = BotPersona(
        "麦麦", ""
    )  # The preset has no marker for it, so it would go last.
    generate = bot.host.generate

    async def strict(messages, **options):
        if messages[-1]["role"] != "user":
            raise ModelError("refused")
        return await generate(messages, **options)

    bot.host.generate, bot.settings.prompt.layout = strict, layout
    preset = evening_breeze()
    preset["prompts"].append(prompt("prefill", "好的，故事继续：", name="预填", role=role))
    preset["prompt_order"][0]["order"].append({"identifier": "prefill", "enabled": True})
    bot.put_import("晚风.json", preset)
    for command in ("import 晚风.json", "use 晚风", "on"):
        await bot.say(f"/sc {command}")
    answer = await bot.say("推开门")
    assert answer == DEFAULT_REPLY and bot.prompt.count("推开门") == 1
