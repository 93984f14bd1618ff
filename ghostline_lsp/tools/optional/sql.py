"""Reading a SQLite file."""

import asyncio
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

from pydantic import Field

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.paging import Page, page_chars
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.wording import one_line

SCHEMA = "SELECT sql FROM sqlite_master WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite!_%' ESCAPE '!'"
READING_PRAGMAS = frozenset(
    {
        "table_info",
        "table_xinfo",
        "table_list",
        "index_list",
        "index_info",
        "foreign_key_list",
        "data_version",
    }
)
MAX_VALUE_BYTES = 10_000_000
MAX_CELL_CHARS = 2_000
STEPS_BETWEEN_CHECKS = 1_000
WRITE_AHEAD_MARK = slice(18, 19)


class SqlQuery(Tool):
    """Run one read-only statement on a SQLite file. With no query, show its schema."""

    tool_name = "sql_query"
    effect = "read"
    path: str
    query: str = Field("", max_length=100_000)
    offset: int = Field(0, ge=0, lt=2**31)

    def intent(self) -> Intent:
        title = f"Query {self.path}: {one_line(self.query, 120) or 'its schema'}"
        return Intent(title, (self.path,), detail=self.query)

    async def run(self, scope: Scope, permit: Permit) -> Result:
        seconds, chars, cancelled = scope.settings.tool_timeout, await page_chars(scope), threading.Event()
        try:
            return await asyncio.to_thread(self._read, permit.paths[self.path], chars, seconds, cancelled)
        except (sqlite3.Error, sqlite3.Warning, ValueError) as error:
            raise GhostlineError(_explain(error, seconds)) from error
        finally:
            cancelled.set()

    def _read(self, path: Path, chars: int, seconds: float, cancelled: threading.Event) -> Result:
        if not path.is_file():
            raise GhostlineError(f"{self.path} is not a file.")
        deadline = time.monotonic() + seconds
        with closing(_open(path)) as database:
            database.set_progress_handler(
                lambda: cancelled.is_set() or time.monotonic() > deadline, STEPS_BETWEEN_CHECKS
            )
            if not self.query.strip():
                statements = (f"{sql};" for (sql,) in database.execute(SCHEMA))
                return Page.of(statements, self.offset, chars).result(empty="It has no tables.")
            cursor = database.execute(self.query)
            rows = (" | ".join(map(_cell, row)) for row in cursor)
            result = Page.of(rows, self.offset, chars).result(empty="(no rows)")
            heading = " | ".join(column[0] for column in cursor.description or ())
        return Result(f"{heading}\n{result.text}", result.summary)


def _open(path: Path) -> sqlite3.Connection:
    with path.open("rb") as file:
        logs_ahead = file.read(WRITE_AHEAD_MARK.stop)[WRITE_AHEAD_MARK] == b"\2"
    # Merely reading such a file would leave two more beside it. With no log there, no one has it open.
    idle = logs_ahead and not Path(f"{path}-wal").exists()
    database = sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable={idle:d}", uri=True, isolation_level=None)
    database.text_factory = lambda data: data.decode(errors="replace")
    database.execute("PRAGMA query_only = ON")
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
    database.set_authorizer(_authorize)
    return database


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    """The file is read-only. What remains is to keep the statement from other files, and from settings."""
    if action == sqlite3.SQLITE_PRAGMA:
        return sqlite3.SQLITE_OK if (subject or "").lower() in READING_PRAGMAS else sqlite3.SQLITE_DENY
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK


def _cell(value: object) -> str:
    if isinstance(value, bytes):
        return f"<{len(value):,} bytes>"
    text = "NULL" if value is None else str(value)
    cut = "…" if len(text) > MAX_CELL_CHARS else ""
    return text[:MAX_CELL_CHARS].replace("\n", "\\n").replace("|", "\\|") + cut


def _explain(error: Exception, seconds: float) -> str:
    match getattr(error, "sqlite_errorcode", None):
        case sqlite3.SQLITE_INTERRUPT:
            return f"The query took over {seconds:g} s and was ended. Narrow it."
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_AUTH:
            return "Only reading this one file is allowed."
    return f"SQLite says: {str(error).rstrip('.')}."
