"""Sessions as a whole: making, finding, copying and removing them."""

import asyncio
import json
import os
import re
import secrets
import sqlite3
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.items import Item
from ghostline_lsp.messages import Usage, well_formed
from ghostline_lsp.store import entries, items
from ghostline_lsp.store.database import Database
from ghostline_lsp.store.entries import Node
from ghostline_lsp.store.usage import session_usage
from ghostline_lsp.wording import one_line

TITLE_CHARS = 72
SEARCHED_SESSIONS = 50


class NoSuchSession(GhostlineError):
    def __init__(self, session_id: str) -> None:
        super().__init__(f"There is no session {session_id!r}. List the sessions, or start a new one.")


@dataclass(frozen=True)
class Listing:
    session_id: str
    title: str
    created: float
    updated: float
    match: str = ""
    """The passage that a search found."""


@dataclass(frozen=True)
class StoredSession:
    id: str
    title: str
    head: int | None
    nodes: dict[int, Node]
    waiting: tuple[str, ...]
    """Prompts that no model has been sent yet."""

    @property
    def branch(self) -> list[Node]:
        return entries.branch(self.nodes, self.head)

    @property
    def tips(self) -> list[Node]:
        parents = {node.parent_id for node in self.nodes.values()}
        return [node for node in self.nodes.values() if node.id not in parents]

    def up_to(self, message_id: str) -> list[Node]:
        if not re.fullmatch("[0-9]{1,19}", message_id) or int(message_id) not in self.nodes:
            raise GhostlineError(f"Session {self.id} has no message {message_id!r}. Show it to see its ids.")
        return entries.branch(self.nodes, int(message_id))


