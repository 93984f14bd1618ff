"""The record of tool calls."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ghostline_lsp.messages import CallStatus, well_formed
from ghostline_lsp.store.database import Database


@dataclass(frozen=True)
class CallRecord:
    session_id: str
    run_id: str
    created: float
    tool: str
    arguments: dict[str, Any]
    decision: str
    status: CallStatus
    seconds: float
    outcome: str


COLUMNS = "session_id, run_id, created, tool, arguments, decision, status, seconds, outcome"


def add_call(database: Database, call: CallRecord) -> None:
    row = vars(call) | {"tool": well_formed(call.tool), "arguments": json.dumps(call.arguments)}
    database.record(f"INSERT INTO calls ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *row.values())


async def latest_calls(
    database: Database, workspace: Path, session_id: str | None, limit: int
) -> list[CallRecord]:
    """Oldest first: those of one session and its sub-agents, or else of the whole workspace."""
    sessions, key = (
        ("?1 IN (id, parent_id)", session_id) if session_id else ("workspace = ?1", str(workspace))
    )
    rows = await database.rows(
        f"SELECT {COLUMNS} FROM calls WHERE session_id IN (SELECT id FROM sessions WHERE {sessions}) "
        "ORDER BY id DESC LIMIT ?2",
        key,
        limit,
    )
    return [CallRecord(**dict(row) | {"arguments": json.loads(row["arguments"])}) for row in reversed(rows)]
