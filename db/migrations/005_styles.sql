-- A style that an operator wrote. Scenes that use it hold a copy.
CREATE TABLE own_style (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    text TEXT NOT NULL,
    earlier TEXT  -- What the last rewriting replaced.
);

-- The edit of a preset's entry that a scene last replaced or reset, so that it can be had back.
CREATE TABLE earlier_edit (
    scene_id INTEGER NOT NULL REFERENCES scene (id) ON DELETE CASCADE,
    preset_id INTEGER NOT NULL,
    identifier TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (scene_id, preset_id, identifier)
);
