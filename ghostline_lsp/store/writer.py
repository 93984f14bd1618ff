"""Adding to a session, which one process does at a time."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Iterable, Sequence

from ghostline_lsp.errors import GhostlineError, RunStopped
from ghostline_lsp.messages import Entry, Mode, well_formed
from ghostline_lsp.store import entries
from ghostline_lsp.store.database import Database
from ghostline_lsp.store.sessions import session_row, title_of


class SessionBusy(GhostlineError):
    """A living process is writing the session."""


class SessionWriter:
    def __init__(self, database: Database, session_id: str) -> None:
        self.session_id = session_id
        self._database = database
        self._name = process_name()

    async def claim(self, *, take_over: bool = False) -> int | None:
        """Become the writer, and return the session's head."""

        def claim(db: sqlite3.Connection) -> int | None:
            row = session_row(db, self.session_id)
            if row["writer"] != self._name and not take_over and is_alive(row["writer"]):
                raise SessionBusy(
                    "This session is running in another window. Stop it there, or take it over."
                )
            db.execute("UPDATE sessions SET writer = ? WHERE id = ?", (self._name, self.session_id))
            head: int | None = row["head"]
            return head

        return await self._database.transact(claim)

    async def check(self) -> None:
        """Raises `RunStopped` if this is no longer the writer."""
        await self._database.read(self._head)

    async def release(self) -> None:
        await self._database.execute(
            "UPDATE sessions SET writer = NULL WHERE id = ? AND writer = ?", self.session_id, self._name
        )

    async def append(
        self, added: Sequence[Entry], run_id: str | None, ticket: int | None = None
    ) -> int | None:
        """Add entries after the head, in place of the waiting prompt `ticket`. Returns the new head."""

        def append(db: sqlite3.Connection) -> int | None:
            if ticket is not None:
                db.execute("DELETE FROM waiting WHERE id = ?", (ticket,))
            return self._insert(db, added, run_id)

        return await self._database.transact(append)

    async def append_soon(self, added: Sequence[Entry], run_id: str | None) -> None:
        """In the same order, but waits only while the store is failing, so as to raise its error."""

        def append(db: sqlite3.Connection) -> None:
            with contextlib.suppress(RunStopped):  # no longer the writer, which `check` will tell
                self._insert(db, added, run_id)

        if self._database.failing:
            await self.append(added, run_id)
        else:
            self._database.defer(append)

    async def move_head(self, entry_id: int | None) -> None:
        def move(db: sqlite3.Connection) -> None:
            self._head(db)
            self._set_head(db, entry_id)

        await self._database.transact(move)

    async def hold(self, prompt: str, mode: Mode) -> int:
        """Keep a prompt safe until it is appended. Returns its ticket."""

        def hold(db: sqlite3.Connection) -> int:
            if not session_row(db, self.session_id)["title"]:
                db.execute("UPDATE sessions SET title = ? WHERE id = ?", (title_of(prompt), self.session_id))
            sql = "INSERT INTO waiting (session_id, text, mode, holder) VALUES (?, ?, ?, ?) RETURNING id"
            return int(
                db.execute(sql, (self.session_id, well_formed(prompt), mode, self._name)).fetchone()[0]
            )

        return await self._database.transact(hold)

    async def drop(self, ticket: int) -> None:
        await self._database.execute("DELETE FROM waiting WHERE id = ?", ticket)

    async def disown(self, tickets: Iterable[int]) -> None:
        sql, rows = "UPDATE waiting SET holder = NULL WHERE id = ?", [(ticket,) for ticket in tickets]
        await self._database.transact(lambda db: db.executemany(sql, rows).rowcount)

    async def orphans(self) -> list[tuple[int, str, Mode]]:
        """The ticket, text and mode of each waiting prompt that no living process means to send."""

        def read(db: sqlite3.Connection) -> list[tuple[int, str, Mode]]:
            sql = "SELECT id, text, mode, holder FROM waiting WHERE session_id = ? ORDER BY id"
            return [
                (ticket, text, mode)
                for ticket, text, mode, holder in db.execute(sql, (self.session_id,))
                if holder != self._name and not is_alive(holder)
            ]

        return await self._database.read(read)

    def _insert(self, db: sqlite3.Connection, added: Sequence[Entry], run_id: str | None) -> int | None:
        head = self._head(db)
        for entry in added:
            head = entries.insert(db, self.session_id, head, run_id, entry)
        self._set_head(db, head)
        return head

    def _head(self, db: sqlite3.Connection) -> int | None:
        row = db.execute("SELECT head, writer FROM sessions WHERE id = ?", (self.session_id,)).fetchone()
        if row is None:
            raise RunStopped("This session was deleted in another window. Start a new one.")
        if row["writer"] != self._name:
            raise RunStopped(
                "Another window took this session over. Go on there, or ask here to take it back."
            )
        head: int | None = row["head"]
        return head

    def _set_head(self, db: sqlite3.Connection, head: int | None) -> None:
        db.execute(
            "UPDATE sessions SET head = ?, updated = ? WHERE id = ?", (head, time.time(), self.session_id)
        )


def process_name() -> str:
    """A name for this process that `is_alive` understands."""
    return f"{os.getpid()} {time.time()}"


async def is_written_elsewhere(database: Database, session_id: str) -> bool:
    """Whether another living process is running the session."""

    def read(db: sqlite3.Connection) -> bool:
        writer = session_row(db, session_id)["writer"]
        return bool(writer) and int(writer.split()[0]) != os.getpid() and is_alive(writer)

    return await database.read(read)


def is_alive(writer: str | None) -> bool:
    if writer is None:
        return False
    import psutil

    pid, since = writer.split()
    try:
        process = psutil.Process(int(pid))
        # A process that started later has only been given the same id.
        return process.create_time() <= float(since) + 1 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
