"""A minimal editor: buffers, `applyEdit`, and Ghostline's own messages, over LSP to the real server."""

import contextlib
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.workspace import TextDocument

from ghostline_lsp import __version__
from ghostline_lsp.server.plugin.protocol import StatusParams
from ghostline_lsp.server.uris import to_path, to_uri

SERVER = [sys.executable, "-P", "-m", "ghostline_lsp"]
"""With `-P`, no file of the project can stand in for one of our modules."""


class MinimalEditor:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._buffers: dict[Path, TextDocument] = {}
        self._client = LanguageClient("ghostline-try", __version__)
        self._client.feature(types.WORKSPACE_APPLY_EDIT)(lambda params: self._apply(params.edit))
        for unshown in (
            StatusParams.method,
            types.WINDOW_SHOW_MESSAGE,
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS,
        ):
            self._client.feature(unshown)(lambda _: None)  # or pygls warns of each one

    def on(self, method: str, handle: Callable[[Any], Awaitable[None]]) -> None:
        async def handler(params: Any) -> None:
            await handle(params)

        self._client.feature(method)(handler)

    @contextlib.asynccontextmanager
    async def connected(self, settings: dict[str, Any]) -> AsyncIterator[None]:
        edits = types.WorkspaceClientCapabilities(True, types.WorkspaceEditClientCapabilities(True))
        handled = {"ghostline": {"events": True, "questions": True}}
        await self._client.start_io(*SERVER, cwd=self._root)
        try:
            await self._client.initialize_async(
                types.InitializeParams(
                    types.ClientCapabilities(edits, experimental=handled),
                    os.getpid(),
                    root_uri=to_uri(self._root),
                    initialization_options=settings,
                )
            )
            self._client.initialized(types.InitializedParams())
            yield
        finally:
            self._client.exit(None)
            await self._client.stop()  # type: ignore[no-untyped-call]

    async def command(self, name: str, **argument: Any) -> Any:
        params = types.ExecuteCommandParams(f"ghostline.{name}", [argument])
        return await self._client.workspace_execute_command_async(params)

    def open(self, path: Path) -> TextDocument:
        if path not in self._buffers:
            text = path.read_text("utf-8") if path.exists() else ""
            self._buffers[path] = TextDocument(to_uri(path), text, version=1)
            item = types.TextDocumentItem(to_uri(path), "python", 1, text)
            self._client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return self._buffers[path]

    def type(self, path: Path, text: str, at: int | None = None) -> None:
        """At an offset, or else at the end of the file."""
        before = self.open(path).source[:at]
        self._set_text(self.open(path), before + text + self.open(path).source[len(before) :])

    def save(self, path: Path) -> None:
        buffer = self.open(path)
        path.write_text(buffer.source, "utf-8")
        saved = types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(buffer.uri))
        self._client.text_document_did_save(saved)

    def save_all(self) -> None:
        for path in self._buffers:
            self.save(path)

    def _apply(self, edit: types.WorkspaceEdit) -> types.ApplyWorkspaceEditResult:
        for change in edit.document_changes or ():
            assert isinstance(change, types.TextDocumentEdit)  # we announce no other kind
            if (path := to_path(change.text_document.uri)) is None:
                return types.ApplyWorkspaceEditResult(False)
            buffer = self.open(path)
            if change.text_document.version not in (None, buffer.version):
                return types.ApplyWorkspaceEditResult(False)
            self.apply(path, [each for each in change.edits if isinstance(each, types.TextEdit)])
        return types.ApplyWorkspaceEditResult(True)

    def apply(self, path: Path, edits: list[types.TextEdit]) -> None:
        buffer = self.open(path)
        text = buffer.source
        for edit in reversed(edits):
            start, end = map(buffer.offset_at_position, (edit.range.start, edit.range.end))
            text = text[:start] + edit.new_text + text[end:]
        self._set_text(buffer, text)

    def _set_text(self, buffer: TextDocument, text: str) -> None:
        buffer.apply_change(types.TextDocumentContentChangeWholeDocument(text))
        buffer.version = (buffer.version or 0) + 1
        self._client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(buffer.version, buffer.uri),
                [types.TextDocumentContentChangeWholeDocument(buffer.source)],
            )
        )
