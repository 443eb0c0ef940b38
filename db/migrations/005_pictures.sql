-- A picture that came with a post, shrunk. Only a scene's newest are kept, for a retry.
CREATE TABLE post_picture (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    post_id INTEGER NOT NULL REFERENCES post ON DELETE CASCADE,
    scene_id INTEGER NOT NULL REFERENCES scene ON DELETE CASCADE,
    description TEXT NOT NULL,
    jpeg BLOB NOT NULL
);
CREATE INDEX post_picture_post ON post_picture (post_id);
CREATE INDEX post_picture_scene ON post_picture (scene_id);
