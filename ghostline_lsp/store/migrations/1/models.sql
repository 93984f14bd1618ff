-- Not tied to `sessions`: what was spent stays on record when a session is deleted.
CREATE TABLE model_calls (
    session_id TEXT NOT NULL,
    run_id TEXT NOT NULL,
    created REAL NOT NULL,
    model TEXT NOT NULL,
    role TEXT NOT NULL,
    input_tokens INTEGER NOT NULL,  -- cached ones included
    output_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    cost REAL,  -- US dollars; null where the price is unknown
    seconds REAL NOT NULL,
    failed INTEGER NOT NULL
);
CREATE INDEX model_calls_by_session ON model_calls (session_id);

CREATE TABLE cached_replies (
    request TEXT PRIMARY KEY,  -- a digest
    body TEXT NOT NULL  -- JSON, in the shape of messages.py
);
