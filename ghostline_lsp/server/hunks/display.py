"""Keeps the editor's picture of the pending hunks current."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Envelope, Notice, to_json
from ghostline_lsp.runtime import Project
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.hunks.hints import hints
from ghostline_lsp.server.hunks.protocol import BEHIND, HunksParams, PendingHunk
from ghostline_lsp.server.stock.marks import Marks
from ghostline_lsp.server.sync.editor import LspEditor
from ghostline_lsp.text.lines import same_text

POLL_SECONDS = 1.0
"""For commits and closed files, while anything is pending. It also lets an editor restore its buffers."""


class HunkDisplay:
    def __init__(
        self,
        connection: Connection,
        editor: LspEditor,
        project: Project,
        marks: Marks,
        changed: Callable[[], None],
    ) -> None:
        self._connection, self._editor, self._project = connection, editor, project
        self._marks, self._changed = marks, changed
        self._pending = project.inline.pending
        self._drawn: set[Path] = set()
        self._offered: set[Path] = set()
        self._typed_in: set[Path] = set()
        self._following: asyncio.Task[None] | None = None
        self._polling: asyncio.Task[None] | None = None
        project.inline.display = "plugin" if connection.client.handles("hunks") else "hints"
        self._pending.listeners.append(self._draw)
        editor.observers.append(self._follow_soon)

    async def load(self) -> None:
        """Show what was pending when the last server ended."""
        try:
            await self._pending.load()
        except GhostlineError as error:
            self._project.publish(
                Envelope(Notice(f"Earlier pending hunks are not shown. {error}", "warning"))
            )

    def _follow_soon(self, path: Path) -> None:
        if path in self._pending.files:
            self._typed_in.add(path)
            if self._following is None or self._following.done():
                self._following = self._connection.spawn(self._follow())

    async def _follow(self) -> None:
        while self._typed_in:
            await self._pending.refresh([self._typed_in.pop()])

    async def _poll(self) -> None:
        while self._pending.files:
            await asyncio.sleep(POLL_SECONDS)
            await self._pending.poll()
            self._offer_lost()

    def _offer_lost(self) -> None:
        lost = self._pending.lost
        if fresh := [path for path in lost if path not in self._offered]:
            names = ", ".join(map(self._project.workspace.label, fresh))
            text = (
                f"The agent's changes to {names} were closed unsaved. "
                "/recover brings them back, and /recover discard forgets them."
            )
            self._project.publish(Envelope(Notice(text, "warning")))
        self._offered = set(lost)

    def _draw(self, path: Path) -> None:
        if self._pending.files and (self._polling is None or self._polling.done()):
            self._polling = self._connection.spawn(self._poll())
        hunks, uri, buffer = self._pending.hunks(path), self._editor.uri(path), self._editor.buffer(path)
        if not hunks and path not in self._drawn:
            return
        (self._drawn.add if hunks else self._drawn.discard)(path)
        if self._project.inline.display == "plugin":
            # The line numbers are for the file's new text, which the buffer may have yet to load.
            is_behind = hunks and buffer and not same_text(buffer.held, buffer.text or buffer.held)
            version = BEHIND if is_behind else self._pending.version(path)
            params = HunksParams(uri, version, tuple(PendingHunk.of(hunk, uri) for hunk in hunks))
            self._connection.notify(params.method, to_json(params))
        else:
            self._marks.set(uri, "hunks", hints(hunks))
        self._changed()
