"""A side call that reads the players' words before the story call does."""

from .preprocess import MACROS, Preprocessed, preprocess

__all__ = ["MACROS", "Preprocessed", "preprocess"]
