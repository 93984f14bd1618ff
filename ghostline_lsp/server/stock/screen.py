"""Showing documents in an editor that has no plugin."""

import asyncio
import contextlib
import itertools
import os
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import uncancellable
from ghostline_lsp.locations import make_private, state_folder
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.stock.marks import MARK_SOURCE, Marks
from ghostline_lsp.server.sync.editor import LspEditor
from ghostline_lsp.server.uris import to_uri

SHOW_SECONDS = 3
DRAW_SECONDS = 0.1
STALE_SECONDS = 7 * 24 * 3600


class Screen:
    def __init__(self, connection: Connection, editor: LspEditor) -> None:
        self._connection, self._editor = connection, editor
        self.marks = Marks(connection)
        self._quirks = connection.client.quirks
        self.folder = (state_folder() / "views" / str(os.getpid())).resolve()
        self._numbers = itertools.count(1)

    def is_ours(self, path: Path) -> bool:
        return path.is_relative_to(self.folder.parents[1])

    async def write(self, name: str, text: str) -> Path:
        """A file of its own each time: editors show stale text for a path that they have seen."""
        stem, suffix = os.path.splitext(re.sub(r"[^\w.-]+", "-", name)[-80:])  # noqa: PTH122
        path = self.folder / f"{stem}.{next(self._numbers)}{suffix}"

        def write() -> None:
            make_private(self.folder)
            path.write_bytes(text.encode("utf-8", "replace"))

        await uncancellable(asyncio.to_thread(write))  # or a cancel could let it follow the clean-up
        return path

    async def show(self, path: Path, *, focus: bool = False, cursor: types.Position | None = None) -> None:
        place = types.Range(cursor, cursor) if cursor else None
        # It is sent wherever it can be, since Neovim reads a missing value as true.
        take_focus = None if not focus and self._quirks.reads_false_as_true else focus
        params = types.ShowDocumentParams(to_uri(path), take_focus=take_focus, selection=place)
        # Some editors that do not advertise this have it, and some never answer.
        with contextlib.suppress(JsonRpcException, TimeoutError):
            await self._connection.request(types.WINDOW_SHOW_DOCUMENT, params, SHOW_SECONDS)

    async def drawn(self) -> None:
        """Wait until a shown document is on the screen. An answer to any request shows the editor is idle."""
        if self._quirks.draws_only_when_idle:
            await asyncio.sleep(DRAW_SECONDS)
            with contextlib.suppress(JsonRpcException, TimeoutError):
                await self._connection.request(types.WORKSPACE_WORKSPACE_FOLDERS, None, SHOW_SECONDS)
            await asyncio.sleep(DRAW_SECONDS)

    async def withdraw(self, path: Path) -> None:
        """Close the window of a document that is no longer needed, where windows would pile up."""
        if self._quirks.splits_for_every_document and self._editor.buffer(path):
            with contextlib.suppress(GhostlineError):
                await self._editor.delete(path)

    @contextlib.contextmanager
    def marked(self, text: str) -> Iterator[None]:
        """Say this, and keep it as a diagnostic of the latest file: the next key wipes a message."""
        self._connection.tell(text)
        uris = [self._editor.uri(path) for path in self._editor.open_paths()[:1]]

        def publish(*marks: types.Diagnostic) -> None:
            for uri in uris:
                self.marks.set(uri, "waiting", list(marks))

        top = types.Range(types.Position(0, 0), types.Position(0, 1))
        publish(types.Diagnostic(top, text, types.DiagnosticSeverity.Warning, source=MARK_SOURCE))
        try:
            yield
        finally:
            publish()

    async def aclose(self) -> None:
        await asyncio.to_thread(self._remove)

    def _remove(self) -> None:
        with contextlib.suppress(OSError):
            for folder in self.folder.parent.iterdir():
                if folder == self.folder or folder.stat().st_mtime < time.time() - STALE_SECONDS:
                    shutil.rmtree(folder, ignore_errors=True)
