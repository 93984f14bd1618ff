"""Tools beyond the default ones. A family is imported only when the user has set it up."""

from ghostline_lsp.events import RunStatus
from ghostline_lsp.tools.base import Tool
from ghostline_lsp.tools.commands import run_shell
from ghostline_lsp.tools.scope import Scope


async def extra_tools(scope: Scope) -> list[type[Tool]]:
    """The same classes in the same order from run to run, since a changed list costs the prompt cache."""
    return []


async def after_run(scope: Scope, status: RunStatus) -> None:
    """Run the user's `afterRun` command. Its failure is a warning."""
    if line := scope.settings.after_run:
        await run_shell(scope, f"export GHOSTLINE_STATUS={status}\n{line}")
