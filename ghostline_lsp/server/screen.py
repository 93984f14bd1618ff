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
from typing import TYPE_CHECKING

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import finish
from ghostline_lsp.locations import make_private, state_folder
from ghostline_lsp.server.uris import to_uri

if TYPE_CHECKING:
    from ghostline_lsp.server.app import Server

MARK_SOURCE = "Ghostline"
SHOW_SECONDS = 3
DRAW_SECONDS = 0.1
STALE_SECONDS = 7 * 24 * 3600


class Screen:
    def __init__(self, server: "Server") -> None:
        self._server = server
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

        await finish(asyncio.to_thread(write))  # or a cancel could let it follow the clean-up
        return path

    async def show(self, path: Path, *, focus: bool = False, cursor: types.Position | None = None) -> None:
        place = types.Range(cursor, cursor) if cursor else None
        # Eglot reads `false` as true, and Neovim reads a missing value so.
        take_focus = None if not focus and self._server.client.name == "Eglot" else focus
        params = types.ShowDocumentParams(to_uri(path), take_focus=take_focus, selection=place)
        # Some editors that do not advertise this have it, and some never answer.
        with contextlib.suppress(JsonRpcException, TimeoutError):
            await asyncio.wait_for(self._server.window_show_document_async(params), SHOW_SECONDS)

    async def drawn(self) -> None:
        """Neovim draws only once it is idle, and not at all during a prompt. An answer shows it is awake."""
        if self._server.client.name == "Neovim":
            await asyncio.sleep(DRAW_SECONDS)
            with contextlib.suppress(JsonRpcException, TimeoutError):
                await asyncio.wait_for(self._server.workspace_workspace_folders_async(None), SHOW_SECONDS)
            await asyncio.sleep(DRAW_SECONDS)

    async def withdraw(self, path: Path) -> None:
        """Neovim splits the screen again for every document. It closes the window of one that it deletes."""
        if self._server.client.name == "Neovim" and self._server.editor.buffer(path):
            with contextlib.suppress(GhostlineError):
                await self._server.editor.delete(path)

    @contextlib.contextmanager
    def marked(self, text: str) -> Iterator[None]:
        """Say this, and keep it as a diagnostic of the latest file: the next key wipes a message."""
        self._server.tell(text)
        uris = [self._server.editor.uri(path) for path in self._server.editor.open_paths()[:1]]

        def publish(*marks: types.Diagnostic) -> None:
            for uri in uris:
                self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, marks))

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
