"""A session's tree of entries, row by row."""

import functools
import json
import sqlite3
import time
from dataclasses import dataclass, fields
from typing import Annotated, Any

from pydantic import Field, FiniteFloat, TypeAdapter

from ghostline_lsp.messages import AssistantMessage, Entry, UserMessage, well_formed
from ghostline_lsp.store.database import StoreError

TaggedEntry = Annotated[Entry, Field(discriminator="role")]


@dataclass(frozen=True, slots=True)
class Node:
    id: int
    parent_id: int | None
    run_id: str | None
    created: FiniteFloat
    entry: TaggedEntry


def insert(
    connection: sqlite3.Connection,
    session_id: str,
    parent_id: int | None,
    run_id: str | None,
    entry: Entry,
    created: float | None = None,
) -> int:
    entry_id = connection.execute(
        "INSERT INTO entries (session_id, parent_id, run_id, role, created, body) VALUES (?, ?, ?, ?, ?, ?)",
        (session_id, parent_id, run_id, entry.role, created or time.time(), encode(entry)),
    ).lastrowid  # `RETURNING` would make the full-text index write out a segment for each message
    assert entry_id
    if isinstance(entry, UserMessage | AssistantMessage) and entry.text:
        words = well_formed(entry.text)
        connection.execute("INSERT INTO entry_words (rowid, text) VALUES (?, ?)", (entry_id, words))
    return entry_id


def tree(connection: sqlite3.Connection, session_id: str) -> dict[int, Node]:
    """Every node by id, parents first."""
    rows = connection.execute(
        "SELECT id, parent_id, run_id, created, CAST(body AS BLOB) FROM entries"
        " WHERE session_id = ? ORDER BY id",
        (session_id,),
    )
    decode = _adapter().validate_python
    try:
        return {
            id: Node(id, parent, run, created, decode(json.loads(body)))
            for id, parent, run, created, body in rows
        }
    except ValueError as error:
        raise StoreError(
            f"Session {session_id} is damaged, and was left as it is. Go on in another session."
        ) from error


def branch(nodes: dict[int, Node], head: int | None) -> list[Node]:
    """The path from the root to `head`."""
    path = []
    while head is not None:
        path.append(nodes[head])
        head = nodes[head].parent_id
    return path[::-1]


def encode(value: object) -> str:
    return json.dumps(value, default=_fields, separators=(",", ":"))


def _fields(value: Any) -> dict[str, Any]:
    return {part.name: getattr(value, part.name) for part in fields(value)}


@functools.cache
def _adapter() -> TypeAdapter[Entry]:
    return TypeAdapter(TaggedEntry)
