"""What an undo or a redo did, and what it could not do."""

from collections.abc import Sequence
from dataclasses import dataclass, field

MAX_NAMES = 40
MAX_PROBLEMS = 20


@dataclass
class UndoReport:
    run_id: str | None = None
    redo: bool = False
    restored: list[str] = field(default_factory=list)
    """Every file and folder that it changed."""
    removed: list[str] = field(default_factory=list)
    """The files among them that it deleted. The journal has their contents."""
    missing: list[str] = field(default_factory=list)
    """Files that it would have deleted, and did not find."""
    problems: list[str] = field(default_factory=list)
    """What could not be taken back, and why."""

    @property
    def text(self) -> str:
        """Long lists are cut short."""
        verb, opposite = ("redo", "undo") if self.redo else ("undo", "redo")
        if self.restored:
            lines = [f"{'Redid' if self.redo else 'Undid'} the run's changes to {listed(self.restored)}."]
        elif self.problems or self.missing:
            lines = ["No file was changed."]
        elif self.run_id:
            lines = [f"Nothing to {verb}: the run's changes are already {'there' if self.redo else 'gone'}."]
        else:
            lines = [f"Nothing to {verb}."]
        if self.removed:
            lines.append(f"Removed, and kept for /{opposite}: {listed(self.removed)}.")
        if self.missing:
            lines.append(f"Not found, so not removed (deleted or renamed since): {listed(self.missing)}.")
        problems = self.problems
        if (more := len(problems) - MAX_PROBLEMS) > 0:  # the last may say how to go on
            problems = [*problems[: MAX_PROBLEMS - 1], f"There are {more:,} more problems.", problems[-1]]
        return "\n".join([*lines, *problems])


def listed(names: Sequence[str]) -> str:
    more = len(names) - MAX_NAMES
    return ", ".join(names[:MAX_NAMES]) + (f" and {more:,} more" if more > 0 else "")
