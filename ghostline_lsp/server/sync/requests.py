"""What the server asks of the editor about its buffers, and how long it waits."""

from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from lsprotocol import types

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import to_json
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.sync.mirror import Mirror
from ghostline_lsp.server.sync.protocol import SaveParams, SyncParams

ANSWER_SECONDS = 60.0
"""An editor may put a question of its own to the user before it answers."""
PLUGIN_SECONDS = 10.0
REPORT_SECONDS = 1.0
"""Twice the longest that an editor holds back a didChange."""
SILENCE_SECONDS = 0.3
"""For an editor that is not expected to report."""

DocumentChange = types.TextDocumentEdit | types.CreateFile | types.RenameFile | types.DeleteFile


class Requests:
    def __init__(self, connection: Connection, mirror: Mirror) -> None:
        self._connection, self._mirror = connection, mirror

    def supports(self, operation: types.ResourceOperationKind) -> bool:
        workspace = self._connection.client.capabilities.workspace
        edit = workspace.workspace_edit if workspace else None
        return bool(edit and operation in (edit.resource_operations or ()))

    async def flush(self) -> None:
        if self._connection.client.handles("sync"):
            await self.ask_plugin(SyncParams(()))

    def text_edit(self, path: Path, version: int | None, edits: list[Any]) -> types.TextDocumentEdit:
        document = types.OptionalVersionedTextDocumentIdentifier(self._mirror.uri(path), version)
        return types.TextDocumentEdit(document, edits)

    def send(self, changes: Sequence[DocumentChange]) -> Future[Any]:
        label = None if self._connection.client.quirks.prints_edit_labels else "Ghostline"
        params = types.ApplyWorkspaceEditParams(types.WorkspaceEdit(document_changes=changes), label)
        return self._request(types.WORKSPACE_APPLY_EDIT, params)

    async def insist(self, action: str, change: DocumentChange) -> None:
        answer = self.send([change])
        answered = await self._mirror.until(answer.done, ANSWER_SECONDS)
        if (refusal := refusal_in(answer) if answered else "it gave no answer.") is not None:
            raise GhostlineError(f"Not applied. The editor did not {action}: {refusal}")

    async def ask_plugin(self, params: SyncParams | SaveParams) -> Any:
        """None if it fails: the version on each edit and the checks after it still hold."""
        answer = self._request(params.method, to_json(params))
        answered = await self._mirror.until(answer.done, PLUGIN_SECONDS)
        return answer.result() if answered and not answer.exception() else None

    def _request(self, method: str, params: Any) -> Future[Any]:
        answer = self._connection.send_request(method, params)
        answer.add_done_callback(lambda _: self._mirror.wake())
        return answer


def refusal_in(answer: Future[Any]) -> str | None:
    if error := answer.exception():
        return f"the editor reported an error: {error}"
    if getattr(result := answer.result(), "applied", False):
        return None
    reason = getattr(result, "failure_reason", None)
    return f"the editor refused it ({reason})." if reason else "the editor or the user refused it."
