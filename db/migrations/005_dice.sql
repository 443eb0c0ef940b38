-- Every roll, from the moment that it is made. No retry, undo or restart takes one back.
CREATE TABLE roll (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- Never reused: turns name the last that they were told.
    scene_id INTEGER NOT NULL REFERENCES scene ON DELETE CASCADE,
    after_move INTEGER NOT NULL REFERENCES move ON DELETE CASCADE,  -- Where the story stood.
    line TEXT NOT NULL,  -- As the table read it.
    working TEXT NOT NULL,
    player_id TEXT NOT NULL,  -- Empty for the narrator's.
    message_id TEXT NOT NULL,
    passage TEXT NOT NULL,  -- The narrator's: which text after that move was being written…
    words TEXT NOT NULL  -- …and a digest of what the players had said.
);
CREATE INDEX roll_move ON roll (after_move);
CREATE INDEX roll_message ON roll (scene_id, message_id);
