"""Where the user is: the active file, the selection, the open files and the diagnostics."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ghostline_lsp.context.base import Query, Source
from ghostline_lsp.context.excerpts import file_excerpt, lines_of, may_show
from ghostline_lsp.context.tokens import attachment_tokens, fit, shorten
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import Attachment, Message, UserMessage
from ghostline_lsp.tools.navigation.listing import list_diagnostics
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.workspace.editor import Diagnostic

MAX_OPEN_FILES = 12
MAX_DIAGNOSTICS = 30
MAX_NEW_DIAGNOSTICS = 15
CURSOR_LINES = 12
CURSOR_TOKENS = 600


class EditorState(Source):
    def __init__(self, said: Sequence[Message] = ()) -> None:
        self._said = said

    async def gather(self, query: Query) -> Sequence[Attachment]:
        scope, path = query.scope, query.ask.path
        if path is None or not scope.gate.may_read(path):
            return _overview(query, None)
        parts = [*_overview(query, path), *_selection(query, path)]
        if query.ask.diagnostics:  # The user has picked these.
            parts.append(describe_diagnostics(scope, query.ask.diagnostics))
        else:
            parts += self._changed_diagnostics(scope, path)
        with suppress(GhostlineError):  # an empty new file, or one that is not text
            parts += await _surroundings(query, path, query.tokens - attachment_tokens(parts))
        return parts

    async def mention(self, query: Query, name: str) -> Sequence[Attachment]:
        if name != "diagnostics":
            return ()
        scope = query.scope
        found = [item for item in scope.workspace.editor.diagnostics() if _is_shown(scope, item)]
        return [describe_diagnostics(scope, found or query.ask.diagnostics, limit=MAX_DIAGNOSTICS * 5)]

    def _changed_diagnostics(self, scope: Scope, path: Path) -> list[Attachment]:
        """Nothing, if the conversation has the same ones, even at other line numbers."""
        name = scope.workspace.label(path)
        found = [item for item in scope.workspace.editor.diagnostics(path) if item.is_problem]
        now = describe_diagnostics(scope, found) if found else Attachment("diagnostics", f"{name}: none left")
        earlier = (
            entries
            for message in reversed(self._said)
            if isinstance(message, UserMessage)
            for part in reversed(message.attachments)
            if part.source in ("diagnostics", "new_diagnostics") and (entries := _entries(part, name))
        )
        return [] if _entries(now, name) == next(earlier, ["none left"]) else [now]


async def new_diagnostics(scope: Scope) -> list[Attachment]:
    """What the agent's edits have caused since its last step."""
    if not (found := [item for item in await scope.edits.checks.news(scope.seen) if _is_shown(scope, item)]):
        return []
    listed = list_diagnostics(scope.workspace, found, MAX_NEW_DIAGNOSTICS)
    return [Attachment("new_diagnostics", f"The editor reports these since your edits:\n{listed}")]


def describe_diagnostics(
    scope: Scope, found: Iterable[Diagnostic], limit: int = MAX_DIAGNOSTICS
) -> Attachment:
    listed = list_diagnostics(scope.workspace, found, limit)
    return Attachment("diagnostics", listed or "The editor has reported none.")


def _is_shown(scope: Scope, item: Diagnostic) -> bool:
    return item.is_problem and may_show(scope, item.path)


def _entries(part: Attachment, name: str) -> list[str]:
    """What a list of diagnostics says of one file, without the line numbers."""
    return sorted(re.findall(rf"^{re.escape(name)}(?::\d+)?: (.*)", part.text, re.MULTILINE))


def _overview(query: Query, active: Path | None) -> list[Attachment]:
    scope, selection = query.scope, query.ask.selection
    lines = []
    if active:
        cursor = f", cursor on line {selection.first_line + 1}" if selection and not selection.text else ""
        lines.append(f"Active file: {scope.workspace.label(active)}{cursor}")
    buffers = list(filter(None, map(scope.workspace.editor.buffer, scope.workspace.editor.open_paths())))
    for buffer in buffers:
        buffer.looked_at |= buffer.path == active
    recent = [buffer.path for buffer in buffers if buffer.looked_at][: MAX_OPEN_FILES * 2]
    if others := [path for path in recent if path != active and may_show(scope, path)][:MAX_OPEN_FILES]:
        lines.append(f"Open files: {', '.join(map(scope.workspace.label, others))}")
    return [Attachment("editor", "\n".join(lines))] if lines else []


def _selection(query: Query, path: Path) -> list[Attachment]:
    if not (selection := query.ask.selection) or not selection.text:
        return []
    origin = f"{query.scope.workspace.label(path)}:{selection.first_line + 1}-{selection.last_line + 1}"
    return fit([Attachment("selection", selection.text, origin)], query.tokens * 2 // 3)


async def _surroundings(query: Query, path: Path, tokens: int) -> list[Attachment]:
    scope, selection = query.scope, query.ask.selection
    line = selection.first_line if selection else 0
    if scope.mode == "edit":
        return [await file_excerpt(scope, path, tokens, around=line)]
    if selection is None or selection.text or not scope.workspace.contains(path):
        return []
    first = max(1, line + 1 - CURSOR_LINES)
    text = lines_of((await scope.workspace.read(path)).text, first, line + 1 + CURSOR_LINES)
    origin = f"{scope.workspace.label(path)}, from line {first}"
    return [Attachment("near_cursor", shorten(text, CURSOR_TOKENS), origin)]
