-- A scene or a tuned preset went from one item to another version of it. It can be taken back.
CREATE TABLE preset_move (
    scene_id INTEGER REFERENCES scene ON DELETE CASCADE,
    tuned_id INTEGER REFERENCES tuned_preset ON DELETE CASCADE,
    old_id INTEGER NOT NULL REFERENCES item ON DELETE CASCADE,
    new_id INTEGER NOT NULL REFERENCES item ON DELETE CASCADE,
    version TEXT NOT NULL,  -- The new item's, at that time.
    CHECK ((scene_id IS NULL) != (tuned_id IS NULL))
);
