CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    stamp TEXT NOT NULL,  -- changes whenever the text does
    modified REAL NOT NULL,
    outline TEXT NOT NULL
);

CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    first_line INTEGER NOT NULL,
    last_line INTEGER NOT NULL,
    digest BLOB NOT NULL  -- of its words, so that a passage that has only moved keeps its vector
);
CREATE INDEX passages_by_file ON passages (file_id);

CREATE VIRTUAL TABLE passage_words USING fts5 (path, symbols, body, tokenize = 'porter unicode61');
CREATE TRIGGER forget_words AFTER DELETE ON passages BEGIN
    DELETE FROM passage_words WHERE rowid = old.id;
END;

CREATE TABLE vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    model TEXT NOT NULL,
    digest BLOB NOT NULL,
    vector BLOB NOT NULL,  -- float32, of length 1
    UNIQUE (model, digest)
);
