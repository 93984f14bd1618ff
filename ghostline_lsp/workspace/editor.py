"""The seam between the workspace and whatever holds the text: an editor's buffers, or the disk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from ghostline_lsp.workspace.buffer import Buffer
from ghostline_lsp.workspace.navigator import Navigator


@dataclass(frozen=True, slots=True)
class Diagnostic:
    path: Path
    line: int
    """From 0."""
    message: str
    severity: Literal["error", "warning", "info", "hint"] = "error"
    source: str = ""

    @property
    def is_problem(self) -> bool:
        """Hints and remarks are not worth a model's attention."""
        return self.severity in ("error", "warning")


@dataclass(frozen=True)
class Diagnosis:
    """The checkers' latest report on one file."""

    found: tuple[Diagnostic, ...]
    text: str | None
    """What the file's buffer held when the report came."""
    cleared: tuple[Diagnostic, ...] = ()
    """What an empty report replaced, unless it confirmed a check. Checkers also clear while they work."""


CheckState = Literal["checked", "late", "unchecked"]
"""The checkers have reported on the current text, they have yet to, or the file has none."""


@dataclass(frozen=True)
class Applied:
    confirmed: bool = True
    garbled: bool = False
    """It seems to have hit the wrong lines, because of typing that the editor had not yet sent."""
    found: str | None = None
    """What the buffer held afterwards, if that is not what was meant and typing is not known to be why."""
    misapplied: bool = False
    """Typing is known not to be why: the fault is ours, and could not be put right."""


@dataclass(frozen=True)
class Stale:
    """Certainly not applied, because the text had moved on."""


@dataclass(frozen=True)
class Refused:
    reason: str


@dataclass(frozen=True)
class Displaced:
    """Applied to a newer text than it was made for, turning `before` into `after`."""

    before: str
    after: str


Outcome = Applied | Stale | Refused | Displaced


class Editor(Protocol):
    @property
    def can_save(self) -> bool: ...

    @property
    def navigator(self) -> Navigator | None:
        """None unless a plugin relays questions to the other language servers."""

    def open_paths(self) -> list[Path]:
        """The files that have a buffer, the most recently touched first."""

    def buffer(self, path: Path) -> Buffer | None:
        """None when the disk is the truth."""

    def diagnostics(self, path: Path | None = None) -> list[Diagnostic]:
        """What the user's other language servers last reported, for one file or for all."""

    def diagnoses(self) -> Mapping[Path, Diagnosis]:
        """The same for each file that they have reported on, clean ones included."""

    def saved_since(self, moment: float) -> set[Path]:
        """The files saved from a buffer since this `time.monotonic()`."""

    async def flush(self) -> None:
        """Catch up with typing that has not been reported, where the editor allows."""

    async def load(self, path: Path) -> None:
        """Have the editor report the text that it would apply an edit to."""

    async def apply(self, path: Path, before: str | None, after: str) -> Outcome:
        """Change a file whose text is `before`, or create it if that is None."""

    def can_move(self, path: Path) -> bool:
        """Whether renaming or deleting this leaves no buffer behind."""

    async def rename(self, old: Path, new: Path) -> None:
        """Raises `GhostlineError` unless it happened."""

    async def delete(self, path: Path) -> None:
        """Raises `GhostlineError` unless it happened."""

    async def save(self, paths: Sequence[Path]) -> None:
        """Save those that the user has not typed in since they were last reported."""

    async def recheck(self, paths: Sequence[Path], seconds: float) -> dict[Path, CheckState]:
        """Wait at most so long for `diagnostics` to reflect the current text of these files."""
