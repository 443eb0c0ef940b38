"""A story's state, and the protocol through which the model changes it."""

from .model import Mode, State

__all__ = ["Mode", "State"]
