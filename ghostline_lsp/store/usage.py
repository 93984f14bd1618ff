"""A row for every model call."""

import time

from ghostline_lsp.messages import Purpose, Usage, well_formed
from ghostline_lsp.store.database import Database

COMPLETION_SESSION = "completion:"
"""Suggestions belong to no session. They are on record under this and the workspace's folder."""


def record_model_call(
    database: Database,
    *,
    session_id: str,
    run_id: str,
    model: str,
    role: Purpose,
    usage: Usage,
    seconds: float,
    failed: bool,
) -> None:
    database.record(
        "INSERT INTO model_calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(session_id, run_id, time.time(), well_formed(model), role),
        *(usage.input_tokens, usage.output_tokens, usage.cached_tokens, usage.cache_write_tokens),
        *(usage.cost, seconds, failed),
    )


async def session_usage(database: Database, session_id: str) -> Usage:
    [(*tokens, cost)] = await database.rows(
        "SELECT total(input_tokens), total(output_tokens), total(cached_tokens), total(cache_write_tokens),"
        " sum(cost) FROM model_calls WHERE session_id = ?",
        session_id,
    )
    sent, received, cached, written = map(int, tokens)
    return Usage(sent, received, cached, written, cost)
