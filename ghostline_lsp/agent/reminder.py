"""Reminds an agent, once, that it is about to leave broken or unchecked code behind."""

import asyncio

from ghostline_lsp.agent.agent import Agent
from ghostline_lsp.agent.state import AgentScope
from ghostline_lsp.changes.history import net_changes
from ghostline_lsp.changes.problems import added_syntax_error
from ghostline_lsp.context.excerpts import may_show
from ghostline_lsp.messages import Attachment, ToolMessage, UserMessage
from ghostline_lsp.permissions.secrets.redaction import redact
from ghostline_lsp.process.project_checks import find_check, runs_a_check
from ghostline_lsp.tools.navigation.listing import list_diagnostics

NOT_CODE = frozenset({".md", ".rst", ".txt", ".adoc", ".log", ".png", ".jpg", ".jpeg", ".gif", ".svg"})
MAX_LISTED = 10
MAX_PARSED_FILES = 200


async def remind_to_finish(lead: Agent, _reply: str) -> Attachment | None:
    scope = lead.scope
    if scope.mode != "agent" or scope.run.reminded or not scope.edits.changed:
        return None
    parts = []
    if errors := await _added_errors(scope):
        parts.append(f"Your changes added errors that are still there. Fix them.\n{errors}")
    if not _was_refused_a_command(lead) and (check := await _missing_check(scope)):
        parts.append(f"No check has run since your last edit. Run `{check}`, or the part that covers it.")
    if not parts:
        return None
    scope.run.reminded = True
    return Attachment(
        "reminder", "\n".join(["Before you finish:", *parts, "If you cannot, tell the user why."])
    )


async def _added_errors(scope: AgentScope) -> str:
    """What the editor's checkers report or, for a file of which they say nothing, what a parser finds."""
    remaining = await scope.edits.checks.remaining(scope.seen)
    errors = [each for each in remaining if each.severity == "error" and may_show(scope, each.path)]
    lines = [list_diagnostics(scope.workspace, errors, MAX_LISTED)] if errors else []
    for change in (await net_changes(scope.workspace, scope.edits.journal))[:MAX_PARSED_FILES]:
        path = change.path
        if change.after is None or not may_show(scope, path) or any(each.path == path for each in errors):
            continue
        if found := await added_syntax_error(path, change.before, change.after):
            lines.append(f"{scope.workspace.label(path)}: {redact(found.strip())}")
    return "\n".join(lines[:MAX_LISTED])


async def _missing_check(scope: AgentScope) -> str | None:
    edits = [moment for path, moment in scope.edits.changed_at.items() if path.suffix.lower() not in NOT_CODE]
    if not edits:
        return None
    own, last_edit = scope.settings.check_command, max(edits)
    since = [line for line, moment in scope.shell.ran if moment >= last_edit]

    def find() -> str | None:
        return (
            None
            if any(runs_a_check(line, own) for line in since)
            else own or find_check(scope.workspace.root)
        )

    return await asyncio.to_thread(find)


def _was_refused_a_command(lead: Agent) -> bool:
    """Since the user's last words. They would only be asked again."""
    for message in reversed(lead.history.messages):
        if isinstance(message, UserMessage) and message.text:
            break
        if isinstance(message, ToolMessage) and (message.name, message.status) == ("run_command", "rejected"):
            return True
    return False
