-- How each turn's prompt was built. A scene's newest trace is whole, and each older one is
-- compressed against the next, so the oldest can always be deleted.
CREATE TABLE trace (
    turn_id INTEGER PRIMARY KEY REFERENCES turn ON DELETE CASCADE,
    scene_id INTEGER NOT NULL REFERENCES scene ON DELETE CASCADE,
    base_id INTEGER,
    body BLOB NOT NULL
);
CREATE INDEX trace_scene ON trace (scene_id, turn_id);

-- Counts only. They outlive a story, or erasing it would reset the day's limits.
CREATE TABLE usage (
    day TEXT NOT NULL,
    chat_id TEXT NOT NULL,
    player_id TEXT NOT NULL,  -- Empty for a call that no player caused.
    agent TEXT NOT NULL,
    model TEXT NOT NULL,
    calls INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    prompt_tokens INTEGER NOT NULL,
    completion_tokens INTEGER NOT NULL,
    PRIMARY KEY (day, chat_id, player_id, agent, model)
) WITHOUT ROWID;

CREATE TABLE token_scale (
    task TEXT NOT NULL,
    model TEXT NOT NULL,
    ratio REAL NOT NULL,
    applied REAL NOT NULL,
    PRIMARY KEY (task, model)
) WITHOUT ROWID;
