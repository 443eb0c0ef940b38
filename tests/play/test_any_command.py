"""Somebody who is not the keeper sends every command of the table, with all sorts of words.

What may change is spelt out here and not read from the table of rights, so loosening that fails.
"""

import sqlite3
from contextlib import closing
from random import Random

import pytest

from maibot_scene.commands import backlog
from maibot_scene.commands.table import COMMANDS
from maibot_scene.messages import render
from maibot_scene.scene.outbox import notice_of
from maibot_scene.scene.ports import ChatFile, Completion
from support.bot import OPERATOR, give, play, trailer
from support.cardfiles import as_json, card, world_info
from support.presets import entry, evening_breeze, preset

GROUP = "30001"
KEEPER, FRIEND, PLAYER, STRANGER, BLOCKED = "1001", "1002", "1003", "1004", "1005"
SECRET = "管家X7Q"
CRASH = render(notice_of(RuntimeError()), "zh")

NAMES = ("门口", "门锁着", "小周", "阿栗", "小镇", "晚风", "金币 9", "_culprit", BLOCKED, "me")
WORDS = (*NAMES, "on", "off", "all", "1", "300", "json", "jsonl")
JUNK = ("-1", "9" * 30, "'; DROP TABLE save;--", "{{getvar::_culprit}}", "../x", "【Lin】", "%")

# Accounts and indexes, which follow from the rest.
DERIVED = ("sqlite_", "usage", "token_scale", "lesson", "terms", "passage", "trace")
OF_ITEMS = {"item", "item_identity", "item_history", "item_revision", "item_loan", "version"}
OF_ITEMS |= {"library_stamp"}
# What a turn adds to, and the columns that it moves.
GROWING = {"move", "turn", "take", "path"}
MOVING = {
    "story": {"head_id", "played_at", "is_continuing"},
    "move": {"is_undone"},
    "take": {"turn_id"},
    "seat": {"is_skipped"},
    "scene": {"keeper_seen_at"},
}
# Whoever finds the scene off may set it up and run it, and begin stories of their own.
RUNNING = {"scene", "seat", "path", "form", "unsent", "day_plan"}


@pytest.fixture(params=[False, True], ids=["closed", "player-files"])
async def table(bot, monkeypatch, request):
    """A group with a story, saves, a memory and a block, beside a solo and a private scene."""
    monkeypatch.setattr(backlog, "MESSAGES_A_MINUTE", 10**6)
    monkeypatch.setattr(backlog, "REPEATS_A_MINUTE", 10**6)
    limits, bot.host.files = bot.settings.limits, []
    limits.player_turns_per_minute = limits.chat_turns_per_minute = 0
    bot.settings.play.round_seconds, bot.settings.prompt.state = 0, "inline"
    town = world_info({"constant": True, "content": "小镇多雨。"})
    await give(bot, 晚风=evening_breeze(), 阿栗=card(first_mes="早。"), 小镇=town)
    await play(bot, "/sc card share all", "/sc lore share all")
    await play(bot, "/sc on", "早", "/sc save 门口", "/sc memory add 门锁着", user=FRIEND)
    await sc(bot, FRIEND, "me 小周 渔夫", "solo", "save 门口", "memory add 门锁着", "solo off")
    await sc(bot, KEEPER, "me Lin", "use 晚风", "note 多写天气", "on", f"block {BLOCKED}")
    bot.script("门开了。" + trailer({"金币": 3, "_culprit": SECRET}))
    for user in (KEEPER, FRIEND):
        await bot.say("推门", user, GROUP, to_bot=True)
    await sc(bot, FRIEND, "save 门口")
    await sc(bot, KEEPER, "memory add 门锁着")
    await bot.say("跟上", PLAYER, GROUP, to_bot=True)
    await sc(bot, KEEPER, "save 终点")
    if request.param:  # A friend's own files, which the others must not find or change.
        bot.settings.access.player_files = True
        book = world_info({"key": ["门"], "comment": SECRET, "content": SECRET})
        styles = preset(entry("main", SECRET), entry("s", SECRET, name=f"文风-{SECRET}"))
        for own in (card(description=SECRET), book, styles):
            file = ChatFile("管家.json", as_json(own))
            assert "已导入" in await bot.say("/sc import", FRIEND, file=file)
    bot.host.sent.clear()
    return bot


async def sc(bot, user, *lines):
    return await play(bot, *(f"/sc {line}" for line in lines), user=user, group=GROUP)


def lines_for(command, rng, words):
    """A question is always followed by its confirmation."""
    yield from (command.path, f"{command.path} confirm")
    if command.described("en")[0]:
        yield from (f"{command.path} {word}" for word in words)
    mixed = f"{command.path} {' '.join(rng.sample(WORDS + JUNK, rng.randint(1, 2)))}"
    yield from (f"{command.path} {rng.choice(JUNK)}", mixed, f"{mixed} confirm")


