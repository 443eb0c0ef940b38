"""Scene mode for MaiBot: role-play driven by SillyTavern presets, cards and lorebooks."""
