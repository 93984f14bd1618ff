-- What the user saw of each run, in rowid order. A run with no rows here is drawn from its entries.
CREATE TABLE items (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id TEXT NOT NULL,
    body TEXT NOT NULL,  -- JSON, in the shape of items.py
    PRIMARY KEY (session_id, id)
);
