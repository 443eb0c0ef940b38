"""How a part reaches the settings and the clock."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from ..messages import Language
from .sections import Settings


@dataclass(frozen=True)
class Environment:
    """The owner's settings and the time in their zone, each read afresh at every use."""

    read_settings: Callable[[], Settings]
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)

    @property
    def settings(self) -> Settings:
        return self.read_settings()

    @property
    def language(self) -> Language:
        return self.settings.plugin.language

    def now(self) -> datetime:
        return self.clock().astimezone(self.settings.play.zone)
