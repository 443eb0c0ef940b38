import pytest

FILLER = "雨落在屋檐上，街上没有行人。" * 12


@pytest.fixture
async def story(bot):
    """A scene whose context holds only a few turns. `await bot.drift()` plays past them."""
    bot.settings.prompt.context_tokens = 3000
    bot.settings.prompt.reply_cap = 300
    bot.settings.memory.summary_turns = 0

    async def play(words, reply=FILLER, **sender):
        bot.script(reply)
        return await bot.say(words, **sender)

    async def drift(turns=14, **sender):
        for _ in range(turns):
            await play("继续", **sender)

    bot.play, bot.drift = play, drift
    await bot.say("/sc on")
    return bot
