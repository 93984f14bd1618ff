"""What the editor's other language servers and linters report, and waiting for them to catch up."""

import asyncio
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ghostline_lsp.events import to_json
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.sync.mirror import Mirror
from ghostline_lsp.server.sync.protocol import CheckParams, DiagnosticsParams
from ghostline_lsp.server.uris import to_path
from ghostline_lsp.workspace.editor import CheckState, Diagnosis, Diagnostic

SEVERITIES: dict[int, Any] = {2: "warning", 3: "info", 4: "hint"}
SETTLE_SECONDS = 0.1
"""A checker often clears its diagnostics just before it sends the new ones."""
SILENT_SHARE = 0.25
"""How much of the wait a checker gets when it left the last check unanswered."""


class Checkers:
    def __init__(self, connection: Connection, mirror: Mirror) -> None:
        self._connection, self._mirror = connection, mirror
        self._ids = itertools.count(1)
        self._confirmed: dict[Path, int] = {}
        self._silent: set[str] = set()
        """Suffixes whose last check was never confirmed. Some servers do not report on a clean file."""
        self.latest: dict[Path, Diagnosis] = {}
        connection.on(DiagnosticsParams.method, self._diagnosed)
        mirror.observers.append(self._forget_if_closed)

    async def recheck(self, paths: Sequence[Path], seconds: float) -> dict[Path, CheckState]:
        if not self._connection.client.handles("diagnostics"):
            return dict.fromkeys(paths, "unchecked")
        states = await asyncio.gather(*(self._recheck(path, seconds) for path in paths))
        self._silent.update(path.suffix for path, state in zip(paths, states, strict=True) if state == "late")
        return dict(zip(paths, states, strict=True))

    async def _recheck(self, path: Path, seconds: float) -> CheckState:
        params = CheckParams(self._mirror.uri(path), next(self._ids))
        answer = self._connection.send_request(params.method, to_json(params))
        answer.add_done_callback(lambda _: self._mirror.wake())

        def says(field: str) -> bool:
            return not answer.exception() and getattr(answer.result(), field, False)

        def is_over() -> bool:
            if not answer.done() or not says("checked"):
                return answer.done()
            return self._confirmed.get(path, 0) >= params.id if says("confirms") else self._is_current(path)

        share = SILENT_SHARE if path.suffix in self._silent else 1
        if not await self._mirror.until(is_over, seconds * share):
            return "late"
        if not says("checked"):
            return "unchecked"
        if not says("confirms"):
            await asyncio.sleep(SETTLE_SECONDS)
        return "checked"

    def _is_current(self, path: Path) -> bool:
        """For a plugin that confirms nothing, any report since the last change has to do."""
        buffer, diagnosis = self._mirror.get(path), self.latest.get(path)
        return bool(buffer and diagnosis and diagnosis.text == buffer.reported)

    def _diagnosed(self, params: Any) -> None:
        if not (path := to_path(params.uri)):
            return
        found = tuple(
            Diagnostic(
                path,
                each.range.start.line,
                str(each.message),
                SEVERITIES.get(getattr(each, "severity", 1), "error"),
                getattr(each, "source", None) or "",
            )
            for each in params.diagnostics or ()
        )
        buffer = self._mirror.get(path)
        check, last = getattr(params, "check", None), self.latest.get(path)
        cleared = (last.found or last.cleared) if last and not found and not check else ()
        self.latest[path] = Diagnosis(found, buffer.reported if buffer else None, cleared)
        if check:
            self._confirmed[path] = max(check, self._confirmed.get(path, 0))
            self._silent.discard(path.suffix)
        self._mirror.wake()

    def _forget_if_closed(self, path: Path) -> None:
        if not self._mirror.is_open(path):
            self.latest.pop(path, None)
