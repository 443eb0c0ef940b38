"""The maibot-scene command line."""
