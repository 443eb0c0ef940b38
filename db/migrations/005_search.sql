-- The search terms of all scenes, under their passages' ids, and hashed: see passages.py.
CREATE VIRTUAL TABLE terms
USING fts5(hashes, content = '', columnsize = 0, detail = none, tokenize = ascii);
INSERT INTO terms (terms, rank) VALUES ('usermerge', 2);
CREATE VIRTUAL TABLE terms_listed USING fts5vocab(terms, instance);

CREATE TABLE terms_key (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- Each of its terms starts with this and an `x`.
    scene_id INTEGER UNIQUE,  -- NULL once erased. The row then stays until its terms are deleted.
    secret BLOB,  -- NULL once erased.
    swept_to TEXT NOT NULL DEFAULT ''  -- Its terms before this one are deleted already.
);
