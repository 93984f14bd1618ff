"""What the model and the user are told of a change that was made."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.changes.doubts import describe_doubt
from ghostline_lsp.changes.problems import added_syntax_error
from ghostline_lsp.changes.writer import Landed
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.text.patch import Patch, clipped
from ghostline_lsp.workspace.workspace import Workspace

MAX_DIFF_CHARS = 100_000


@dataclass(frozen=True)
class EditReport:
    text: str
    """For the model."""
    landed: bool = False
    added: int = 0
    removed: int = 0
    diff: str = ""
    line: int = 0
    """The first that changed, from 0."""
    warning: str = ""
    """For the user."""
    path: Path | None = None
    """The first file that changed."""


async def report_edit(workspace: Workspace, path: Path, landed: Landed, note: str) -> EditReport:
    name = workspace.label(path)
    patch = await maybe_in_thread(len(landed.after), Patch, name, landed.before, landed.after)
    text = f"{'Created' if landed.before is None else 'Edited'} {name} (+{patch.added} −{patch.removed})."
    doubt, warning = await maybe_in_thread(len(landed.after), describe_doubt, name, landed)
    text = doubt or text
    text += note + await added_syntax_error(path, landed.before, landed.after)
    line = patch.splices[0].start if patch.splices else 0
    diff = clipped(patch.unified(), MAX_DIFF_CHARS)
    return EditReport(text, True, patch.added, patch.removed, diff, line, warning, path)


def joined(reports: Sequence[EditReport]) -> EditReport:
    if len(reports) == 1:
        return reports[0]
    first = next((each for each in reports if each.path), EditReport(""))
    return EditReport(
        "\n".join(each.text for each in reports),
        any(each.landed for each in reports),
        sum(each.added for each in reports),
        sum(each.removed for each in reports),
        clipped("".join(each.diff for each in reports), MAX_DIFF_CHARS),
        first.line,
        " ".join(each.warning for each in reports if each.warning),
        first.path,
    )
