"""Diagnostics and files as the model reads them."""

from collections.abc import Iterable
from pathlib import Path

from ghostline_lsp.permissions.secrets.redaction import redact
from ghostline_lsp.wording import one_line
from ghostline_lsp.workspace.editor import Diagnostic
from ghostline_lsp.workspace.workspace import Workspace

MESSAGE_CHARS = 400
MAX_FILES_NAMED = 15
SEVERITIES = ("error", "warning", "info", "hint")


def list_diagnostics(workspace: Workspace, found: Iterable[Diagnostic], limit: int) -> str:
    """One to a line, the errors first."""
    ordered = sorted(found, key=lambda item: (SEVERITIES.index(item.severity), item.path, item.line))
    lines = [
        f"{workspace.label(item.path)}:{item.line + 1}: {item.severity}: "
        + one_line(redact(item.message), MESSAGE_CHARS)
        + (f" ({item.source})" if item.source else "")
        for item in ordered[:limit]
    ]
    if len(ordered) > limit:
        lines.append(f"[{len(ordered) - limit} more]")
    return "\n".join(lines)


def list_files(workspace: Workspace, paths: Iterable[Path]) -> str:
    labels = list(map(workspace.label, dict.fromkeys(paths)))
    more = f" and {len(labels) - MAX_FILES_NAMED} more" if labels[MAX_FILES_NAMED:] else ""
    return ", ".join(labels[:MAX_FILES_NAMED]) + more
