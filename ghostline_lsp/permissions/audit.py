"""Every tool call is put on record, without its secrets."""

import time
from dataclasses import dataclass
from typing import Any

from ghostline_lsp.messages import CallStatus, ToolCall
from ghostline_lsp.permissions.secrets.files import REDACTED, SECRET_VARIABLE, scrub
from ghostline_lsp.store.calls import CallRecord, add_call
from ghostline_lsp.store.database import Database

MAX_ARGUMENT_CHARS = 4_000
MAX_OUTCOME_CHARS = 500
LONGEST_SECRET = 400


@dataclass(frozen=True)
class AuditLog:
    """One run's part of the record."""

    database: Database
    session_id: str
    run_id: str

    def record(self, call: ToolCall, decision: str, status: CallStatus, seconds: float, outcome: str) -> None:
        decision, outcome = _excerpt(decision, MAX_OUTCOME_CHARS), _excerpt(outcome, MAX_OUTCOME_CHARS)
        origin, arguments = (self.session_id, self.run_id, time.time()), _scrubbed(call.arguments)
        add_call(self.database, CallRecord(*origin, call.name, arguments, decision, status, seconds, outcome))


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
