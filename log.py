"""The plugin's own loguru logger.

loguru's global logger is shared with every other plugin in the process: it would print each line
twice, and local values in tracebacks. This one is private, and has one sink at a time.
"""

import logging
from typing import TYPE_CHECKING, Any

import loguru
from loguru._logger import Core

if TYPE_CHECKING:
    from loguru import Logger, Message

_shared: Any = loguru.logger
logger: "Logger" = type(_shared)(Core(), *_shared._options)  # type: ignore[no-untyped-call]


def log_to(target: logging.Logger) -> None:
    """Send every line to `target`, and to nothing else."""

    def sink(message: "Message") -> None:
        target.log(message.record["level"].no, "%s", message.rstrip("\n"))

    logger.remove()
    logger.add(sink, level="INFO", format="{message}", diagnose=False, backtrace=False)
