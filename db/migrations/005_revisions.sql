-- The versions of a card or lorebook that were made here, each with the imported one it grew from.
CREATE TABLE item_revision (
    item_id INTEGER NOT NULL REFERENCES item ON DELETE CASCADE,
    version TEXT NOT NULL,
    imported TEXT NOT NULL,
    PRIMARY KEY (item_id, version)
) WITHOUT ROWID;
