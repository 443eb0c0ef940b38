import re
from typing import get_args

import pytest

from maibot_scene.messages import Text
from maibot_scene.scene.ports import Failure, ModelError
from support.bot import PLAYER


async def notice(bot, error, **where):
    await bot.say("/sc on", **where)
    bot.script(*[error] * 30)
    said = await bot.say("推开门", to_bot=True, **where)
    bot.host.scripts.clear()
    return said


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize("kind", get_args(Failure))
async def test_a_player_reads_the_cause_and_an_operator_the_next_step(bot, kind, language):
    bot.settings.plugin.language = language
    error = ModelError(kind, "no_such\nthing")
    players, operators = await notice(bot, error, user=PLAYER), await notice(bot, error)
    cause = Text("adapting.nothing_helps" if kind == "refused" else f"calls.{kind}")
    for said in (players, operators):
        assert said.startswith(cause.render(language))
        assert said.endswith(("/sc 重试", "/sc retry")) and "\n" not in said
    assert not set("_[") & set(players)
    assert "no_such thing" in operators
    assert len(set(commands := re.findall(r"/sc \w+", operators))) == len(commands)


@pytest.mark.parametrize("address", ["https://relay.example/v1", "10.0.0.7", "relay:3000", "[::1]"])
async def test_a_group_is_never_shown_an_address(bot, address):
    error = ModelError("network", f"cannot reach {address}")
    assert address in await notice(bot, error)
    in_group = await notice(bot, error, group="1")
    assert "连不上" in in_group and "cannot reach" not in in_group
    assert "no balance." in await notice(bot, ModelError("key", "no balance."), group="2")


async def test_the_step_names_the_setting_that_binds(bot):
    assert "max_tokens" in await notice(bot, ModelError("empty"))
    bot.settings.prompt.reply_cap = 2000
    assert "「回复上限」" in await notice(bot, ModelError("empty"))
    assert "「正文超时」" in await notice(bot, ModelError("timeout"))
