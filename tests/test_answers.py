"""Every command, with no argument and with a wrong one."""

import pytest

from maibot_scene.commands.table import COMMANDS, TOPICS
from maibot_scene.messages import render
from maibot_scene.scene.outbox import notice_of
from support.phone import fits_a_phone


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize("argument", ["", "zzz"])
async def test_each_answer_fits_a_phone_and_is_no_crash(bot, language, argument):
    bot.settings.plugin.language = language
    typed = [f"/sc {command.spelling(language)} {argument}" for command in COMMANDS]
    for line in [*typed, *(f"/sc help {topic}" for topic in TOPICS)]:
        await bot.say("/sc on")
        answer = await bot.say(line)
        assert answer and fits_a_phone(answer), line
        assert answer != render(notice_of(RuntimeError()), language), line
