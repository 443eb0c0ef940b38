-- The items that players brought. All others are the operators'.
CREATE TABLE item_owner (
    item_id INTEGER PRIMARY KEY REFERENCES item_identity ON DELETE CASCADE,
    player_id TEXT NOT NULL
);

-- The scenes in which a player's item was chosen by that player, or by an operator.
CREATE TABLE item_loan (
    scene_id INTEGER NOT NULL REFERENCES scene ON DELETE CASCADE,
    item_id INTEGER NOT NULL REFERENCES item_identity ON DELETE CASCADE,
    PRIMARY KEY (scene_id, item_id)
) WITHOUT ROWID;

-- The library's lists name each item's owner.
CREATE TRIGGER item_owner_added AFTER INSERT ON item_owner
BEGIN UPDATE library_stamp SET stamp = random(); END;
