"""Lorebooks: read one, index its keywords, and decide which entries a turn brings in."""
