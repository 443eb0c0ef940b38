-- What a scene's last reply still owes its chat. It is stored with the turn, and goes once sent.
CREATE TABLE unsent (
    scene_id INTEGER PRIMARY KEY REFERENCES scene ON DELETE CASCADE,
    turn_id INTEGER NOT NULL,
    text TEXT NOT NULL
);

-- Its turn failed for what it says, so it is not sent along with the next move.
ALTER TABLE post ADD COLUMN is_refused INTEGER NOT NULL DEFAULT 0;

-- It was taken back, so its traces are not shown unless it comes back on the path.
ALTER TABLE move ADD COLUMN is_undone INTEGER NOT NULL DEFAULT 0;

-- A round stopped waiting for this player. Format 4 said so by forgetting when they last played.
ALTER TABLE seat ADD COLUMN is_skipped INTEGER NOT NULL DEFAULT 0;
UPDATE seat SET is_skipped = 1, active_at = (
    SELECT coalesce(max(at), 0) FROM post
    WHERE post.scene_id = seat.scene_id AND post.player_id = seat.player_id
)
WHERE active_at = 0;
