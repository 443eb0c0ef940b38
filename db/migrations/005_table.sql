ALTER TABLE scene ADD COLUMN keeper_seen_at REAL NOT NULL DEFAULT 0;
UPDATE scene SET keeper_seen_at = (
    SELECT coalesce(max(active_at), 0) FROM seat WHERE scene_id = scene.id AND player_id = keeper
);

-- The keeper lets the players edit, set variables and change memories.
ALTER TABLE scene ADD COLUMN players_edit INTEGER NOT NULL DEFAULT 0;

-- Who runs it since its keeper left. They may change it, but not erase it.
ALTER TABLE story ADD COLUMN stand_in TEXT NOT NULL DEFAULT '';

-- Who made it. Empty for an automatic one; format 4 did not say, so those are the keeper's.
ALTER TABLE save ADD COLUMN owner TEXT NOT NULL DEFAULT '';
UPDATE save SET owner = coalesce((SELECT keeper FROM scene WHERE id = scene_id), '');

CREATE TABLE block (
    chat_id TEXT NOT NULL REFERENCES chat,
    player_id TEXT NOT NULL,
    keeper TEXT NOT NULL,  -- It holds while they keep the scene. Empty for an operator's: always.
    PRIMARY KEY (chat_id, player_id, keeper)
) WITHOUT ROWID;
