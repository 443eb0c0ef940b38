"""A model that names the moves that it answers, and a check of the story that this leaves."""

import re
import shutil
import sqlite3
import time
import uuid
from contextlib import closing
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from .bot import trailer
from .maibot_rig import Reply, Rig

MOVE = re.compile(r"move-\w+-\d+")
REPLY = re.compile(r"reply-\w+")
FILLER = "雨停了，橘猫跳上窗台，灯塔的光扫过海面。" * 15


def moves_in(messages):
    return MOVE.findall(messages[-1]["content"].rpartition("}")[2])


def echo(messages):
    name = f"reply-{uuid.uuid4().hex}"
    return f"{name} {' '.join(moves_in(messages))} {FILLER}" + trailer({"reply": name})


class EchoRig(Rig):
    """The real host, with the echo as a slow model that fails a share of its calls."""

    delay = (0.0, 0.1)
    failures = 0.0
    random = Random(0)

    def _complete(self, request):
        if request["model"] != "mock-replyer":
            return super()._complete(request)
        self.on_request(request["messages"])
        time.sleep(self.random.uniform(*self.delay))
        fails = self.random.random() < self.failures
        with self._changed:
            self.script(Reply("busy", status=500) if fails else echo(request["messages"]))
            return super()._complete(request)

    def on_request(self, messages):
        pass

    @property
    def data_dir(self):
        return self.directory / "data" / "plugins" / self._manifest["id"]


def check_story(data_dir, seen, accepted):
    """Assert that nothing is lost or half stored. Returns the moves that wait for an answer.

    It reads a copy, so that the product still has to recover the files itself.
    """
    with TemporaryDirectory() as folder:
        for part in data_dir.glob("scene.db*"):
            shutil.copy(part, folder)
        with closing(sqlite3.connect(Path(folder, "scene.db"))) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert not db.execute("PRAGMA foreign_key_check").fetchall()
            if not db.execute("PRAGMA user_version").fetchone()[0]:
                assert not seen and not accepted
                return []
            return _check_rows(db, seen, accepted)


def _check_rows(db, seen, accepted):
    stored = " ".join(reply for (reply,) in db.execute("SELECT reply FROM turn"))
    assert set(seen) <= set(REPLY.findall(stored)), "a reply that was seen is lost"
    posts = db.execute("SELECT text, status, move_id FROM post ORDER BY id").fetchall()
    texts = [text for text, _, _ in posts]
    assert set(accepted) <= set(texts), "an accepted move is lost"
    assert len(texts) == len(set(texts)), "a move is stored twice"
    assert {status for _, status, _ in posts} <= {"played", "waiting"}
    path = db.execute(
        "SELECT path.scene_id, move.id, turn.id, parent_id, input, reply FROM path"
        " JOIN turn ON turn.id = turn_id JOIN move ON move.id = move_id ORDER BY 1, path.depth"
    ).fetchall()
    last = {}
    for scene_id, move_id, turn_id, parent_id, words, reply in path:
        assert parent_id == last.get(scene_id), "the story has a gap"
        last[scene_id] = turn_id
        own = [text for text, _, played_in in posts if played_in == move_id]
        assert own == MOVE.findall(words) == MOVE.findall(reply), "half a turn"
    assert db.execute("SELECT count(*) FROM move").fetchone() == (len(path),), "a stray move"
    played = [text for text, status, _ in posts if status == "played"]
    assert len(played) == sum(len(MOVE.findall(words)) for *_, words, _ in path)
    return [text for text, status, _ in posts if status == "waiting"]
