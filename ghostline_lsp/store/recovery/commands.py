"""Commands that have started, and whose changes are not in the journal yet."""

import json
import sqlite3
from dataclasses import asdict, dataclass, replace

from ghostline_lsp.store.database import Database

COLUMNS = ("id", "session_id", "run_id", "workspace", "owner", "pack", "last_change")
"""The other fields are stored together, as JSON."""


@dataclass(frozen=True)
class Unfinished:
    """Times are in nanoseconds, to be compared with those of files."""

    id: str
    session_id: str
    run_id: str
    workspace: str
    owner: str
    pack: str
    index: tuple[int, int]
    """Where in the pack its snapshot is."""
    started: int
    deadline: int
    """It changed nothing after this."""
    sandboxed: bool
    reflogs: dict[str, int]
    """How long each repository's log of HEAD was."""
    saved: tuple[str, ...] = ()
    """The files that were saved in the editor meanwhile."""
    last_change: int = 0


async def add(database: Database, command: Unfinished) -> Unfinished:
    def insert(db: sqlite3.Connection) -> Unfinished:
        last = db.execute("SELECT coalesce(max(id), 0) FROM changes").fetchone()[0]
        added = replace(command, last_change=last)
        values = [*(getattr(added, name) for name in COLUMNS), _details(added)]
        db.execute(f"INSERT INTO unfinished_commands VALUES ({', '.join('?' * len(values))})", values)
        return added

    return await database.transact(insert)


async def update(database: Database, command: Unfinished, owner: str) -> bool:
    """False unless the stored one belongs to `owner`: another process has taken it over."""
    sql = "UPDATE unfinished_commands SET owner = ?, details = ? WHERE id = ? AND owner = ?"
    return bool(await database.execute(sql, command.owner, _details(command), command.id, owner))


async def remove(database: Database, command: Unfinished) -> None:
    await database.execute("DELETE FROM unfinished_commands WHERE id = ?", command.id)


async def listed(database: Database) -> list[Unfinished]:
    """Of every project, oldest first."""
    rows = await database.rows("SELECT * FROM unfinished_commands ORDER BY rowid")
    return [Unfinished(**{name: row[name] for name in COLUMNS}, **json.loads(row["details"])) for row in rows]


def _details(command: Unfinished) -> str:
    return json.dumps({name: value for name, value in asdict(command).items() if name not in COLUMNS})
