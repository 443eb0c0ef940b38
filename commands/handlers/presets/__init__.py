"""`/scene preset`: styles, single entries, updates, and a preset as a whole."""
