"""The search index of one workspace. It is a cache, so it has a file of its own that can be deleted."""

import hashlib
import json
import os
import sqlite3
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ghostline_lsp.locations import cache_folder
from ghostline_lsp.store.database import Database
from ghostline_lsp.store.fulltext import any_word_of

SCHEMA = Path(__file__).with_name("index_schema")
PAGE_FILES = 4_000


@dataclass(frozen=True, slots=True)
class Passage:
    first_line: int
    last_line: int
    """Lines count from 1."""
    symbols: str
    body: str


@dataclass(frozen=True, slots=True)
class IndexedFile:
    path: str
    stamp: str
    modified: float
    path_words: str = ""
    outline: str = ""
    passages: Sequence[Passage] = ()


class Place(NamedTuple):
    """Where a passage is."""

    path: str
    modified: float
    first_line: int
    last_line: int


class IndexStore:
    def __init__(self, roots: Sequence[Path]) -> None:
        name = hashlib.sha256(b"\0".join(map(os.fsencode, roots))).hexdigest()[:16]
        self._database = Database(cache_folder() / "index" / f"{name}.db", SCHEMA)

    async def aclose(self) -> None:
        await self._database.aclose()

    async def stamps(self) -> AsyncIterator[list[Any]]:
        """Pages of each file's path and stamp."""
        async for page in self._pages("path, stamp", "true"):
            yield page

    async def remove(self, paths: Iterable[str]) -> None:
        await self._database.execute(
            "DELETE FROM files WHERE path IN (SELECT value FROM json_each(?))", json.dumps(list(paths))
        )

    async def put(self, files: Sequence[IndexedFile]) -> None:
        def write(connection: sqlite3.Connection) -> None:
            for file in files:
                _put(connection, file)

        await self._database.transact(write)

    async def outlines(self) -> AsyncIterator[list[Any]]:
        """Pages of the path, time of change and outline of each file that holds text."""
        has_text = "EXISTS (SELECT 1 FROM passages WHERE file_id = files.id)"
        async for page in self._pages("path, modified, outline", has_text):
            yield page

    async def matches(self, question: str, limit: int) -> dict[int, float]:
        """Passages' ids and BM25 scores. A word counts for more in a path or a symbol's name."""
        if not (words := any_word_of(question)):
            return {}
        rows = await self._database.rows(
            """SELECT rowid, -bm25(passage_words, 3, 4, 1) AS score FROM passage_words
               WHERE passage_words MATCH ? ORDER BY score DESC LIMIT ?""",
            words,
            limit,
        )
        return {row[0]: row[1] for row in rows}

    async def places(self, ids: Iterable[int]) -> dict[int, Place]:
        rows = await self._database.rows(
            """SELECT passages.id, path, modified, first_line, last_line FROM passages
               JOIN files ON files.id = file_id WHERE passages.id IN (SELECT value FROM json_each(?))""",
            json.dumps(list(ids)),
        )
        return {row[0]: Place(*row[1:]) for row in rows}

    async def without_vectors(self, model: str) -> list[int]:
        """Passages' ids, those of the newest files first."""
        rows = await self._database.rows(
            """SELECT passages.id FROM passages JOIN files ON files.id = file_id
               WHERE digest NOT IN (SELECT digest FROM vectors WHERE model = ?) ORDER BY modified DESC""",
            model,
        )
        return [row[0] for row in rows]

    async def texts(self, ids: Iterable[int]) -> list[tuple[str, bytes, str]]:
        """Each passage's path, digest and words."""
        rows = await self._database.rows(
            """SELECT files.path, digest, words.path || char(10) || body FROM passages
               JOIN files ON files.id = file_id JOIN passage_words AS words ON words.rowid = passages.id
               WHERE passages.id IN (SELECT value FROM json_each(?))""",
            json.dumps(list(ids)),
        )
        return [(row[0], row[1], row[2]) for row in rows]

    async def put_vectors(self, model: str, vectors: dict[bytes, bytes]) -> None:
        rows = [(model, digest, vector) for digest, vector in vectors.items()]
        statement = "INSERT OR REPLACE INTO vectors (model, digest, vector) VALUES (?, ?, ?)"
        await self._database.transact(lambda connection: connection.executemany(statement, rows).rowcount)

    async def prune_vectors(self) -> None:
        await self._database.execute("DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM passages)")

    async def vectors(self, model: str) -> Sequence[sqlite3.Row]:
        """Rows of a passage's `id` and its `vector`."""
        return await self._database.rows(
            "SELECT passages.id, vector FROM passages JOIN vectors USING (digest) WHERE model = ?", model
        )

    async def revision(self) -> int:
        """Grows whenever any process adds a passage or a vector."""
        (row,) = await self._database.rows("SELECT total(seq) FROM sqlite_sequence")
        return int(row[0])

    async def _pages(self, columns: str, condition: str) -> AsyncIterator[list[Any]]:
        """A page is one row of JSON, since every row that SQLite returns competes for the interpreter."""
        query = f"""SELECT max(path), json_group_array(json_array({columns}))
                    FROM (SELECT * FROM files WHERE path > ? AND {condition} ORDER BY path LIMIT ?)"""
        last = ""
        while True:
            ((last, page),) = await self._database.rows(query, last, PAGE_FILES)
            if last is None:
                return
            yield json.loads(page)


def _put(connection: sqlite3.Connection, file: IndexedFile) -> None:
    connection.execute("DELETE FROM files WHERE path = ?", (file.path,))
    file_id = connection.execute(
        "INSERT INTO files (path, stamp, modified, outline) VALUES (?, ?, ?, ?)",
        (file.path, file.stamp, file.modified, file.outline),
    ).lastrowid
    for passage in file.passages:
        digest = hashlib.sha256(f"{file.path_words}\n{passage.body}".encode()).digest()[:16]
        passage_id = connection.execute(
            "INSERT INTO passages (file_id, first_line, last_line, digest) VALUES (?, ?, ?, ?)",
            (file_id, passage.first_line, passage.last_line, digest),
        ).lastrowid
        connection.execute(
            "INSERT INTO passage_words (rowid, path, symbols, body) VALUES (?, ?, ?, ?)",
            (passage_id, file.path_words, passage.symbols, passage.body),
        )
