-- A summary holds while its last turn is on the path; a pinned fact, while its move is.
CREATE TABLE note (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scene_id INTEGER NOT NULL REFERENCES scene ON DELETE CASCADE,
    kind TEXT NOT NULL,  -- pin or summary.
    first_depth INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    turn_id INTEGER,  -- A summary's.
    move_id INTEGER,  -- A pin's. NULL if there was no story yet: then it always holds.
    text TEXT NOT NULL  -- Empty once forgotten, so that the turns are not summarised again.
);
CREATE INDEX note_scene ON note (scene_id, kind, depth);

CREATE VIEW live_note AS
SELECT * FROM note
WHERE (turn_id IS NULL AND move_id IS NULL) OR EXISTS (
    SELECT 1 FROM path JOIN turn ON turn.id = path.turn_id
    WHERE path.scene_id = note.scene_id AND path.depth = note.depth
      AND (turn.id = note.turn_id OR turn.move_id = note.move_id)
);

-- A few sentences of a turn or a note, as offsets into its text.
CREATE TABLE passage (
    id INTEGER PRIMARY KEY,  -- The scene's id << 24, plus a running number.
    kind TEXT NOT NULL,  -- input, reply, pin or summary.
    owner_id INTEGER NOT NULL,  -- The turn or the note.
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL
);
CREATE INDEX passage_owner ON passage (owner_id);

-- The passages' search terms are in a table for each scene, `terms_<id>`: see passages.py.

CREATE TABLE embedder (id INTEGER PRIMARY KEY, name TEXT NOT NULL, centre BLOB NOT NULL);

CREATE TABLE passage_code (
    embedder_id INTEGER NOT NULL REFERENCES embedder,
    passage_id INTEGER NOT NULL,
    code BLOB NOT NULL,  -- Those of its sentences, end to end.
    PRIMARY KEY (embedder_id, passage_id)
) WITHOUT ROWID;
