-- What `recap` was told by the model, so that no place in a story is paid for twice.
CREATE TABLE recap (
    story_id INTEGER NOT NULL REFERENCES story ON DELETE CASCADE,
    place TEXT NOT NULL,  -- A digest of the last turns' words.
    text TEXT NOT NULL,
    PRIMARY KEY (story_id, place)
) WITHOUT ROWID;

-- A summary that is forgotten must not live on in a recap.
CREATE TRIGGER recap_forgets AFTER UPDATE OF text ON note WHEN old.kind = 'summary' BEGIN
    DELETE FROM recap WHERE story_id IN (
        SELECT story_id FROM turn JOIN move ON move.id = move_id WHERE turn.id = old.turn_id
    );
END;
