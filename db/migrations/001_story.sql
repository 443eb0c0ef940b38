-- The library. A version never changes; importing again points the item at a new one.
CREATE TABLE version (hash TEXT PRIMARY KEY, body TEXT NOT NULL);

CREATE TABLE item (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- Never reused: scenes name items in their choices.
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    version TEXT NOT NULL REFERENCES version,
    imported_at REAL NOT NULL,
    UNIQUE (kind, name)
);

CREATE TABLE chat (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    is_group INTEGER NOT NULL,
    admins_only INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE player (
    chat_id TEXT NOT NULL REFERENCES chat,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    persona TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (chat_id, id),
    UNIQUE (chat_id, name)
);

CREATE TABLE scene (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat_id TEXT NOT NULL REFERENCES chat,
    solo TEXT NOT NULL DEFAULT '',  -- The player whose own scene it is; empty for the shared one.
    is_on INTEGER NOT NULL DEFAULT 0,
    keeper TEXT NOT NULL DEFAULT '',
    choices TEXT NOT NULL DEFAULT '{}',
    UNIQUE (chat_id, solo)
);

-- Who takes part in a scene, in joining order.
CREATE TABLE seat (
    id INTEGER PRIMARY KEY,
    scene_id INTEGER NOT NULL REFERENCES scene ON DELETE CASCADE,
    player_id TEXT NOT NULL,
    joined INTEGER NOT NULL,
    active_at REAL NOT NULL,
    UNIQUE (scene_id, player_id)
);

-- Every accepted message. One that is done stays, so that a second delivery is known.
CREATE TABLE post (
    id INTEGER PRIMARY KEY,
    scene_id INTEGER NOT NULL REFERENCES scene ON DELETE CASCADE,
    message_id TEXT NOT NULL,
    player_id TEXT NOT NULL,
    name TEXT NOT NULL,
    is_operator INTEGER NOT NULL,
    text TEXT NOT NULL,
    at REAL NOT NULL,
    preprocess INTEGER NOT NULL DEFAULT 0,
    preprocessed TEXT NOT NULL DEFAULT '',  -- Kept for the retry of a turn that fails.
    status TEXT NOT NULL DEFAULT 'waiting',  -- Or failed, dropped, played.
    move_id INTEGER REFERENCES move DEFERRABLE INITIALLY DEFERRED,
    UNIQUE (scene_id, message_id)
);
CREATE INDEX post_open ON post (scene_id) WHERE status IN ('waiting', 'failed');
CREATE INDEX post_move ON post (move_id);

-- The story is a tree: a move follows a turn, and each turn is one answer to a move.
-- Rows of both only ever go together with their scene, hence the deferred checks.
CREATE TABLE move (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scene_id INTEGER NOT NULL REFERENCES scene ON DELETE CASCADE,
    parent_id INTEGER REFERENCES turn DEFERRABLE INITIALLY DEFERRED,  -- NULL opens a story.
    depth INTEGER NOT NULL,
    input TEXT NOT NULL,  -- As later prompts show it; what was typed is in `post`.
    cue TEXT NOT NULL,  -- What an opening was asked to be.
    preprocessed TEXT
);
CREATE INDEX move_scene ON move (scene_id);
CREATE INDEX move_parent ON move (parent_id);

CREATE TABLE turn (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scene_id INTEGER NOT NULL REFERENCES scene ON DELETE CASCADE,
    move_id INTEGER NOT NULL REFERENCES move DEFERRABLE INITIALLY DEFERRED,
    take INTEGER NOT NULL,
    revises_id INTEGER,  -- The turn that `edit`, `set` or `continue` changed into this one.
    lines INTEGER NOT NULL,  -- Messages in the story up to here.
    reply TEXT NOT NULL,  -- As later prompts show it.
    shown TEXT,  -- As players read it; NULL if the same.
    window_start INTEGER NOT NULL,  -- The first depth that was still in the context.
    details BLOB NOT NULL,  -- JSON: state, macro variables, lore timers, panels, versions…
    base_id INTEGER,  -- …compressed against the details of this turn, or alone if NULL.
    at REAL NOT NULL
);
CREATE INDEX turn_scene ON turn (scene_id);
CREATE INDEX turn_move ON turn (move_id);

-- The revision of each take that `swipe` shows.
CREATE TABLE take (
    move_id INTEGER NOT NULL REFERENCES move ON DELETE CASCADE,
    number INTEGER NOT NULL,
    turn_id INTEGER NOT NULL,
    PRIMARY KEY (move_id, number)
) WITHOUT ROWID;

-- The pointer into the tree, spelt out from the root, so that no query has to walk the story.
CREATE TABLE path (
    scene_id INTEGER NOT NULL REFERENCES scene ON DELETE CASCADE,
    depth INTEGER NOT NULL,
    turn_id INTEGER NOT NULL UNIQUE,
    PRIMARY KEY (scene_id, depth)
) WITHOUT ROWID;

CREATE TABLE save (
    scene_id INTEGER NOT NULL REFERENCES scene ON DELETE CASCADE,
    name TEXT NOT NULL,
    turn_id INTEGER NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (scene_id, name)
);

CREATE TABLE day_plan (
    scene_id INTEGER PRIMARY KEY REFERENCES scene ON DELETE CASCADE,
    day TEXT NOT NULL,
    character TEXT NOT NULL,
    plan TEXT NOT NULL
);
