"""Fuzz the card reader: `python tests/fuzz/fuzz_cards.py -max_total_time=180 FOLDER_OF_CARDS`.

Any bytes must give a card whose lore can be activated, or a UserError.
"""

import sys
from contextlib import suppress
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))
import support  # noqa: F401

with atheris.instrument_imports(include=["maibot_scene", "zipfile"]):
    from maibot_scene.errors import UserError
    from maibot_scene.tavern.card_files import card_json
    from maibot_scene.tavern.cards import parse_card
    from maibot_scene.tavern.chance import Chance
    from maibot_scene.tavern.lore.activation import activate
    from maibot_scene.tavern.lore.scan import LoreScanInput


def read(data):
    with suppress(UserError):
        card = parse_card(card_json(data))
        activate(
            [card.book] if card.book else [],
            LoreScanInput([card.first_mes, card.description], 2),
            switches={},
            timers={},
            chance=Chance.seeded(0),
            budget=1000,
            expand=str,
            count_tokens=len,
        )


if __name__ == "__main__":
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
