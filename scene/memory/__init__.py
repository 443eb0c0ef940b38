"""Long-term memory: pinned facts, summaries and old turns, found by keywords and by meaning."""
