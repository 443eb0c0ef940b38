ALTER TABLE usage ADD COLUMN cached_tokens INTEGER NOT NULL DEFAULT 0;  -- Of prompt_tokens.

-- The limits in money a day that an operator has set.
CREATE TABLE budget (
    level TEXT PRIMARY KEY,  -- 'bot', 'chat' or 'player'.
    amount REAL  -- NULL for no limit.
) WITHOUT ROWID;

CREATE TABLE budget_alert (
    id INTEGER PRIMARY KEY,
    day TEXT NOT NULL,
    ceiling REAL NOT NULL,
    is_reached INTEGER NOT NULL,
    spent REAL NOT NULL,
    UNIQUE (day, ceiling, is_reached)
);

-- Who was an operator when last seen. It grants nothing: it says whose usage is outside the
-- ceiling, and whom to alert.
CREATE TABLE operator (
    id TEXT PRIMARY KEY,
    heard INTEGER NOT NULL DEFAULT 0  -- The newest alert that they were sent.
) WITHOUT ROWID;
INSERT INTO operator (id) SELECT DISTINCT player_id FROM post WHERE is_operator;

-- What a model was found to need in a request.
CREATE TABLE lesson (
    model TEXT PRIMARY KEY,  -- Its name, or the names of all the models of a task.
    needs TEXT NOT NULL  -- JSON.
) WITHOUT ROWID;
