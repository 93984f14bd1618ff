"""Pending hunks as diagnostics, which is how an editor with no plugin can show them."""

from lsprotocol import types

from ghostline_lsp.changes.pending.files import PendingHunk
from ghostline_lsp.server.stock.marks import MARK_SOURCE
from ghostline_lsp.text.patch import clipped
from ghostline_lsp.wording import counted

MAX_REMOVED_CHARS = 1_000
LINE_END = 2**31 - 1
"""LSP reads a column past the end of a line as its end."""


def hints(hunks: list[PendingHunk]) -> list[types.Diagnostic]:
    return [
        types.Diagnostic(_span(hunk), _message(hunk), types.DiagnosticSeverity.Hint, source=MARK_SOURCE)
        for hunk in hunks
        if hunk.kind == "text"
    ]


def _span(hunk: PendingHunk) -> types.Range:
    first = hunk.start if hunk.count else max(hunk.start - 1, 0)
    return types.Range(types.Position(first, 0), types.Position(first + max(hunk.count - 1, 0), LINE_END))


def _message(hunk: PendingHunk) -> str:
    removed = clipped(hunk.removed, MAX_REMOVED_CHARS).rstrip("\n")
    shown = f" {removed.strip()}" if "\n" not in removed else f"\n{removed}"
    if not (hunk.removed or hunk.count):
        return "Pending: created this empty file"
    if not hunk.removed:
        return f"Pending: added {counted(hunk.count - len(hunk.typed), 'line')}"
    if not hunk.count:
        return f"Pending: removed {'below' if hunk.start else 'above'} this line:{shown}"
    return f"Pending, was:{shown}"
