"""Pending changes, by file. A row belongs to one server, and passes to the next when that one has ended."""

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ghostline_lsp.store.database import Database
from ghostline_lsp.store.writer import is_alive, process_name


class PendingStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._holder = process_name()

    def put(self, path: Path, body: dict[str, Any] | None) -> None:
        """None removes the row. It is written with the next transaction, such as the journal's."""

        def write(connection: sqlite3.Connection) -> None:
            key = os.fsencode(path), self._holder
            connection.execute("DELETE FROM pending WHERE path = ? AND holder = ?", key)
            if body is not None:
                connection.execute(
                    "INSERT INTO pending (path, holder, updated, body) VALUES (?, ?, ?, ?)",
                    (*key, time.time(), zlib.compress(json.dumps(body).encode(), 1)),
                )

        self._database.defer(write)

    async def adopt(self, is_wanted: Callable[[Path], bool]) -> dict[Path, dict[str, Any]]:
        """Take over the rows of servers that have ended: of several for one file, the latest."""

        def adopt(connection: sqlite3.Connection) -> dict[Path, dict[str, Any]]:
            found: dict[Path, dict[str, Any]] = {}
            rows = connection.execute("SELECT id, path, holder FROM pending ORDER BY updated DESC").fetchall()
            for number, name, holder in rows:
                path = Path(os.fsdecode(name))
                if path not in found and is_wanted(path) and not is_alive(holder):
                    take = "UPDATE OR IGNORE pending SET holder = ? WHERE id = ? RETURNING body"
                    for (body,) in connection.execute(take, (self._holder, number)).fetchall():
                        found[path] = json.loads(zlib.decompress(body))
            return found

        if not await self._database.rows("SELECT 1 FROM pending LIMIT 1"):
            return {}
        return await self._database.transact(adopt)
