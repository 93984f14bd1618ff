"""The task of carrying the user's latest edits through the project."""

from pathlib import Path

from ghostline_lsp.context.ask import Ask
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.predict.context import Context
from ghostline_lsp.predict.prompts import FINISH
from ghostline_lsp.workspace.recent import KEEP_SECONDS

EDITS_CHARS = 16_000


def finishing(context: Context, active: Path | None) -> Ask:
    if not (edits := context.edits()):
        raise GhostlineError(
            f"Nothing to finish: no edit of yours in the last {KEEP_SECONDS // 60} minutes can be "
            "shown to the model. Begin the change by hand first."
        )
    return Ask(FINISH, active or edits[-1].path, attachments=(context.diff(edits, EDITS_CHARS),))
