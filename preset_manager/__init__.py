"""Understand a preset and lay it out as blocks."""
