"""Long-term memory: pinned facts, summaries and old turns, found by keywords and by meaning."""

from .block import Recalled, origin
from .memory import Memory

__all__ = ["Memory", "Recalled", "origin"]
