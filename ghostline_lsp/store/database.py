"""The one SQLite file, shared by every editor and terminal of a user."""

import asyncio
import contextlib
import logging
import os
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from ghostline_lsp.errors import RunStopped
from ghostline_lsp.locations import data_folder, make_private

T = TypeVar("T")
Rider = Callable[[sqlite3.Connection], object]

log = logging.getLogger(__name__)

MIGRATIONS = Path(__file__).with_name("migrations")
"""A folder of SQL files for each schema version. A released folder never changes."""
BUSY_SECONDS = 10
DEFER_SECONDS = 0.01
"""Long enough for the next request to leave first, so that the write falls in the wait for the model."""


class StoreError(RunStopped):
    """The store cannot be read or written."""


class Database:
    """Opens on first use, and does its work on a thread of its own, in the order asked."""

    def __init__(self, path: Path | None = None, migrations: Path = MIGRATIONS) -> None:
        self.path = path or data_folder() / "ghostline.db"
        self._migrations = migrations
        self._latest = 0
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")
        self._connection: sqlite3.Connection | None = None
        self._riders: deque[Rider] = deque()
        self._timer: asyncio.TimerHandle | None = None
        self.failing = False
        """Something went wrong, and no write has succeeded since."""

    async def transact(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` in one write transaction. Once asked for, it happens even if the caller is cancelled."""
        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(self._run, work, "IMMEDIATE")))

    async def read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` on one consistent view, without waiting for other processes' writes."""
        await self._write_riders()
        return await asyncio.wrap_future(self._thread.submit(self._run, work, "DEFERRED"))

    def defer(self, work: Rider) -> None:
        """A write that nothing waits for. It rides with the next transaction, and is kept if that fails."""
        self._riders.append(work)
        self._timer = self._timer or asyncio.get_running_loop().call_later(DEFER_SECONDS, self._send_riders)

    def record(self, sql: str, *values: Any) -> None:
        self.defer(lambda connection: connection.execute(sql, values))

    async def execute(self, sql: str, *values: Any) -> int:
        """Run one statement that writes, and return the number of rows that it changed."""
        return await self.transact(lambda connection: connection.execute(sql, values).rowcount)

    async def rows(self, sql: str, *values: Any) -> Sequence[sqlite3.Row]:
        return await self.read(lambda connection: connection.execute(sql, values).fetchall())

    async def aclose(self) -> None:
        await self._write_riders()
        if self._timer:
            self._timer.cancel()
        await asyncio.wrap_future(self._thread.submit(self._close))
        self._thread.shutdown()

    def _send_riders(self) -> None:
        self._timer = None
        if self._riders:
            self._thread.submit(self._run, lambda _: None, "IMMEDIATE")

    async def _write_riders(self) -> None:
        if self._riders:
            with contextlib.suppress(StoreError):
                await self.transact(lambda _: None)

    def _close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _run(self, work: Callable[[sqlite3.Connection], T], lock: str) -> T:
        try:
            self._connection = connection = self._connection or self._open()
            connection.execute(f"BEGIN {lock}")
            with connection:
                self._refuse_newer(connection)  # another window may have been upgraded meanwhile
                riders = self._riders.copy() if lock == "IMMEDIATE" else ()
                for rider in riders:
                    self._ride(rider, connection)
                result = work(connection)
            for _ in riders:
                self._riders.popleft()
            self.failing &= lock != "IMMEDIATE"
            return result
        except (sqlite3.Error, StoreError) as error:
            self.failing = True
            if (problem := self._explain(error)) is None:
                raise
            raise StoreError(problem) from error

    def _ride(self, rider: Rider, connection: sqlite3.Connection) -> None:
        try:
            rider(connection)
        except Exception as error:
            if self._explain(error) is None:  # its own fault, with which it would hold up every later write
                log.exception("A write was dropped")
                self._riders.remove(rider)
            raise

    def _open(self) -> sqlite3.Connection:
        try:
            make_private(self.path.parent)
            if not self.path.exists():
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
        except OSError as error:
            raise StoreError(
                f"Cannot create {self.path}: {error.strerror}. Make room there, or set XDG_DATA_HOME."
            ) from error
        connection = sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)
        try:
            connection.row_factory = sqlite3.Row
            self._migrate(connection)
            _use_write_ahead_log(connection)
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA foreign_keys = ON")
        except BaseException:
            connection.close()
            raise
        return connection

    def _migrate(self, connection: sqlite3.Connection) -> None:
        self._latest = max(int(folder.name) for folder in self._migrations.glob("[0-9]*"))
        self._refuse_newer(connection)
        if _version(connection) == self._latest:
            return
        connection.execute("BEGIN IMMEDIATE")
        with connection:
            self._refuse_newer(connection)
            for version in range(_version(connection) + 1, self._latest + 1):
                for script in sorted((self._migrations / str(version)).glob("*.sql")):
                    _execute_script(connection, script.read_text("utf-8"))
            connection.execute(f"PRAGMA user_version = {self._latest}")

    def _refuse_newer(self, connection: sqlite3.Connection) -> None:
        if (found := _version(connection)) > self._latest:
            raise StoreError(
                f"{self.path} was written by a newer Ghostline (format {found}; this one reads "
                f"{self._latest}). Upgrade Ghostline and restart it. The file was left as it is."
            )

    def _explain(self, error: Exception) -> str | None:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                return (
                    f"Cannot write {self.path}: the disk is full or failing. Free some space and ask again."
                )
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                return f"{self.path} is damaged, and was left as it is. Move it away to start afresh."
            case sqlite3.SQLITE_BUSY:
                return f"{self.path} is locked by another program. Close that program and ask again."
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                return f"Cannot write {self.path}. Check its permissions, or set XDG_DATA_HOME."
        return None


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    # This switch ignores the busy time-out, and two editors may be starting at once.
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _execute_script(connection: sqlite3.Connection, script: str) -> None:
    # `executescript` would commit, and a migration is all or nothing.
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            connection.execute(statement)
            statement = ""
    connection.execute(statement)  # the last one may lack its semicolon
