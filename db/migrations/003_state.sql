-- A form that a player is filling in. It goes when it is sent, dropped or replaced.
CREATE TABLE form (
    scene_id INTEGER NOT NULL REFERENCES scene ON DELETE CASCADE,
    player_id TEXT NOT NULL,
    turn_id INTEGER NOT NULL,  -- The turn that offered it.
    body TEXT NOT NULL,  -- JSON: the action, its questions, and the answers so far.
    at REAL NOT NULL,
    PRIMARY KEY (scene_id, player_id)
);

-- An outside tool that was called for a turn that is not stored: not yet, or never.
CREATE TABLE tool_use (
    scene_id INTEGER NOT NULL REFERENCES scene ON DELETE CASCADE,
    tool TEXT NOT NULL,
    PRIMARY KEY (scene_id, tool)
);
