"""The seam to the editor's other language servers, which know what a name refers to."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from ghostline_lsp.errors import GhostlineError


@dataclass(frozen=True)
class Place:
    path: Path
    line: int
    column: int
    """In characters. Both count from 0."""
    text: str
    """The whole line, to notice if typing has moved it."""


@dataclass(frozen=True, order=True)
class Location:
    path: Path
    line: int
    """From 0."""
    text: str | None = field(default=None, compare=False)
    """The line as the server had it, if the file is open."""


@dataclass(frozen=True)
class Renaming:
    """What a rename would do. Nothing has been changed."""

    texts: dict[Path, tuple[str, str]]
    """Each file before and after."""
    moves: dict[Path, Path]


class NoServer(GhostlineError):
    """None runs for the file, or none that answers this kind of question."""


class NotReady(GhostlineError):
    """Asking again may help."""


class Navigator(Protocol):
    """Each question raises `NoServer`, `NotReady`, or `GhostlineError` with the server's complaint."""

    async def locate(self, what: Literal["definition", "references"], place: Place) -> list[Location]:
        """References include the definition."""

    async def describe(self, place: Place) -> str:
        """What a hover would show, as Markdown."""

    async def rename(self, place: Place, new_name: str, may_read: Callable[[Path], bool]) -> Renaming:
        """Refuses a rename that reaches a file which may not be read."""
