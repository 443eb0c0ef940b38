import pytest


@pytest.fixture
async def on(bot):
    """The bot, with a scene on in the operator's private chat."""
    await bot.say("/sc on")
    return bot
