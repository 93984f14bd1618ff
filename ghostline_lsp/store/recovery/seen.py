"""The text that a session's model last knew each file to have."""

import os
import sqlite3
import zlib
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.store.database import Database


@dataclass(frozen=True)
class SeenFiles:
    """Nothing waits for its writes."""

    database: Database
    session_id: str

    def put(self, path: Path, text: str, keep: int) -> None:
        """Only the latest `keep` files stay."""

        def write(db: sqlite3.Connection) -> None:
            db.execute(
                "INSERT OR REPLACE INTO seen_files (session_id, path, text)"
                " SELECT id, ?, ? FROM sessions WHERE id = ?",  # another window may have deleted it
                (os.fsencode(path), zlib.compress(text.encode(errors="surrogatepass"), 1), self.session_id),
            )
            db.execute(
                "DELETE FROM seen_files WHERE id IN"
                " (SELECT id FROM seen_files WHERE session_id = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
                (self.session_id, keep),
            )

        self.database.defer(write)

    def remove(self, path: Path) -> None:
        sql = "DELETE FROM seen_files WHERE session_id = ? AND path = ?"
        self.database.record(sql, self.session_id, os.fsencode(path))

    def clear(self) -> None:
        self.database.record("DELETE FROM seen_files WHERE session_id = ?", self.session_id)

    async def load(self) -> dict[Path, str]:
        """Oldest first."""

        def read(db: sqlite3.Connection) -> dict[Path, str]:
            sql = "SELECT path, text FROM seen_files WHERE session_id = ? ORDER BY id"
            return {
                Path(os.fsdecode(path)): zlib.decompress(text).decode(errors="surrogatepass")
                for path, text in db.execute(sql, (self.session_id,))
            }

        return await self.database.read(read)
