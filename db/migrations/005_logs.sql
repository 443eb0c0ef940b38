-- What an imported chat log says of a turn.
-- The log hid it from the prompt. It is left out of the history, and can be read and recalled.
ALTER TABLE turn ADD COLUMN is_hidden INTEGER NOT NULL DEFAULT 0;
CREATE INDEX turn_hidden ON turn (scene_id) WHERE is_hidden;
-- Who gave the reply, where the log has several characters.
ALTER TABLE turn ADD COLUMN speaker TEXT NOT NULL DEFAULT '';
