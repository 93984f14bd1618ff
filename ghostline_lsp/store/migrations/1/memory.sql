CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    tags TEXT NOT NULL,  -- a JSON list
    importance INTEGER NOT NULL,
    UNIQUE (project, text)
);

CREATE VIRTUAL TABLE memory_words USING fts5 (text, tags, tokenize = 'porter unicode61');  -- by memories.id
