"""The `afterRun` setting: a shell line that runs when a run ends."""

import re
import shlex
from dataclasses import replace

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice, RunStatus
from ghostline_lsp.tools.commands import run_shell
from ghostline_lsp.tools.scope import Scope

SHOWN_OUTPUT_CHARS = 2_000


async def after_run(scope: Scope, status: RunStatus) -> None:
    """Run the user's `afterRun` line, and show what it prints. Its failure is a warning."""
    settings = scope.settings
    if not settings.after_run:
        return
    if not settings.after_run_sandbox and settings.sandbox != "required":
        settings = settings.model_copy(update={"sandbox": "off", "command_wrapper": ()})
    changed = shlex.quote("\n".join(map(scope.workspace.label, scope.edits.changed)))
    line = f"export GHOSTLINE_STATUS={status} GHOSTLINE_CHANGED={changed}\n{settings.after_run}"
    quiet = replace(scope, settings=settings, emit=lambda _: None)
    read_only = scope.mode in ("ask", "plan")
    try:
        result = await run_shell(quiet, line, read_only=read_only)
    except GhostlineError as error:
        scope.emit(Notice(f"afterRun could not run. {error}", "warning"))
        return
    # The notes that follow the output are advice for a model.
    output, *notes = re.split(rf"(?m)^\[(?:It )?{re.escape(result.summary)}", result.text)
    output = output.strip()[-SHOWN_OUTPUT_CHARS:]
    if result.status != "ok":
        if "sandbox" not in "".join(notes):
            remedy = ""
        elif read_only:
            remedy = f"\nAfter a run in mode {scope.mode}, it cannot change files."
        else:
            remedy = "\nTo run it outside the sandbox, set afterRunSandbox = false."
        scope.emit(Notice(f"afterRun failed ({result.summary}). {output}".strip() + remedy, "warning"))
    elif output:
        scope.emit(Notice(f"afterRun: {output}"))
