"""A tool call as hooks are shown it: under the names and with the arguments that their scripts expect."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ghostline_lsp.extensions.hooks.config import Hook
from ghostline_lsp.permissions.rules import Rule
from ghostline_lsp.permissions.shell import read_line
from ghostline_lsp.permissions.tool_names import our_rules, their_names, to_claude
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.workspace.workspace import Workspace

OLDER_NAMES = {"MultiEdit": "Edit", "Agent": "Task"}


@dataclass(frozen=True)
class View:
    tool: Tool
    name: str
    input: dict[str, Any]
    exact: bool = True
    """The input can be turned back into the call's arguments."""

    @property
    def path(self) -> Path | None:
        written = self.input.get("file_path") if self.name != self.tool.tool_name else None
        return Path(written) if written else None

    def concerns(self, hook: Hook, workspace: Workspace) -> bool:
        """Blocking."""
        if not hook.matches({self.name, OLDER_NAMES.get(self.name, self.name), self.tool.tool_name}):
            return False
        return not hook.condition or any(
            self._fits(Rule(text), workspace) for text in our_rules(hook.condition)
        )

    def response(self, result: Result) -> dict[str, Any]:
        if self.name == "Bash":
            return {"stdout": result.text, "stderr": "", "interrupted": False}
        return {"success": True, "content": result.text} | ({"filePath": str(self.path)} if self.path else {})

    def _fits(self, rule: Rule, workspace: Workspace) -> bool:
        if not rule.names(self.tool.tool_name, self.tool.effect):
            return False
        if rule.pattern and self.name == "Bash":
            line = read_line(self.input["command"])
            return line.opaque or any(map(rule.matches_command, line.suspects))
        return not (rule.pattern and self.path) or rule.matches_path(self.path, workspace.roots)


def views(tool: Tool, workspace: Workspace) -> list[View]:
    """A change with no counterpart is shown once for each file, so that guards and formatters miss none."""
    ours, arguments = tool.tool_name, tool.model_dump(mode="json", exclude_unset=True)
    name, given = to_claude(ours, arguments, workspace.resolve)
    if name == ours and (theirs := their_names(ours)) and tool.effect == "edit":
        paths = dict.fromkeys(map(workspace.resolve, tool.intent().paths))
        return [View(tool, theirs[0], given | {"file_path": str(path)}, exact=False) for path in paths]
    if ours == "run_python":
        return [View(tool, "Bash", {"command": f"python3 -c {shlex.quote(arguments['code'])}"}, exact=False)]
    return [View(tool, name, given)]
