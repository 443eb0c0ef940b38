-- A correction is a note of its own, with the move at which it was made.
ALTER TABLE note ADD COLUMN corrects_id INTEGER;  -- The note as it was first written.
CREATE INDEX note_corrects ON note (corrects_id) WHERE corrects_id IS NOT NULL;

-- A correction holds while one of these turns is on the path.
CREATE TABLE correction (
    note_id INTEGER NOT NULL REFERENCES note ON DELETE CASCADE,
    turn_id INTEGER NOT NULL REFERENCES turn ON DELETE CASCADE,
    PRIMARY KEY (note_id, turn_id)
) WITHOUT ROWID;
CREATE INDEX correction_turn ON correction (turn_id);

-- A retry or a revision keeps the corrections of the turn whose place it takes.
CREATE TRIGGER correction_stays AFTER INSERT ON turn BEGIN
    INSERT OR IGNORE INTO correction SELECT note_id, new.id
    FROM turn CROSS JOIN correction ON correction.turn_id = turn.id
    WHERE turn.move_id = new.move_id AND EXISTS (SELECT 1 FROM path WHERE path.turn_id = turn.id);
END;

-- Of each note, the newest version that holds.
DROP VIEW live_note;
CREATE VIEW live_note AS
SELECT * FROM note
WHERE id = coalesce((
    SELECT max(later.id) FROM note AS later
    WHERE later.corrects_id = coalesce(note.corrects_id, note.id) AND (
        later.move_id IS NULL
        OR EXISTS (SELECT 1 FROM correction JOIN path USING (turn_id) WHERE note_id = later.id)
    )
), corrects_id, id) AND (corrects_id IS NOT NULL OR (turn_id IS NULL AND move_id IS NULL) OR EXISTS (
    SELECT 1 FROM path JOIN turn ON turn.id = path.turn_id
    WHERE path.scene_id = note.scene_id AND path.depth = note.depth
      AND (turn.id = note.turn_id OR turn.move_id = note.move_id)
));
