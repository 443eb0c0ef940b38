"""SillyTavern's macros. docs/macros.md lists them."""

from .templates import expand_template, unknown_macros

__all__ = ["expand_template", "unknown_macros"]
