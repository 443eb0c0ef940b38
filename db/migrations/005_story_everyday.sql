-- What a story's opening was told of the bot's everyday chat, so that a retry is told the same.
CREATE TABLE acquaintance (
    story_id INTEGER PRIMARY KEY REFERENCES story ON DELETE CASCADE,
    chat TEXT NOT NULL,
    facts TEXT NOT NULL
);

-- The newest turn that the bot has had an account of. The turn itself may be gone.
CREATE TABLE told (
    scene_id INTEGER PRIMARY KEY REFERENCES scene ON DELETE CASCADE,
    turn_id INTEGER NOT NULL
);

-- What was played when nothing reached the bot stays that way.
INSERT INTO told SELECT scene_id, max(id) FROM turn GROUP BY scene_id;

ALTER TABLE scene ADD COLUMN turned_on_at REAL NOT NULL DEFAULT 0;
