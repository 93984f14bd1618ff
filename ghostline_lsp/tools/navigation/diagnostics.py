"""`get_diagnostics`."""

from pathlib import Path

from pydantic import Field

from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.navigation.listing import list_diagnostics
from ghostline_lsp.tools.navigation.lookup import MAX_LOADED, may_show, patience
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.wording import counted

MAX_SHOWN = 100


class GetDiagnostics(Tool):
    """The editor's errors and warnings for these files, or for the open ones. Those that your edits cause
    come unasked."""

    tool_name = "get_diagnostics"
    effect = "read"

    paths: list[str] = Field(default_factory=list, max_length=MAX_LOADED)

    def intent(self) -> Intent:
        return Intent(f"Check {', '.join(self.paths) or 'the open files'}", tuple(self.paths))

    async def run(self, scope: Scope, permit: Permit) -> Result:
        workspace, editor = scope.workspace, scope.workspace.editor
        paths = list(dict.fromkeys(permit.paths.values()))
        for path in paths:
            await workspace.read(path)  # The editor would open an empty buffer for a wrong name.
            await editor.load(path)
        if not paths:
            await editor.flush()
            paths = [path for path in editor.open_paths() if may_show(scope, path)][:MAX_LOADED]
        states = await editor.recheck(paths, patience(scope))
        found = [each for path in paths for each in editor.diagnostics(path) if each.is_problem]
        faulty = {each.path for each in found}
        groups: dict[str, list[Path]] = {
            "No errors or warnings in": [p for p in paths if states[p] == "checked" and p not in faulty],
            "Not ready: no report yet on the current text of": [p for p in paths if states[p] == "late"],
            "Not checked, as the editor has no language server for": [
                p for p in paths if states[p] == "unchecked" and p not in faulty
            ],
        }
        lines = [list_diagnostics(workspace, found, MAX_SHOWN)] if found else []
        lines += [f"{what} {', '.join(map(workspace.label, of))}." for what, of in groups.items() if of]
        is_known = found or "checked" in states.values()
        return Result(
            "\n".join(lines) or "No file is open, so nothing was checked. Name the files.",
            counted(len(found), "problem") if is_known else "not checked",
        )
