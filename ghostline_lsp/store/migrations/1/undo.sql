CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id TEXT NOT NULL,
    run_id TEXT NOT NULL,
    created REAL NOT NULL,
    state TEXT NOT NULL,  -- 'made' by the run, 'undo' of such a change, or 'spent' once reversed
    kind TEXT NOT NULL,   -- see journal.py
    path BLOB NOT NULL,
    target BLOB,          -- a rename's new path
    before BLOB,          -- zlib; NULL for no file
    after BLOB,
    mode INTEGER
);
CREATE INDEX changes_by_run ON changes (run_id);
CREATE INDEX changes_by_session ON changes (session_id);
CREATE TRIGGER changes_end_with_session AFTER DELETE ON sessions BEGIN
    DELETE FROM changes WHERE session_id = OLD.id;
END;
