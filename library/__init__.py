"""Import and keep presets, cards, lorebooks and the other files."""
