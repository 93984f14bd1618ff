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
    """A fork or an import starts from the replies that it copied, which are older than it is."""
    counts = ("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens")
    copied = ", ".join(f"json_extract(body, '$.usage.{name}')" for name in (*counts, "cost"))
    [(*tokens, cost)] = await database.rows(
        f"SELECT {', '.join(f'total({name})' for name in counts)}, sum(cost) FROM ("
        f" SELECT {', '.join(counts)}, cost FROM model_calls WHERE session_id = ?"
        f" UNION ALL SELECT {copied} FROM entries WHERE session_id = ? AND role = 'assistant'"
        "  AND created < (SELECT created FROM sessions WHERE id = ?))",
        *[session_id] * 3,
    )
    sent, received, cached, written = map(int, tokens)
    return Usage(sent, received, cached, written, cost)
