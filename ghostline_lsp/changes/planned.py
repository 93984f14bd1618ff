"""Changes that have not been made yet, and the files as they would read afterwards."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ghostline_lsp.errors import NoSuchPath
from ghostline_lsp.user import Reviewing
from ghostline_lsp.workspace.workspace import Document, Workspace


@dataclass(frozen=True)
class Edit:
    """The change from `base` to `text`, whatever has been typed since. A `base` of None creates the file."""

    path: Path
    base: str | None
    text: str
    review: Reviewing


@dataclass(frozen=True)
class Rename:
    path: Path
    target: Path
    review: Reviewing


@dataclass(frozen=True)
class Delete:
    path: Path
    review: Reviewing


@dataclass(frozen=True)
class NewFolder:
    path: Path
    review: Reviewing


Planned = Edit | Rename | Delete | NewFolder


class Draft:
    """Reads the workspace as if some planned changes had been made."""

    def __init__(self, workspace: Workspace, changes: Iterable[Planned] = ()) -> None:
        self._workspace = workspace
        self._changes = list(changes)

    def add(self, changes: Iterable[Planned]) -> None:
        self._changes += changes

    async def find(self, path: Path) -> Document | None:
        origin = path
        for change in reversed(self._changes):
            match change:
                case Edit() if change.path == origin:
                    return Document(path, change.text)
                case Rename() if origin.is_relative_to(change.target):
                    origin = change.path / origin.relative_to(change.target)
                case Rename() | Delete() if origin.is_relative_to(change.path):
                    return None
        document = await self._workspace.find(origin)
        return document and replace(document, path=path)

    async def read(self, path: Path) -> Document:
        if not self._changes:
            return await self._workspace.read(path)
        if document := await self.find(path):
            return document
        raise NoSuchPath(path, self._workspace.label(path))
