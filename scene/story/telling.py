"""A scene's own rules for the prose: its length, point of view and banned words."""

import re
from collections.abc import Sequence

from ...preset_manager.overruled import Topic
from ...settings import Settings
from ...unicode import folded
from .scenes import Scene

_LETTER = "[a-z0-9à-ɏа-я]"  # Of the scripts that part their words with spaces.


def reply_length(settings: Settings, scene: Scene) -> int:
    """0 leaves it to the preset."""
    default = settings.play.group_length if scene.chat.is_group else 0
    return default if scene.choices.length is None else scene.choices.length


def own_topics(settings: Settings, scene: Scene) -> list[Topic]:
    """What the scene does not leave to the preset."""
    chosen: dict[Topic, object] = {
        "pov": scene.choices.pov,
        "length": reply_length(settings, scene),
    }
    return [topic for topic, value in chosen.items() if value]


def words_used(words: Sequence[str], text: str) -> list[str]:
    """In any case and width. "ash" is not found in "wash", but 眸 is in 眸光."""
    text = folded(text) if words else ""
    return [word for word in words if _holds(text, folded(word))]


def _holds(text: str, word: str) -> bool:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, word) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, word[-1:]) else ""
    return word in text and bool(re.search(before + re.escape(word) + after, text))
