-- The agent's changes that the user has neither kept nor rejected.
CREATE TABLE pending (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL,
    holder TEXT NOT NULL,  -- the process whose editor shows them, as in sessions.writer
    updated REAL NOT NULL,
    body BLOB NOT NULL,    -- zlib of JSON; see changes/pending/files.py
    UNIQUE (path, holder)
);
