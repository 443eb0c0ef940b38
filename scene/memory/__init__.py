"""Long-term memory: pinned facts, summaries and old turns, found by keywords and by meaning."""

from .block import RecalledMemory, origin
from .memory import StoryMemory

__all__ = ["RecalledMemory", "StoryMemory", "origin"]