class Watch:
    """Reads every table of the database, whichever there are."""

    def __init__(self, db, user, is_running):
        self.db, self.own, self.is_running = db, f"qq:{user}", is_running
        self.version, self.rows, self.items = None, set(), set()
        self.changes()
        sql = "SELECT id FROM scene WHERE chat_id = ? AND solo = ''"
        (self.shared,) = self.column(sql, f"qq:group:{GROUP}")
        self.moves = self.column("SELECT id FROM move WHERE scene_id = ?", self.shared)
        self.own_moves = self.column("SELECT move_id FROM post WHERE player_id = ?", self.own)
        self.own_turns = set().union(
            *(self.column("SELECT id FROM turn WHERE move_id = ?", move) for move in self.own_moves)
        )

    def column(self, sql, *values):
        return {row[0] for row in self.db.execute(sql, values)}

    def changes(self):
        """The rows that went and those that came, since the last look."""
        before, version = self.rows, self.column("PRAGMA data_version")
        if version != self.version:
            self.version, self.rows = version, set()
            for name in self.column("SELECT name FROM sqlite_master WHERE type = 'table'"):
                if not name.startswith(DERIVED):
                    found = self.db.execute(f'SELECT * FROM "{name}"')
                    keys = [column[0] for column in found.description]
                    for row in found:
                        cells = zip(keys, row, strict=True)
                        fixed = (cell for cell in cells if cell[0] not in MOVING.get(name, ()))
                        self.rows.add((name, tuple(fixed)))
        return before - self.rows, self.rows - before

    def trespasses(self, gone, come, model_wrote):
        solo = self.column("SELECT id FROM scene WHERE solo = ?", self.own)
        gone = [(name, dict(row), False) for name, row in gone]
        come = [(name, dict(row), True) for name, row in come]
        return [
            (name, row, "came" if is_new else "went")
            for name, row, is_new in gone + come
            if row.get("id" if name == "scene" else "scene_id") not in solo
            if not self.allows(name, row, is_new, model_wrote)
        ]

    def allows(self, name, row, is_new, model_wrote):
        if self.own in (row.get("player_id"), row.get("owner"), row.get("id")):
            return True
        if name in OF_ITEMS and self.is_own_item(row, is_new):
            return True
        if name == "turn" and is_new and row["move_id"] in self.moves:
            return model_wrote and row["move_id"] in self.own_moves
        if name in ("move", "take") and (row.get("move_id") or row["id"]) not in self.moves:
            return True
        in_shared = row.get("id" if name == "scene" else "scene_id", self.shared) == self.shared
        if not in_shared:
            return False
        if is_new and (name in GROWING or (name == "save" and not row["owner"])):
            return True
        if name == "path" and row["turn_id"] in self.own_turns:
            return True
        if not self.is_running:
            return name == "path" and not self.was_others(row["turn_id"])
        if name == "story":
            return row["id"] not in self.stories() or self.is_kept(row)
        if name == "note":
            return is_new and row["move_id"] not in (None, *self.moves)
        return name in RUNNING or (name == "block" and row["keeper"] == self.own)

    def is_own_item(self, row, is_new):
        """A version can only be added, and the stamp says nothing."""
        own = self.column("SELECT item_id FROM item_owner WHERE player_id = ?", self.own)
        self.items |= own
        key = row.get("item_id", row.get("id"))
        return key in self.items if key else is_new or "stamp" in row

    def was_others(self, turn_id):
        (move,) = self.column("SELECT move_id FROM turn WHERE id = ?", turn_id)
        return move in self.moves - self.own_moves

    def stories(self):
        sql = "SELECT story_id FROM story_player WHERE player_id = ?"
        return self.column(sql, f"qq:{KEEPER}")

    def is_kept(self, story):
        sql = "SELECT keeper || stand_in FROM story WHERE id = ?"
        return self.column(sql, story["id"]) == {f"qq:{KEEPER}"}


async def put_back(bot, user, state):
    await sc(bot, user, "solo off")
    await sc(bot, OPERATOR, "off")
    await sc(bot, KEEPER, "load 终点", *(["off"] if state != "on" else []))
    await sc(bot, user, "on" if state == "taken" else "status")


@pytest.mark.parametrize(
    ("user", "state"), [(STRANGER, "on"), (STRANGER, "off"), (PLAYER, "on"), (PLAYER, "taken")]
)
async def test_nothing_of_others_changes(table, user, state):
    """With "taken", the sender has turned on the keeper's story."""
    rng = Random(f"{user} {state}")
    await put_back(table, user, state)
    with closing(sqlite3.connect(table.app.db.path)) as db:
        watch = Watch(db, user, is_running=state != "on")
        for command in COMMANDS:
            has_changed = False
            is_open = state == "on" or command.right.name not in ("SET_UP", "RUN")
            is_wordy = is_open and command.right.rank.name != "OPERATOR"
            for line in lines_for(command, rng, WORDS if is_wordy else rng.sample(WORDS, 2)):
                calls = len(table.host.calls)
                assert await sc(table, user, line) != CRASH, line
                gone, come = watch.changes()
                assert watch.trespasses(gone, come, len(table.host.calls) > calls) == [], line
                has_changed |= bool(gone or come)
            if has_changed:
                await put_back(table, user, state)
                watch.changes()


async def send_all(bot, user, state, words):
    rng = Random(f"{user} {state}")
    with closing(sqlite3.connect(bot.app.db.path)) as db:
        version = None
        for command in COMMANDS:
            if version != db.execute("PRAGMA data_version").fetchone():
                await put_back(bot, user, state)
                version = db.execute("PRAGMA data_version").fetchone()
            for line in lines_for(command, rng, words):
                await sc(bot, user, line)


@pytest.mark.parametrize(("user", "state"), [(STRANGER, "taken"), (PLAYER, "on")])
async def test_no_secret_shows(table, user, state):
    await table.say("看看", KEEPER, GROUP, to_bot=True)
    assert SECRET in table.prompt
    await send_all(table, user, state, ("json", "jsonl", "_culprit", "管家", "1"))
    shown = [text for _, text in table.host.sent] + [f.data.decode() for f in table.host.files]
    assert [text for text in shown if SECRET in text] == []


async def test_spending_stops_at_the_limit(table):
    """The turn that crosses a limit in tokens is the last."""
    table.settings.limits.player_tokens_per_day = 25_000
    table.script(*[Completion("雨停了。", "m", 9_000, 1_000)] * 1000)
    calls = len(table.story_calls)
    await send_all(table, PLAYER, "taken", ("雨",))
    assert len(table.story_calls) - calls == 3 and table.host.calls[-1] is table.story_calls[-1]
