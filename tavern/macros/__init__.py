"""SillyTavern's macros. docs/macros.md lists them."""

from .mending import has_template_code
from .templates import expand_template, unknown_macros

__all__ = ["expand_template", "has_template_code", "unknown_macros"]
