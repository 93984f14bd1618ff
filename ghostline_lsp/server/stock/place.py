"""Where the user was last seen, for a command that comes with no file or cursor."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types

from ghostline_lsp.server.stock.screen import Screen
from ghostline_lsp.server.sync.editor import LspEditor


@dataclass(frozen=True)
class _Sighting:
    path: Path
    text: str
    """The buffer's, at that moment."""
    span: types.Range | None = None
    before: str | None = None
    """The buffer's text before the user typed."""


class LatestPlace:
    """LSP does not report the cursor. Opening, typing and requests for code actions give it away."""

    def __init__(self, editor: LspEditor, screen: Screen, is_running: Callable[[], bool]) -> None:
        self._editor, self._screen, self._is_running = editor, screen, is_running
        self._texts = {path: editor.text(path) or "" for path in editor.open_paths()}
        self._latest: _Sighting | None = None
        editor.observers.append(self._buffer_changed)

    def saw(self, path: Path | None, span: types.Range) -> None:
        if path and not self._screen.is_ours(path) and (text := self._editor.text(path)) is not None:
            self._latest = _Sighting(path, text, span)

    def get(self) -> tuple[Path | None, types.Range | None]:
        latest = self._latest
        if latest is None or (text := self._editor.text(latest.path)) is None:
            files = (path for path in self._editor.open_paths() if not self._screen.is_ours(path))
            return next(files, None), None
        if latest.before is not None:
            pairs = zip(latest.before.split("\n"), latest.text.split("\n"), strict=False)
            line = next((at for at, (old, new) in enumerate(pairs) if old != new), latest.text.count("\n"))
            return latest.path, types.Range(types.Position(line, 0), types.Position(line, 0))
        if latest.span and text != latest.text:  # The agent has edited it, so the selection would be wrong.
            return latest.path, types.Range(latest.span.start, latest.span.start)
        return latest.path, latest.span

    def _buffer_changed(self, path: Path) -> None:
        before = self._texts.pop(path, None)
        if (text := self._editor.text(path)) is None or self._screen.is_ours(path):
            return
        self._texts[path] = text
        # During a run, what is opened or changed may be the agent's doing.
        if text != before and not self._is_running():
            self._latest = _Sighting(path, text, before=before)
