"""The editor's buffers, as its notifications describe them."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lsprotocol import types

from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.uris import to_path, to_uri
from ghostline_lsp.workspace.buffer import Buffer

POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Report:
    text: str
    version: int
    opened: bool


class Mirror:
    def __init__(self, connection: Connection) -> None:
        self.saves: dict[Path, float] = {}
        self.observers: list[Callable[[Path], None]] = []
        """Called when a buffer has been opened, changed, saved or closed."""
        self.requested: set[Path] = set()
        """The files that the editor is about to open for the agent, and not for the user."""
        self._buffers: dict[Path, Buffer] = {}
        self._uris: dict[Path, str] = {}
        self._listeners: dict[Path, list[Report]] = {}
        self._one_newline_short: set[Path] = set()
        self._news = asyncio.Event()
        connection.on(types.TEXT_DOCUMENT_DID_OPEN, self._opened)
        connection.on(types.TEXT_DOCUMENT_DID_CHANGE, self._changed)
        connection.on(types.TEXT_DOCUMENT_DID_SAVE, self._saved)
        connection.on(types.TEXT_DOCUMENT_DID_CLOSE, self._closed)

    def paths(self) -> list[Path]:
        return [path for path in reversed(list(self._buffers)) if self.get(path)]

    def get(self, path: Path) -> Buffer | None:
        buffer = self._buffers.get(path)
        if buffer and buffer.version is None and (buffer.overtaken or not buffer.unsaved):
            del self._buffers[path]  # Nobody reports on it, so the disk has the last word.
            return None
        return buffer

    def is_open(self, path: Path) -> bool:
        return path in self._buffers and self._buffers[path].version is not None

    def uri(self, path: Path) -> str:
        return self._uris.get(path) or to_uri(path)

    def assume(self, path: Path, text: str) -> Buffer:
        """The file's buffer. If the editor reports none, one that it is taken to hold."""
        if path not in self._buffers:
            self._buffers[path] = Buffer(path, text, None)
        return self._buffers[path]

    def forget(self, path: Path) -> None:
        if self.is_open(path):
            self._buffers[path].removed()
        else:
            self._buffers.pop(path, None)

    def restore_final_newline(self, path: Path) -> None:
        """The buffer's reports leave off its final newline, which hides a last line that is blank."""
        if buffer := self.get(path):
            self._one_newline_short.add(path)
            buffer.report(_plus_newline(buffer.reported), buffer.version)

    @contextmanager
    def listening(self, path: Path) -> Iterator[list[Report]]:
        """Collects every text reported for the file. Only one edit of a file is in flight at a time."""
        reports = self._listeners[path] = []
        try:
            yield reports
        finally:
            del self._listeners[path]

    def wake(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    async def until(self, condition: Callable[[], object], seconds: float) -> bool:
        """Checks after each message, and now and then for the disk's sake."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + seconds
        while not condition():
            if (left := deadline - loop.time()) <= 0:
                return False
            with suppress(TimeoutError):
                async with asyncio.timeout(min(left, POLL_SECONDS)):
                    await self._news.wait()
        return True

    def _opened(self, params: types.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        self._report(document.uri, Report(document.text, document.version, opened=True))

    def _changed(self, params: types.DidChangeTextDocumentParams) -> None:
        if params.content_changes:
            document, text = params.text_document, params.content_changes[-1].text
            self._report(document.uri, Report(text, document.version, opened=False))

    def _report(self, uri: str, report: Report) -> None:
        if (path := to_path(uri)) is None:
            return
        if report.opened:
            self._one_newline_short.discard(path)
        elif path in self._one_newline_short:
            report = replace(report, text=_plus_newline(report.text))
        by_user = self._is_the_users_doing(path, report)
        if buffer := self.get(path):
            if report.opened and self.is_open(path) and uri != self._uris[path] and buffer.unsaved:
                return  # A second buffer, through a link, must not hide the unsaved one.
            del self._buffers[path]
            buffer.report(report.text, report.version)
        self._buffers[path] = buffer or Buffer(path, report.text, report.version)
        self._buffers[path].looked_at |= by_user
        self.requested.discard(path)
        self._uris[path] = uri
        self._listeners.get(path, []).append(report)
        self._tell_observers(path)
        self.wake()

    def _is_the_users_doing(self, path: Path, report: Report) -> bool:
        if path in self.requested or path in self._listeners:
            return False
        buffer = self.get(path)
        return report.opened or not (buffer and report.text in (buffer.held, buffer.disk))

    def _tell_observers(self, path: Path) -> None:
        for observe in self.observers:
            observe(path)

    def _saved(self, params: types.DidSaveTextDocumentParams) -> None:
        if (path := to_path(params.text_document.uri)) and (buffer := self._buffers.get(path)):
            buffer.saved()
            self.saves[path] = time.monotonic()
            self._tell_observers(path)

    def _closed(self, params: types.DidCloseTextDocumentParams) -> None:
        uri = params.text_document.uri
        if (path := to_path(uri)) and self.is_open(path) and self._uris[path] == uri:
            # VS Code closes at once what it opens for us, and would garble such a file again.
            if self._buffers[path].lossy:
                self._buffers[path].version = None
            else:
                del self._buffers[path]
            self._tell_observers(path)


def _plus_newline(text: str) -> str:
    return text + ("\r\n" if "\r\n" in text else "\n")
