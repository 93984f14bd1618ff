"""Showing documents in an editor that has no plugin."""

import asyncio
import contextlib
import itertools
import os
import re
import shutil
import time
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from ghostline_lsp.locations import make_private, state_folder
from ghostline_lsp.server.uris import to_uri

SHOW_SECONDS = 3
STALE_SECONDS = 7 * 24 * 3600


class Screen:
    def __init__(self, server: LanguageServer) -> None:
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

        await asyncio.to_thread(write)
        return path

    async def show(self, path: Path, *, focus: bool = False) -> None:
        # Some editors that do not advertise this have it, and some never answer.
        params = types.ShowDocumentParams(to_uri(path), take_focus=focus)
        with contextlib.suppress(JsonRpcException, TimeoutError):
            await asyncio.wait_for(self._server.window_show_document_async(params), SHOW_SECONDS)

    async def aclose(self) -> None:
        await asyncio.to_thread(self._remove)

    def _remove(self) -> None:
        with contextlib.suppress(OSError):
            for folder in self.folder.parent.iterdir():
                if folder == self.folder or folder.stat().st_mtime < time.time() - STALE_SECONDS:
                    shutil.rmtree(folder, ignore_errors=True)
