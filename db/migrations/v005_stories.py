"""Give each story of format 4 its cast, which only its compressed last turn knows."""

import json
import sqlite3
from contextlib import suppress

from zstandard import ZstdError

from ..deltas import decompress

_LAST_TURNS = """SELECT story.id, turn.details, base.details FROM story
    JOIN turn ON turn.id = head_id LEFT JOIN turn AS base ON base.id = turn.base_id"""


def convert(db: sqlite3.Connection) -> None:
    for story_id, details, base in db.execute(_LAST_TURNS).fetchall():
        with suppress(ZstdError):  # One damaged turn must not keep all the others from opening.
            if card := json.loads(decompress(details, base and decompress(base))).get("card"):
                db.execute("UPDATE story SET cards = json_array(?) WHERE id = ?", (card, story_id))
