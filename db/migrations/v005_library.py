"""Note cards' own names and adult marks, make tombstones, and let each chat keep what it uses."""

import json
import sqlite3
from contextlib import suppress

from zstandard import ZstdError

from ...tavern.adult import is_adult_file
from ...tavern.cards import card_fields
from ...tavern.lenient import as_mapping, as_text
from ..deltas import decompress

_RESUMABLE_TURNS = """SELECT chat_id, turn.details, base.details FROM turn
    JOIN scene ON scene.id = turn.scene_id
    LEFT JOIN turn AS base ON base.id = turn.base_id
    WHERE turn.id IN (SELECT head_id FROM story UNION SELECT turn_id FROM save)
    ORDER BY turn.id DESC"""
_TOMBSTONE = "INSERT OR IGNORE INTO item_identity VALUES (?, 'card', '', '', ?, NULL, 0)"
_CARDS = "SELECT id, body FROM item_identity JOIN version ON hash = version WHERE kind = 'card'"
_MARKABLE = """SELECT id, name, body FROM item JOIN version ON hash = version
    WHERE kind IN ('card', 'lorebook')"""
_CHOSEN = """SELECT chat_id, value FROM scene, json_each(choices, '$.cards')
    UNION SELECT chat_id, value FROM scene, json_each(choices, '$.lorebooks')"""
_GRANT = "INSERT OR IGNORE INTO item_grant SELECT id, ? FROM item_identity WHERE id = ?"


def convert(db: sqlite3.Connection) -> None:
    used = db.execute(_CHOSEN).fetchall()
    for chat_id, packed, base in db.execute(_RESUMABLE_TURNS).fetchall():
        with suppress(ZstdError):  # One damaged turn must not keep all the others from opening.
            details = json.loads(decompress(packed, base and decompress(base)))
            used.append((chat_id, details.get("card")))
            if details.get("card") and len(details.get("versions", ())) > 1:
                db.execute(_TOMBSTONE, (details["card"], details["versions"][1]))
    db.executemany(_GRANT, used)
    titles = []
    for card_id, body in db.execute(_CARDS):
        with suppress(ValueError):
            if name := as_text(card_fields(json.loads(body)).get("name")):
                titles.append((" ".join(name.split()), card_id))
    db.executemany("UPDATE item_identity SET title = ? WHERE id = ?", titles)
    adult = []
    for item_id, name, body in db.execute(_MARKABLE):
        with suppress(ValueError):
            if is_adult_file(as_mapping(json.loads(body)), name):
                adult.append((item_id,))
    db.executemany("UPDATE item SET adult = 1 WHERE id = ?", adult)
