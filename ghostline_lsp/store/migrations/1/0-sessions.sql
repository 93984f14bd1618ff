CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    title TEXT NOT NULL,
    created REAL NOT NULL,
    updated REAL NOT NULL,
    head INTEGER,  -- the entry that the next one follows
    writer TEXT,   -- the process that may add to it
    parent_id TEXT REFERENCES sessions ON DELETE CASCADE,  -- set for a sub-agent
    parent_call TEXT
);
CREATE INDEX sessions_by_workspace ON sessions (workspace, updated);
CREATE INDEX sessions_by_parent ON sessions (parent_id);

CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    parent_id INTEGER,
    run_id TEXT,
    role TEXT NOT NULL,
    created REAL NOT NULL,
    body TEXT NOT NULL  -- JSON, in the shape of messages.py
);
CREATE INDEX entries_by_session ON entries (session_id);
CREATE INDEX entry_sessions ON entries (id, session_id);  -- so that a search need not read the bodies

-- Prompts that were acknowledged and are not yet entries, so that a crash cannot lose them.
CREATE TABLE waiting (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    text TEXT NOT NULL,
    mode TEXT NOT NULL,
    holder TEXT  -- the process that means to send it, as in sessions.writer
);

-- What the user and the model said, by entry id.
CREATE VIRTUAL TABLE entry_words USING fts5 (text);
CREATE TRIGGER forget_words AFTER DELETE ON entries BEGIN
    DELETE FROM entry_words WHERE rowid = old.id;
END;
