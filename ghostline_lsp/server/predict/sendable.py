"""Which files a suggestion may be made from. Each key asks about several, so the answers are kept."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from ghostline_lsp.runtime import Project
from ghostline_lsp.server.sync.editor import LspEditor


class Sendable:
    def __init__(self, editor: LspEditor, project: Project, is_ours: Callable[[Path], bool]) -> None:
        self._editor, self._project, self._is_ours = editor, project, is_ours
        self._answers: dict[tuple[Path, str], bool] = {}
        self._answered_for: object = None

    def allows(self, path: Path) -> bool:
        project, workspace, uri = self._project, self._project.workspace, self._editor.uri(path)
        if (now := (project.settings.rules, workspace.roots, workspace.lone_files)) != self._answered_for:
            self._answers, self._answered_for = {}, now
        if (path, uri) not in self._answers:
            # The name that it was opened by counts too: `.env` may be a link.
            names = (path, path.parent / unquote(uri.rpartition("/")[2]))
            is_open = workspace.contains(path) and all(map(project.may_read, names))
            self._answers[path, uri] = is_open and not self._is_ours(path)
        return self._answers[path, uri]
