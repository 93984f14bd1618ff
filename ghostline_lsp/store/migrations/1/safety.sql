CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    run_id TEXT NOT NULL,
    created REAL NOT NULL,
    tool TEXT NOT NULL,
    arguments TEXT NOT NULL,  -- JSON, redacted
    decision TEXT NOT NULL,
    status TEXT NOT NULL,
    seconds REAL NOT NULL,
    outcome TEXT NOT NULL
);
CREATE INDEX calls_by_session ON calls (session_id);
CREATE TRIGGER forget_calls AFTER DELETE ON sessions BEGIN DELETE FROM calls WHERE session_id = old.id; END;

CREATE TABLE grants (
    workspace TEXT NOT NULL,
    rule TEXT NOT NULL,
    extras TEXT NOT NULL,  -- what the rule's commands get besides: words, separated by spaces
    PRIMARY KEY (workspace, rule, extras)
);

CREATE TABLE trust (
    folder TEXT NOT NULL,
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (folder, name)
);
