"""Every change that a run made to files, with what is needed to reverse it."""

import os
import sqlite3
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ghostline_lsp.store.database import Database

State = Literal["made", "undo"]
Kind = Literal["text", "bytes", "rename", "folder", "note"]
"""`text` holds a buffer's text in UTF-8, and `bytes` a file as it was on the disk. A `note` changes nothing:
it names what undo cannot take back."""


@dataclass(frozen=True)
class Change:
    """`before` and `after` are None for no file. A folder's are empty or None."""

    kind: Kind
    path: Path
    before: bytes | None = None
    after: bytes | None = None
    target: Path | None = None
    mode: int | None = None
    id: int = 0
    """0 until it is stored."""

    @property
    def size(self) -> int:
        return max(len(self.before or b""), len(self.after or b""))

    @classmethod
    def of_text(cls, path: Path, before: str | None, after: str | None) -> "Change":
        old, new = (None if text is None else text.encode(errors="surrogatepass") for text in (before, after))
        return cls("text", path, old, new)

    @classmethod
    def note(cls, root: Path, text: str) -> "Change":
        return cls("note", root, after=text.encode(errors="replace"))


class Entry(NamedTuple):
    """A stored change without its contents, which may be too large to hold for a whole run."""

    id: int
    run_id: str
    kind: Kind
    path: Path
    target: Path | None
    creates: bool
    deletes: bool


@dataclass(frozen=True)
class Journal:
    """One run's changes, or its undo's: reversing a change of either adds one to the other."""

    database: Database
    session_id: str
    run_id: str
    state: State = "made"

    async def add(self, *changes: Change) -> list[Change]:
        """Stores all of them or none, and returns them with their ids."""

        def insert(connection: sqlite3.Connection, change: Change) -> Change:
            cursor = connection.execute(
                "INSERT INTO changes (session_id, run_id, created, state, kind, path, target, before, after,"
                " mode) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    *(self.session_id, self.run_id, time.time(), self.state, change.kind),
                    *(path and os.fsencode(path) for path in (change.path, change.target)),
                    *(data and zlib.compress(data, 1) for data in (change.before, change.after)),
                    change.mode,
                ),
            )
            return replace(change, id=cursor.lastrowid or 0)

        return await self.database.transact(lambda connection: [insert(connection, each) for each in changes])

    async def entries(self) -> list[Entry]:
        """Those not yet reversed, oldest first."""
        return await _entries(self.database, "run_id = ? AND state = ?", self.run_id, self.state)

    async def spend(self, changes: Sequence[Change | Entry]) -> None:
        query = "UPDATE changes SET state = 'spent', before = NULL, after = NULL WHERE id = ?"
        await self.database.transact(
            lambda connection: connection.executemany(query, [(change.id,) for change in changes]).rowcount
        )


async def load(database: Database, entry: Entry) -> Change | None:
    """None if it has been reversed or deleted since it was listed, as by another window."""

    def read(connection: sqlite3.Connection) -> Change | None:
        query = "SELECT before, after, mode FROM changes WHERE id = ? AND state != 'spent'"
        if (row := connection.execute(query, (entry.id,)).fetchone()) is None:
            return None
        before, after = (row[side] and zlib.decompress(row[side]) for side in ("before", "after"))
        return Change(entry.kind, entry.path, before, after, entry.target, row["mode"], entry.id)

    return await database.read(read)


async def entries_since(database: Database, last_id: int) -> list[Entry]:
    """What any run or undo, in any process, has changed after this entry."""
    return await _entries(database, "id > ? AND state != 'spent' AND kind != 'note'", last_id)


async def undone_entries(database: Database, session_id: str) -> list[Entry]:
    """What undoing this session's runs has done to files' contents, unless it was redone."""
    return await _entries(
        database, "session_id = ? AND state = 'undo' AND kind IN ('text', 'bytes')", session_id
    )


async def latest_journal(
    database: Database,
    state: State,
    *,
    session_id: str | None = None,
    run_ids: Sequence[str] = (),
    root: Path | None = None,
    but: str = "",
) -> Journal | None:
    """Of the session's runs, or else of the project's at `root`, or else of those named: the last with
    changes in this state."""
    keys: Sequence[str]
    if session_id:
        among, keys = "session_id = ?", [session_id]
    elif root:
        among, keys = "session_id IN (SELECT id FROM sessions WHERE workspace = ?)", [str(root)]
    else:
        keys = run_ids[-500:]
        among = f"run_id IN ({', '.join('?' * len(keys))})"
    rows = await database.rows(
        f"SELECT session_id, run_id FROM changes WHERE {among} AND state = ? AND run_id != ?"
        " ORDER BY id DESC LIMIT 1",
        *keys,
        state,
        but,
    )
    return Journal(database, rows[0]["session_id"], rows[0]["run_id"], state) if rows else None


async def _entries(database: Database, condition: str, *values: Any) -> list[Entry]:
    query = (
        "SELECT id, run_id, kind, path, target, typeof(before) = 'null', typeof(after) = 'null'"
        f" FROM changes WHERE {condition} ORDER BY id"
    )

    def read(connection: sqlite3.Connection) -> list[Entry]:
        return [
            Entry(number, run, kind, _path(path), target and _path(target), bool(creates), bool(deletes))
            for number, run, kind, path, target, creates, deletes in connection.execute(query, values)
        ]

    return await database.read(read)


def _path(name: bytes) -> Path:
    return Path(os.fsdecode(name))
