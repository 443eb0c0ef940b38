-- A tree of moves and turns with a root of its own. It can be reached with no save.
CREATE TABLE story (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scene_id INTEGER NOT NULL REFERENCES scene ON DELETE CASCADE,
    name TEXT NOT NULL DEFAULT '',  -- Empty until somebody gives it one.
    keeper TEXT NOT NULL,
    cards TEXT NOT NULL DEFAULT '[]',  -- JSON: the ids of the cards that it was last played with.
    head_id INTEGER,  -- The turn at which it was left.
    is_continuing INTEGER NOT NULL DEFAULT 0,  -- More of that turn was asked for, and has not come.
    played_at REAL NOT NULL
);
CREATE INDEX story_scene ON story (scene_id);

ALTER TABLE move ADD COLUMN story_id INTEGER;
CREATE INDEX move_story ON move (story_id);

CREATE VIEW story_player AS
SELECT DISTINCT story_id, player_id FROM move JOIN post ON post.move_id = move.id
WHERE player_id != '';

CREATE TEMP TABLE rooted (id INTEGER PRIMARY KEY, root_id INTEGER);
WITH RECURSIVE tree (id, root_id) AS (
    SELECT id, id FROM move WHERE parent_id IS NULL
    UNION ALL
    SELECT move.id, root_id FROM tree
    JOIN turn ON turn.move_id = tree.id JOIN move ON move.parent_id = turn.id
)
INSERT INTO rooted SELECT * FROM tree;
UPDATE move SET story_id = (SELECT root_id FROM rooted WHERE rooted.id = move.id);
DROP TABLE rooted;

-- A story was left where the scene still stands, else at its last save, else at its last turn.
INSERT INTO story (id, scene_id, keeper, head_id, played_at)
SELECT story_id, scene.id, keeper, coalesce(
    max(iif(turn.id IN (SELECT turn_id FROM path), turn.id, NULL)),
    (SELECT turn_id FROM save
     JOIN turn AS saved ON saved.id = turn_id JOIN move AS its ON its.id = saved.move_id
     WHERE save.scene_id = scene.id AND its.story_id = move.story_id
     ORDER BY save.rowid DESC LIMIT 1),
    max(turn.id)
), max(turn.at)
FROM turn JOIN move ON move.id = move_id JOIN scene ON scene.id = move.scene_id
GROUP BY story_id;

-- A scene's cast is a list.
UPDATE scene
SET choices = json_set(
    json_remove(choices, '$.card'), '$.cards', json_array(json_extract(choices, '$.card'))
)
WHERE json_extract(choices, '$.card') IS NOT NULL;

-- JSON: what the host needs in order to send there, for when no message has just come from it.
ALTER TABLE chat ADD COLUMN address TEXT NOT NULL DEFAULT '{}';

-- The story's last move when this post's turn failed. Unlike a time, it survives a change of clock.
ALTER TABLE post ADD COLUMN failed_after INTEGER NOT NULL DEFAULT 0;
UPDATE post
SET failed_after = (
    SELECT coalesce(max(move_id), 0) FROM turn
    WHERE turn.scene_id = post.scene_id AND turn.at <= post.at
)
WHERE status = 'failed';

-- It began with two numbers that said what it was asked for.
UPDATE post SET preprocessed = substr(preprocessed, instr(preprocessed, '{'))
WHERE preprocessed != '';
