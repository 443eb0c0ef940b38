"""How much of an answer a phone shows at once."""

from maibot_scene.preset_manager.labels import width

COLUMNS = 36  # Of a chat bubble; a Chinese character takes two.
ROWS = 28


def rows(text):
    return sum(max(1, -(-width(line) // COLUMNS)) for line in text.split("\n"))


def fits_a_phone(text):
    return rows(text) <= ROWS
