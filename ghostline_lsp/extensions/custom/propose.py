"""The agent's way to offer the user a new tool."""

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.approval import Guarded
from ghostline_lsp.extensions.custom.declaration import declared
from ghostline_lsp.locations import PROJECT_FOLDER
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.scope import Scope


class ProposeTool(Tool):
    """Offer the user a reusable tool, usable from their next request. code is a Python file with a
    docstring, literals NAME, SCHEMA (JSON schema) and PERMISSIONS (some of read, write, network, show), and
    def run(arguments, editor) that returns text. editor has read(path), write(path, text), show(name, text).
    """

    tool_name = "propose_tool"
    effect = "edit"
    code: str

    def intent(self) -> Intent:
        tool = declared(self.code)
        return Intent(
            f"Add a tool. {tool.powers}", (_file_for(tool.name),), detail=self.code, always_ask=True
        )

    async def run(self, scope: Scope, permit: Permit) -> Result:
        tool = declared(self.code)
        file = Guarded.of_text(scope.workspace.root, _file_for(tool.name), self.code, tool.powers)
        path = permit.paths[file.name]
        if await scope.workspace.exists(path):
            raise GhostlineError(f"{file.name} exists. Edit it, or choose another NAME.")
        report = await scope.edits.write(path, None, self.code, review=False, seen=scope.seen)
        if scope.settings.approval_timeout and scope.settings.approval_timeout_answer == "allow":
            when = "once the user has run /tools approve"  # a time-out may have answered for them
        else:
            await file.approve(scope.workspace.database)
            when = "from the user's next request"
        text = f"{report.text} {tool.name} can be called {when}."
        return Result(text, f"usable {when}", path=path, added=report.added, diff=report.diff)


def _file_for(name: str) -> str:
    return f"{PROJECT_FOLDER}/tools/{name}.py"
