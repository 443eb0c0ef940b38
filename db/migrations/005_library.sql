ALTER TABLE item ADD COLUMN importer TEXT NOT NULL DEFAULT '';  -- Who first brought it, if known.
ALTER TABLE item ADD COLUMN adult INTEGER NOT NULL DEFAULT 0;  -- A card or book, by name or tag.

-- The chats that may see an item that is not shared. They outlast a card's deletion.
CREATE TABLE item_grant (
    item_id INTEGER NOT NULL REFERENCES item_identity ON DELETE CASCADE,
    chat_id TEXT NOT NULL REFERENCES chat ON DELETE CASCADE,
    PRIMARY KEY (item_id, chat_id)
) WITHOUT ROWID;

-- The versions that an item had before its present one, in the order of their rowids.
CREATE TABLE item_history (
    item_id INTEGER NOT NULL REFERENCES item ON DELETE CASCADE,
    version TEXT NOT NULL REFERENCES version,
    imported_at REAL NOT NULL
);
CREATE INDEX item_history_item ON item_history (item_id);

CREATE TABLE item_picture (
    item_id INTEGER PRIMARY KEY REFERENCES item ON DELETE CASCADE,
    media_type TEXT NOT NULL,
    data BLOB NOT NULL
);

-- What an item's next version is known by, whatever name the item is kept under.
-- A card's row outlives its item, as a tombstone, so that the card can come back with its id.
CREATE TABLE item_identity (
    id INTEGER PRIMARY KEY,  -- The item's.
    kind TEXT NOT NULL,
    title TEXT NOT NULL,  -- The name that the file asked for, uncut.
    source TEXT NOT NULL,  -- The file's name, if known.
    version TEXT NOT NULL,  -- Its body is needed here only while there is no fingerprint.
    fingerprint TEXT,  -- JSON. What format 4 stored has none until it is first compared.
    shared INTEGER NOT NULL DEFAULT 0  -- Whether every chat may see it.
);
INSERT INTO item_identity SELECT id, kind, name, '', version, NULL, 0 FROM item;

-- A preset with a tuning, kept under a name. Scenes that use it hold a copy, and name it.
CREATE TABLE tuned_preset (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    choices TEXT NOT NULL,  -- JSON, as a scene's: the preset, its tuning, length and point of view.
    is_default INTEGER NOT NULL DEFAULT 0  -- The start of every scene that has chosen nothing.
);
