import logging

import loguru

from maibot_scene.log import log_to, logger


def test_each_line_reaches_the_host_once_and_the_shared_logger_never(caplog):
    shared = []
    sink = loguru.logger.add(shared.append)
    log_to(logging.getLogger("host"))
    log_to(logging.getLogger("host"))
    with caplog.at_level(logging.INFO):
        logger.info("100% {}", "once")
    loguru.logger.remove(sink)
    assert caplog.messages == ["100% once"]
    assert shared == []


def test_a_traceback_shows_no_local_values(caplog):
    log_to(logging.getLogger("host"))
    password = "-".join(["open", "sesame"])
    try:
        len(password) / 0
    except ZeroDivisionError:
        logger.exception("failed")
    assert "ZeroDivisionError" in caplog.text
    assert password not in caplog.text


async def test_no_query_reaches_a_host_that_logs_at_debug_level(bot, caplog):
    with caplog.at_level(logging.DEBUG):
        await bot.say("/sc on")
        await bot.say("我把钥匙藏在花盆底下")
    assert "花盆" in bot.prompt
    assert "花盆" not in caplog.text
    assert "SELECT" not in caplog.text
