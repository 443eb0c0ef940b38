"""SillyTavern's macros. docs/macros.md lists them."""

from .templates import expand_template, unknown_macros
from .tidying import has_template_code

__all__ = ["expand_template", "has_template_code", "unknown_macros"]
