"""Contracts on disk, model calls, spending and traces."""

from .agents import Agents
from .extensions import load_extensions
from .prompts import AssembledPrompt
from .spending import LimitReached, Payer
from .traces import pack_trace, store_trace

__all__ = [
    "Agents",
    "AssembledPrompt",
    "LimitReached",
    "Payer",
    "load_extensions",
    "pack_trace",
    "store_trace",
]
