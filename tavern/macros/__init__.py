"""SillyTavern's macros. docs/macros.md lists them."""

from .mending import has_template_code
from .templates import expand_template, is_changing, unknown_macros

__all__ = ["expand_template", "has_template_code", "is_changing", "unknown_macros"]
