"""Contracts on disk, model calls, spending and traces."""

from .spending import Payer

__all__ = ["Payer"]  # Extensions import it from here.
