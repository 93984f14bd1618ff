"""The seam between the workspace and whatever holds the text: an editor's buffers, or the disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol


@dataclass(frozen=True, slots=True)
class Diagnostic:
    path: Path
    line: int
    """From 0."""
    message: str
    severity: Literal["error", "warning", "info", "hint"] = "error"
    source: str = ""


class Editor(Protocol):
    def open_paths(self) -> list[Path]:
        """The files that have a buffer, the most recently touched first."""

    def diagnostics(self, path: Path | None = None) -> list[Diagnostic]:
        """What the user's other language servers last reported, for one file or for all."""
