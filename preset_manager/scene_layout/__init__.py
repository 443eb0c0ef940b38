"""The `scene` layout: sort the entries into parts, and add the plugin's base prompt."""

from .arrangement import arrange
from .base_prompt import base_blocks
from .parts import sort_into_parts

__all__ = ["arrange", "base_blocks", "sort_into_parts"]
