"""QuickJS in child processes, for the templates and scripts of cards."""

from .engine import QuickJsEngine

__all__ = ["QuickJsEngine"]
