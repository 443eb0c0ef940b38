"""The bot and the console on one data folder."""

from unittest.mock import AsyncMock

import pytest

from maibot_scene.hosts.console import CONSOLE_CHAT, ConsoleChat
from maibot_scene.hosts.maibot.chat import MaiBotChat
from maibot_scene.hosts.maibot.config import BotConfig
from maibot_scene.scene.memory.memory import StoryMemory
from maibot_scene.scene.ports import IncomingMessage, Sender
from support.bot import OPERATOR


@pytest.mark.parametrize(
    ("host", "own"),
    [
        (ConsoleChat("en"), CONSOLE_CHAT.id),
        (MaiBotChat(AsyncMock(), BotConfig.of({})), f"qq:private:{OPERATOR}"),
    ],
    ids=["console", "bot"],
)
async def test_each_takes_up_only_its_own_chats(bot, monkeypatch, host, own):
    await bot.say("/sc on")
    owner = Sender("console:owner", "owner", is_operator=True)
    await bot.app.router.receive(IncomingMessage("1", CONSOLE_CHAT, owner, "/sc on"))
    await bot.app.settle()
    resumed = []
    monkeypatch.setattr(StoryMemory, "catch_up", lambda _, __, payer: resumed.append(payer.chat_id))
    bot.host.serves = host.serves
    await bot.restart()
    await bot.app.open()
    assert resumed == [own]
