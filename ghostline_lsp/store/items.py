"""A session's transcript items, row by row."""

import functools
import json
import os
import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ghostline_lsp.items import Item
from ghostline_lsp.store.entries import encode

KINDS = {each.kind: each for each in Item.__subclasses__() if each.kind != "question"}


@dataclass
class RunChanges:
    """What the undo journal holds of a run."""

    paths: dict[Path, None] = field(default_factory=dict)
    states: set[str] = field(default_factory=set)


def put(db: sqlite3.Connection, session_id: str, items: Iterable[Item]) -> None:
    """An item that is there already keeps its place. A session that was deleted meanwhile takes nothing."""
    db.executemany(
        "INSERT INTO items (session_id, id, body) SELECT id, ?, ? FROM sessions WHERE id = ?"
        " ON CONFLICT DO UPDATE SET body = excluded.body",
        [(item.id, encode(to_record(item)), session_id) for item in items],
    )


def delete(db: sqlite3.Connection, session_id: str, item_id: str) -> None:
    db.execute("DELETE FROM items WHERE session_id = ? AND id = ?", (session_id, item_id))


def load(db: sqlite3.Connection, session_id: str) -> list[Item]:
    rows = db.execute("SELECT body FROM items WHERE session_id = ? ORDER BY rowid", (session_id,))
    return from_records(json.loads(body) for (body,) in rows)


def run_changes(db: sqlite3.Connection, run_ids: Collection[str]) -> dict[str, RunChanges]:
    """Of those runs that can be undone or redone."""
    found: dict[str, RunChanges] = {}
    for run_id, state, kind, path in db.execute(
        "SELECT run_id, state, kind, coalesce(target, path) FROM changes"
        " WHERE run_id IN (SELECT value FROM json_each(?)) AND state != 'spent' AND kind != 'note'"
        " ORDER BY id",
        (json.dumps(list(run_ids)),),
    ):
        changes = found.setdefault(run_id, RunChanges())
        if kind != "folder":
            changes.paths[Path(os.fsdecode(path))] = None
        changes.states.add(state)
    return found


def to_record(item: Item) -> dict[str, Any]:
    return {"kind": item.kind, **vars(item), "actions": ()}


def from_records(records: Iterable[Any]) -> list[Item]:
    """Raises `ValueError`. Actions are never read: an imported file must not choose what a button runs."""
    return [
        _adapter(record["kind"]).validate_python(record | {"actions": ()})
        for record in records
        if isinstance(record, dict) and str(record.get("kind")) in KINDS
    ]


@functools.cache
def _adapter(kind: str) -> TypeAdapter[Item]:
    return TypeAdapter(KINDS[kind])
