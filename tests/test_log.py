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
