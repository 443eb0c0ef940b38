-- The words of a move that was whispered in private. `text` then only says that there was one.
ALTER TABLE post ADD COLUMN secret TEXT NOT NULL DEFAULT '';
