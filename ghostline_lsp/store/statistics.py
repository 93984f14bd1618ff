"""Totals over the record of model calls and tool calls."""

from dataclasses import dataclass

from ghostline_lsp.store.database import Database
from ghostline_lsp.store.usage import COMPLETION_SESSION

_AMONG = f"""created >= ?1 AND (?2 IS NULL AND ?3 IS NULL OR session_id = '{COMPLETION_SESSION}' || ?2
    OR session_id IN (SELECT id FROM sessions WHERE workspace = ?2 OR ?3 IN (id, parent_id)))"""


@dataclass(frozen=True)
class ModelTotals:
    model: str
    calls: int
    failed: int
    seconds: float
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost: float | None


@dataclass(frozen=True)
class ToolTotals:
    tool: str
    calls: int
    failed: int
    seconds: float
    """With the time that the user took to approve."""
    rejected: int


async def totals(
    database: Database, *, since: float, workspace: str | None, session_id: str | None
) -> tuple[list[ModelTotals], list[ToolTotals]]:
    """Of a workspace, or of a session and its sub-agents, or with neither, of everything."""
    among = (since, workspace, session_id)
    models = await database.rows(
        "SELECT model || iif(role = 'completion', ' (completion)', ''),"
        " count(*), sum(failed), sum(seconds), sum(input_tokens), sum(cached_tokens),"
        f" sum(output_tokens), sum(cost) FROM model_calls WHERE {_AMONG} GROUP BY 1 ORDER BY 2 DESC, 1",
        *among,
    )
    tools = await database.rows(
        "SELECT tool, count(*), sum(status = 'error'), sum(seconds), sum(status = 'rejected')"
        f" FROM calls WHERE {_AMONG} GROUP BY 1 ORDER BY 2 DESC, 1",
        *among,
    )
    return [ModelTotals(*row) for row in models], [ToolTotals(*row) for row in tools]
