"""Every tool call is put on record, without its secrets."""

import time
from typing import Any

from ghostline_lsp.messages import CallStatus
from ghostline_lsp.safety.secrets import REDACTED, SECRET_VARIABLE, scrub
from ghostline_lsp.store.calls import CallRecord, add_call
from ghostline_lsp.store.database import Database

MAX_ARGUMENT_CHARS = 4_000
MAX_OUTCOME_CHARS = 500
LONGEST_SECRET = 400


def record_call(
    database: Database,
    *,
    session_id: str,
    run_id: str,
    tool: str,
    arguments: dict[str, Any],
    decision: str,
    status: CallStatus,
    seconds: float,
    outcome: str,
) -> None:
    decision, outcome = _excerpt(decision, MAX_OUTCOME_CHARS), _excerpt(outcome, MAX_OUTCOME_CHARS)
    call = CallRecord(
        session_id, run_id, time.time(), tool, _scrubbed(arguments), decision, status, seconds, outcome
    )
    add_call(database, call)


def _scrubbed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: REDACTED if SECRET_VARIABLE.search(key) else _scrubbed(value[key]) for key in value}
    if isinstance(value, list):
        return [_scrubbed(item) for item in value]
    return _excerpt(value, MAX_ARGUMENT_CHARS) if isinstance(value, str) else value


def _excerpt(text: str, limit: int) -> str:
    # Scrubbed before the cut, which could leave half a key that no longer looks like one.
    clean = scrub(text[: limit + LONGEST_SECRET]).encode(errors="replace").decode()
    return clean if len(text) <= limit else f"{clean[:limit]}… ({len(text):,} characters)"
