"""Find a file, tell what it is, and say what it holds."""

from .recognition import FileKind, RecognisedFile, name_of, recognise

__all__ = ["FileKind", "RecognisedFile", "name_of", "recognise"]
