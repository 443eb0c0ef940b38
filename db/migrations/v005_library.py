"""Note each card's own name, and make tombstones for deleted cards that a story or save names."""

import json
import sqlite3
from contextlib import suppress

from zstandard import ZstdError

from ...tavern.cards import card_fields
from ...tavern.lenient import as_text
from ..deltas import decompress

_RESUMABLE_TURNS = """SELECT turn.details, base.details FROM turn
    LEFT JOIN turn AS base ON base.id = turn.base_id
    WHERE turn.id IN (SELECT head_id FROM story UNION SELECT turn_id FROM save)
    ORDER BY turn.id DESC"""
_TOMBSTONE = "INSERT OR IGNORE INTO item_identity VALUES (?, 'card', '', '', ?, NULL)"
_CARDS = "SELECT id, body FROM item_identity JOIN version ON hash = version WHERE kind = 'card'"


def convert(db: sqlite3.Connection) -> None:
    for packed, base in db.execute(_RESUMABLE_TURNS).fetchall():
        with suppress(ZstdError):  # One damaged turn must not keep all the others from opening.
            details = json.loads(decompress(packed, base and decompress(base)))
            if details.get("card") and len(details.get("versions", ())) > 1:
                db.execute(_TOMBSTONE, (details["card"], details["versions"][1]))
    titles = []
    for card_id, body in db.execute(_CARDS):
        with suppress(ValueError):
            if name := as_text(card_fields(json.loads(body)).get("name")):
                titles.append((" ".join(name.split()), card_id))
    db.executemany("UPDATE item_identity SET title = ? WHERE id = ?", titles)