class Sessions:
    """The sessions of one workspace. Any session can be reached by its id."""

    def __init__(self, database: Database, workspace: Path) -> None:
        self._database = database
        self._workspace = well_formed(str(workspace))

    async def create(
        self, title: str, *, parent_id: str | None = None, parent_call: str | None = None
    ) -> str:
        """With a parent, it is a sub-agent's: unlisted, and deleted with that parent."""
        return await self._database.transact(lambda db: self._insert(db, title, parent_id, parent_call))

    async def create_from(
        self, title: str, nodes: Iterable[Node], head: int | None, shown: Iterable[Item] = ()
    ) -> str:
        """A new session that holds copies of `nodes`, which list parents first, and of the items `shown`."""

        def copy(db: sqlite3.Connection) -> str:
            session_id = self._insert(db, title, None, None)
            new_ids: dict[int | None, int | None] = {None: None}
            for node in nodes:
                parent = new_ids[node.parent_id]
                new_ids[node.id] = entries.insert(
                    db, session_id, parent, node.run_id, node.entry, node.created
                )
            db.execute("UPDATE sessions SET head = ? WHERE id = ?", (new_ids[head], session_id))
            items.put(db, session_id, shown)
            return session_id

        return await self._database.transact(copy)

    async def load(self, session_id: str) -> StoredSession:
        def read(db: sqlite3.Connection) -> StoredSession:
            row = session_row(db, session_id)
            waiting = db.execute("SELECT text FROM waiting WHERE session_id = ? ORDER BY id", (session_id,))
            texts = tuple(text for (text,) in waiting)
            return StoredSession(session_id, row["title"], row["head"], entries.tree(db, session_id), texts)

        return await self._database.read(read)

    async def usage(self, session_id: str) -> Usage:
        return await session_usage(self._database, session_id)

    async def items(self, session_id: str) -> list[Item]:
        """Those of every branch."""
        return await self._database.read(lambda db: items.load(db, session_id))

    async def children(self, session_id: str) -> list[tuple[str, str]]:
        """The call that started each of its sub-agents, and that sub-agent's session."""
        rows = await self._database.rows(
            "SELECT parent_call, id FROM sessions WHERE parent_id = ? ORDER BY created", session_id
        )
        return [(call, child) for call, child in rows]

    async def recent(self) -> list[Listing]:
        rows = await self._database.rows(
            "SELECT id, title, created, updated FROM sessions"
            " WHERE workspace = ? AND parent_id IS NULL ORDER BY updated DESC",
            self._workspace,
        )
        return [Listing(*row) for row in rows]

    async def search(self, query: str) -> list[Listing]:
        """The sessions whose title, or one of whose messages, has every word of the query."""
        words = well_formed(query).replace("\0", " ").lower().split()
        if not words:
            return await self.recent()
        passages = await self._database.read(lambda db: self._passages(db, words))
        return [
            replace(found, match=passages.get(found.session_id, ""))
            for found in await self.recent()
            if found.session_id in passages or all(word in found.title.lower() for word in words)
        ]

    async def rename(self, session_id: str, title: str) -> None:
        if not await self._database.execute(
            "UPDATE sessions SET title = ? WHERE id = ?", title_of(title), session_id
        ):
            raise NoSuchSession(session_id)

    async def picks(self, session_id: str) -> dict[str, Any]:
        rows = await self._database.rows(
            "SELECT body FROM picks WHERE session_id = ?", well_formed(session_id)
        )
        return dict(json.loads(rows[0][0])) if rows else {}

    def keep_picks(self, session_id: str, picks: dict[str, Any]) -> None:
        self._database.record(
            "INSERT OR REPLACE INTO picks SELECT id, ? FROM sessions WHERE id = ?",
            *(json.dumps(picks), well_formed(session_id)),
        )

    async def stranded(self) -> dict[str, "Sessions"]:
        """The sessions of folders that were renamed, moved or deleted, by the old path. The latest first."""
        rows = await self._database.rows(
            "SELECT workspace FROM sessions WHERE workspace != ? GROUP BY 1 ORDER BY max(updated) DESC",
            self._workspace,
        )
        gone = await asyncio.to_thread(
            lambda: [folder for (folder,) in rows if not os.access(folder, os.F_OK)]
        )
        return {folder: Sessions(self._database, Path(folder)) for folder in gone}

    async def adopt(self, session_id: str) -> None:
        """List the session in this workspace from now on, if its own folder is gone."""
        folder = await self._database.read(lambda db: session_row(db, session_id)["workspace"])
        if folder != self._workspace and not await asyncio.to_thread(os.access, folder, os.F_OK):
            sql = "UPDATE sessions SET workspace = ? WHERE ? IN (id, parent_id)"
            await self._database.execute(sql, self._workspace, session_id)

    async def delete(self, session_id: str) -> None:
        if not await self._database.execute("DELETE FROM sessions WHERE id = ?", session_id):
            raise NoSuchSession(session_id)

    def _passages(self, db: sqlite3.Connection, words: list[str]) -> dict[str, str]:
        """From the newest matching message of each session, for the newest few sessions."""
        hits = db.execute(
            "SELECT session_id, entries.id FROM entry_words"
            " CROSS JOIN entries INDEXED BY entry_sessions ON entries.id = entry_words.rowid"
            " WHERE entry_words MATCH ?"
            " AND +session_id IN (SELECT id FROM sessions WHERE workspace = ? AND +parent_id IS NULL)"
            " ORDER BY entry_words.rowid DESC",
            (" ".join('"' + word.replace('"', '""') + '"' for word in words), self._workspace),
        )
        around = (
            "SELECT substr(text, max(1, instr(lower(text), ?) - 30), 100) FROM entry_words WHERE rowid = ?"
        )
        passages: dict[str, str] = {}
        for session_id, entry_id in hits:
            if session_id not in passages:
                passages[session_id] = " ".join(
                    db.execute(around, (words[0], entry_id)).fetchone()[0].split()
                )
                if len(passages) == SEARCHED_SESSIONS:
                    break
        hits.close()
        return passages

    def _insert(
        self, db: sqlite3.Connection, title: str, parent_id: str | None, parent_call: str | None
    ) -> str:
        session_id, now = new_id(), time.time()
        db.execute(
            "INSERT INTO sessions (id, workspace, title, created, updated, parent_id, parent_call)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            (session_id, self._workspace, title_of(title), now, now, parent_id, parent_call),
        )
        return session_id


def new_id() -> str:
    return secrets.token_hex(6)


def session_row(db: sqlite3.Connection, session_id: str) -> sqlite3.Row:
    row: sqlite3.Row | None = db.execute(
        "SELECT * FROM sessions WHERE id = ?", (well_formed(session_id),)
    ).fetchone()
    if row is None:
        raise NoSuchSession(session_id)
    return row


def title_of(text: str) -> str:
    return well_formed(one_line(text, TITLE_CHARS))
