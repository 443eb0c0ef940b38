-- What a preset's entries are called, so that a name is found without parsing any preset.
-- `library/indexing.py` fills it. After a change to how styles are found, a migration must empty
-- `indexed_preset`.
CREATE TABLE indexed_preset (
    id INTEGER PRIMARY KEY,
    version TEXT NOT NULL UNIQUE REFERENCES version ON DELETE CASCADE
);

CREATE TABLE style_name (
    preset INTEGER NOT NULL REFERENCES indexed_preset ON DELETE CASCADE,
    place INTEGER NOT NULL,
    folded TEXT NOT NULL,
    identifier TEXT NOT NULL,
    name TEXT NOT NULL,
    shown TEXT NOT NULL,
    adult INTEGER NOT NULL,
    PRIMARY KEY (preset, place)
) WITHOUT ROWID;

-- A checksum of each entry's identifier, and one of its name.
CREATE TABLE entry_key (
    preset INTEGER NOT NULL REFERENCES indexed_preset ON DELETE CASCADE,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (preset, checksum)
) WITHOUT ROWID;
CREATE INDEX entry_key_checksum ON entry_key (checksum);

CREATE INDEX item_version ON item (version);
CREATE INDEX item_grant_chat ON item_grant (chat_id);
CREATE INDEX player_chats ON player (id);

-- It changes with the library, whichever process writes, so lists can be kept in memory.
-- Random, because a count would come round again after a rollback or a restore.
CREATE TABLE library_stamp (stamp INTEGER NOT NULL);
INSERT INTO library_stamp VALUES (random());
CREATE TRIGGER item_added AFTER INSERT ON item
BEGIN UPDATE library_stamp SET stamp = random(); END;
CREATE TRIGGER item_changed AFTER UPDATE ON item
BEGIN UPDATE library_stamp SET stamp = random(); END;
CREATE TRIGGER item_deleted AFTER DELETE ON item
BEGIN UPDATE library_stamp SET stamp = random(); END;
CREATE TRIGGER item_identity_added AFTER INSERT ON item_identity
BEGIN UPDATE library_stamp SET stamp = random(); END;
CREATE TRIGGER item_identity_changed AFTER UPDATE ON item_identity
BEGIN UPDATE library_stamp SET stamp = random(); END;
CREATE TRIGGER item_identity_deleted AFTER DELETE ON item_identity
BEGIN UPDATE library_stamp SET stamp = random(); END;
