"""The opt-in cache of replies."""

import json
import sqlite3
from dataclasses import asdict

from ghostline_lsp.messages import AssistantMessage, Replay, ToolCall
from ghostline_lsp.store.database import Database

MAX_REPLIES = 1000


async def cached_reply(database: Database, digest: str) -> AssistantMessage | None:
    """It has no usage, since it costs nothing."""
    rows = await database.rows("SELECT body FROM cached_replies WHERE request = ?", digest)
    if not rows:
        return None
    body = json.loads(rows[0]["body"])
    calls = tuple(ToolCall(**call) for call in body["calls"])
    replay = Replay(**body["replay"]) if body["replay"] else None
    return AssistantMessage(body["text"], calls, body["thinking"], body["stop"], body["model"], replay=replay)


async def cache_reply(database: Database, digest: str, reply: AssistantMessage) -> None:
    def write(connection: sqlite3.Connection) -> None:
        body = json.dumps(asdict(reply))
        row = connection.execute("REPLACE INTO cached_replies VALUES (?, ?)", (digest, body)).lastrowid
        connection.execute("DELETE FROM cached_replies WHERE rowid <= ? - ?", (row, MAX_REPLIES))

    await database.transact(write)
