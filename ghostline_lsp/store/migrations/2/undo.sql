-- Commands whose changes are not in the journal yet. A row that outlives its process is recovered.
CREATE TABLE unfinished_commands (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL,
    run_id TEXT NOT NULL,
    workspace TEXT NOT NULL,
    owner TEXT NOT NULL,           -- the process that will journal it, as in sessions.writer
    pack TEXT NOT NULL,            -- the file with its snapshot: see process/pack.py
    last_change INTEGER NOT NULL,  -- later rows of `changes` were made while it ran
    details TEXT NOT NULL          -- JSON: see store/recovery/commands.py
);
CREATE TRIGGER unfinished_commands_end_with_session AFTER DELETE ON sessions BEGIN
    DELETE FROM unfinished_commands WHERE session_id = OLD.id;
END;

-- The text that a session's model last knew each file to have. The newest row has the highest id.
CREATE TABLE seen_files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    path BLOB NOT NULL,
    text BLOB NOT NULL,  -- zlib
    UNIQUE (session_id, path)
);
