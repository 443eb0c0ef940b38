"""Blocks and a budget in, messages and a trace out. Pure, and knows no role-play."""
