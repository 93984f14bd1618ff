"""Our own diagnostics. Each message replaces all of a file's, so the kinds are sent together."""

from collections import defaultdict

from lsprotocol import types

from ghostline_lsp.server.connection import Connection

MARK_SOURCE = "Ghostline"


class Marks:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._marks: dict[str, dict[str, list[types.Diagnostic]]] = defaultdict(dict)

    def set(self, uri: str, kind: str, marks: list[types.Diagnostic]) -> None:
        self._marks[uri][kind] = marks
        if not (every := [mark for each in self._marks[uri].values() for mark in each]):
            del self._marks[uri]
        self._connection.notify(
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, types.PublishDiagnosticsParams(uri, every)
        )
