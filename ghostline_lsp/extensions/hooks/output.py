"""What a hook's exit code and output mean."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from ghostline_lsp.extensions.hooks.config import Hook
from ghostline_lsp.permissions.secrets.redaction import redact

BLOCKING_EXIT = 2
MAX_TEXT_CHARS = 10_000

Decision = Literal["allow", "ask", "block"]
DECISIONS: dict[str, Decision] = {
    "allow": "allow",
    "approve": "allow",
    "ask": "ask",
    "deny": "block",
    "block": "block",
}


@dataclass(frozen=True)
class Reply:
    hook: Hook
    decision: Decision | None = None
    reason: str = ""
    context: str = ""
    """For the model."""
    message: str = ""
    """For the user."""
    updated_input: dict[str, Any] | None = None
    stop: str | None = None
    """Why the whole run must end."""
    changes: tuple[str, ...] = ()
    """Notes on the files that it changed."""


def read_reply(hook: Hook, code: int, stdout: str, stderr: str) -> Reply:
    """Of a hook that exited with 0 or `BLOCKING_EXIT`. Raises `ValueError` for broken JSON."""
    is_json = stdout.lstrip().startswith("{")
    if code == BLOCKING_EXIT:
        return Reply(hook, "block", _text(stderr) or _text(stdout))
    if hook.event in ("SessionStart", "UserPromptSubmit"):
        if not (is_json and _parses(stdout)):
            return Reply(hook, context=_text(stdout))
    elif not is_json:
        return Reply(hook)
    whole = json.loads(stdout)
    specific = whole.get("hookSpecificOutput")
    fields = whole | (specific if isinstance(specific, dict) else {})
    updated = fields.get("updatedInput")
    return Reply(
        hook,
        DECISIONS.get(str(fields.get("permissionDecision") or fields.get("decision"))),
        _text(fields.get("permissionDecisionReason") or fields.get("reason")),
        _text(fields.get("additionalContext")),
        _text(fields.get("systemMessage")),
        updated if isinstance(updated, dict) else None,
        _text(fields.get("stopReason")) if fields.get("continue") is False else None,
    )


def _parses(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _text(value: object) -> str:
    text = redact(str(value or "").strip()).encode(errors="replace").decode()
    if (cut := len(text) - MAX_TEXT_CHARS) <= 0:
        return text
    return f"{text[: MAX_TEXT_CHARS // 2]}\n[{cut:,} characters cut]\n{text[-MAX_TEXT_CHARS // 2 :]}"
