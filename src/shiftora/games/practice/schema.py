"""The tables of the practice log. A file at version N is brought up by the scripts from N on."""

_TO_VERSION_1 = """
CREATE TABLE games (
    id TEXT PRIMARY KEY,
    givens TEXT NOT NULL,         -- 81 digits, 0 for an empty cell
    deductions INTEGER NOT NULL   -- 1 if they are on
) WITHOUT ROWID;
CREATE TABLE entries (
    game TEXT NOT NULL REFERENCES games,
    number INTEGER NOT NULL,      -- entry 0 is the start of the game
    cell INTEGER,                 -- with digit, a move; both are null in a change of position
    digit INTEGER,
    position INTEGER NOT NULL,    -- afterwards
    state TEXT NOT NULL,          -- afterwards; read only to list games without replaying them
    time TEXT NOT NULL,
    PRIMARY KEY (game, number)
) WITHOUT ROWID;
"""

# An entry may now be a correction, and a game's row holds what a list shows of it.
_TO_VERSION_2 = """
ALTER TABLE games ADD revision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE games ADD state TEXT NOT NULL DEFAULT 'InProgress';
ALTER TABLE games ADD position INTEGER NOT NULL DEFAULT 0;
ALTER TABLE games ADD move_count INTEGER NOT NULL DEFAULT 0;
ALTER TABLE games ADD created TEXT NOT NULL DEFAULT '1970-01-01T00:00:00.000+00:00';
ALTER TABLE games ADD updated TEXT NOT NULL DEFAULT '1970-01-01T00:00:00.000+00:00';
ALTER TABLE games ADD difficulty TEXT;
ALTER TABLE games ADD filled INTEGER;
UPDATE games SET
    (revision, state, position, updated) = (
        SELECT number, state, position, time FROM entries WHERE game = id
        ORDER BY number DESC LIMIT 1),
    move_count = coalesce((
        SELECT position FROM entries WHERE game = id AND cell IS NOT NULL
        ORDER BY number DESC LIMIT 1), 0),
    created = (SELECT time FROM entries WHERE game = id ORDER BY number LIMIT 1)
WHERE id IN (SELECT game FROM entries);
CREATE INDEX games_by_recency ON games (updated DESC, id);
"""

# An entry with a cell and no digit holds that cell's notes, as a run of digits. A correction may
# now be in a cell that was emptied, which version 2 would take for damage.
_TO_VERSION_3 = "ALTER TABLE entries ADD notes TEXT;"

UPGRADES = (_TO_VERSION_1, _TO_VERSION_2, _TO_VERSION_3)
VERSION = len(UPGRADES)
