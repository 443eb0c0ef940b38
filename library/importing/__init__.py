"""Find a file, tell what it is, and say what it holds."""

from .recognition import FileKind, Found, name_of, recognise

__all__ = ["FileKind", "Found", "name_of", "recognise"]
