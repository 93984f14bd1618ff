"""What the agent has noted about a project."""

import json
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.store.database import Database
from ghostline_lsp.store.fulltext import any_word_of, split_identifiers

Kind = Literal["fact", "worked", "failed"]
MAX_CHARS = 1_000


@dataclass(frozen=True)
class Memory:
    text: str
    kind: Kind = "fact"
    tags: tuple[str, ...] = ()
    importance: int = 3
    """From 1 to 5."""
    id: int = 0
    """0 until it is saved."""

    @property
    def line(self) -> str:
        about = ", ".join([self.kind, f"importance {self.importance}", *self.tags])
        return f"#{self.id} {self.text} ({about})"


class Memories:
    def __init__(self, database: Database, project: Path) -> None:
        self._database = database
        self._project = str(project)

    async def save(self, memory: Memory) -> Memory:
        """Takes the place of the memory with its id, and of one with the same text."""
        text = memory.text.strip()
        if not 0 < len(text) <= MAX_CHARS:
            raise GhostlineError(f"A memory has 1 to {MAX_CHARS:,} characters.")

        def write(connection: sqlite3.Connection) -> Memory:
            if memory.id:
                self._get(connection, memory.id)
            self._delete(connection, "id = ? OR text = ?", memory.id, text)
            row = connection.execute(
                "INSERT INTO memories VALUES (?, ?, ?, ?, ?, ?) RETURNING *",
                (
                    memory.id or None,
                    self._project,
                    memory.kind,
                    text,
                    json.dumps(memory.tags),
                    memory.importance,
                ),
            ).fetchone()
            connection.execute(
                "INSERT INTO memory_words (rowid, text, tags) VALUES (?, ?, ?)",
                (row["id"], split_identifiers(text), " ".join(memory.tags)),
            )
            return _memory(row)

        return await self._database.transact(write)

    async def get(self, memory_id: int) -> Memory:
        return await self._database.read(lambda connection: self._get(connection, memory_id))

    async def forget(self, memory_id: int) -> None:
        await self.get(memory_id)
        await self._database.transact(lambda connection: self._delete(connection, "id = ?", memory_id))

    async def all(self) -> list[Memory]:
        rows = await self._database.rows(
            "SELECT * FROM memories WHERE project = ? ORDER BY id", self._project
        )
        return [_memory(row) for row in rows]

    async def about(self, task: str, limit: int) -> list[Memory]:
        """Those that share words with the task, ranked by how well they match and by importance."""
        if not (words := any_word_of(task)):
            return []
        rows = await self._database.rows(
            """SELECT memories.* FROM memory_words JOIN memories ON memories.id = memory_words.rowid
               WHERE memory_words MATCH ? AND project = ?
               ORDER BY bm25(memory_words, 1, 2) * (importance + 2) LIMIT ?""",
            words,
            self._project,
            limit,
        )
        return [_memory(row) for row in rows]

    def _get(self, connection: sqlite3.Connection, memory_id: int) -> Memory:
        query = "SELECT * FROM memories WHERE project = ? AND id = ?"
        if not (row := connection.execute(query, (self._project, memory_id)).fetchone()):
            raise GhostlineError(f"This project has no memory #{memory_id}. /memory lists them.")
        return _memory(row)

    def _delete(self, connection: sqlite3.Connection, condition: str, *values: object) -> None:
        query = f"DELETE FROM memories WHERE project = ? AND ({condition}) RETURNING id"
        deleted = connection.execute(query, (self._project, *values)).fetchall()
        connection.executemany("DELETE FROM memory_words WHERE rowid = ?", deleted)


def _memory(row: sqlite3.Row) -> Memory:
    return Memory(row["text"], row["kind"], tuple(json.loads(row["tags"])), row["importance"], row["id"])
