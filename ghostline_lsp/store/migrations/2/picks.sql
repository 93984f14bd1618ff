-- The model, mode, approval and strategy that were picked in a session.
CREATE TABLE picks (
    session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    body TEXT NOT NULL  -- JSON; see runtime/picks.py
);
