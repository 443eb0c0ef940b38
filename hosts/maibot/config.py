"""What the plugin takes from MaiBot's own settings."""

import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import regex

from ...log import logger
from ...scene.ports import BotPersona

BOT_CONFIG = Path("config/bot_config.toml")  # A plugin runs in the instance's root.
BAN_PATTERN_SECONDS = 1


@dataclass(frozen=True)
class BotConfig:
    """MaiBot's character, operators and banned words."""

    persona: BotPersona
    operators: Sequence[str]
    banned: Sequence[regex.Pattern[str]]
    mixes_private_chats: bool = False  # Its focus mode thinks about them and groups in one context.

    @classmethod
    def read(cls) -> Self:
        """From the file, because the host cannot pass its banned words through `config.get`."""
        return cls.of(tomllib.loads(BOT_CONFIG.read_text("utf-8-sig")))

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> Self:
        receiving = config.get("message_receive", {})
        words = [regex.escape(word) for word in receiving.get("ban_words", ()) if word]
        banned = [regex.compile("|".join(sorted(words, key=len, reverse=True)))] if words else []
        for pattern in receiving.get("ban_msgs_regex", ()):
            try:
                banned.append(regex.compile(pattern))
            except regex.error:
                logger.warning("MaiBot's banned pattern {!r} does not compile", pattern)
        operators = config.get("plugin", {}).get("permission", ())
        trials = config.get("experimental", {})
        return cls(
            persona=BotPersona(
                config.get("bot", {}).get("nickname") or "麦麦",
                config.get("personality", {}).get("personality", ""),
            ),
            operators=["".join(str(who).lower().split()) for who in operators],
            banned=banned,
            mixes_private_chats=bool(trials.get("focus_mode") and trials.get("focus_on_private")),
        )

    def banned_spans(self, text: str) -> list[tuple[int, int]]:
        spans = []
        for pattern in self.banned:
            with suppress(TimeoutError):
                found = pattern.finditer(text, timeout=BAN_PATTERN_SECONDS, concurrent=True)
                spans += [match.span() for match in found if match[0]]
        return spans
