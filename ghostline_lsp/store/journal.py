"""Every change that a run made to files, with what is needed to reverse it."""

import os
import sqlite3
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ghostline_lsp.store.database import Database

State = Literal["made", "undo"]


@dataclass(frozen=True)
class Change:
    """`before` and `after` are None for no file. A folder's are empty or None."""

    kind: Literal["text", "bytes", "rename", "folder"]
    """`text` holds a buffer's text in UTF-8, and `bytes` a file as it was on the disk."""
    path: Path
    before: bytes | None = None
    after: bytes | None = None
    target: Path | None = None
    mode: int | None = None
    id: int = 0

    @classmethod
    def of_text(cls, path: Path, before: str | None, after: str | None) -> "Change":
        old, new = (None if text is None else text.encode(errors="surrogatepass") for text in (before, after))
        return cls("text", path, old, new)


@dataclass(frozen=True)
class Journal:
    """One run's changes, or its undo's: reversing a change of either adds one to the other."""

    database: Database
    session_id: str
    run_id: str
    state: State = "made"

    async def add(self, change: Change) -> None:
        def insert(connection: sqlite3.Connection) -> None:
            connection.execute(
                "INSERT INTO changes (session_id, run_id, created, state, kind, path, target, before, after,"
                " mode) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    *(self.session_id, self.run_id, time.time(), self.state, change.kind),
                    *(path and os.fsencode(path) for path in (change.path, change.target)),
                    *(data and zlib.compress(data, 1) for data in (change.before, change.after)),
                    change.mode,
                ),
            )

        await self.database.transact(insert)

    async def changes(self) -> list[Change]:
        """Those not yet reversed, oldest first."""
        query = "SELECT * FROM changes WHERE run_id = ? AND state = ? ORDER BY id"
        return await self.database.read(
            lambda connection: [_change(row) for row in connection.execute(query, (self.run_id, self.state))]
        )

    async def spend(self, changes: Sequence[Change]) -> None:
        query = "UPDATE changes SET state = 'spent', before = NULL, after = NULL WHERE id = ?"
        await self.database.transact(
            lambda connection: connection.executemany(query, [(change.id,) for change in changes]).rowcount
        )


async def latest_journal(
    database: Database,
    state: State,
    *,
    session_id: str | None = None,
    run_ids: Sequence[str] = (),
    but: str = "",
) -> Journal | None:
    """Of the session's runs, or else of those named: the last with changes in this state."""
    keys = [session_id] if session_id else run_ids[-500:]
    rows = await database.rows(
        f"SELECT session_id, run_id FROM changes WHERE {'session_id' if session_id else 'run_id'}"
        f" IN ({', '.join('?' * len(keys))}) AND state = ? AND run_id != ? ORDER BY id DESC LIMIT 1",
        *keys,
        state,
        but,
    )
    return Journal(database, rows[0]["session_id"], rows[0]["run_id"], state) if rows else None


def _change(row: sqlite3.Row) -> Change:
    before, after = (row[side] and zlib.decompress(row[side]) for side in ("before", "after"))
    target = Path(os.fsdecode(row["target"])) if row["target"] else None
    return Change(row["kind"], Path(os.fsdecode(row["path"])), before, after, target, row["mode"], row["id"])
