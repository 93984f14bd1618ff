"""What the tools that others wrote have in common."""

import json
from typing import Any, ClassVar, Protocol

from pydantic import ConfigDict

from ghostline_lsp.messages import ToolSpec
from ghostline_lsp.permissions.intent import Intent
from ghostline_lsp.permissions.questions import headline, visible
from ghostline_lsp.settings import Settings
from ghostline_lsp.tools.base import Tool
from ghostline_lsp.workspace.workspace import Workspace

MAX_NAME_CHARS = 64
"""The longest name that every model service accepts."""
MAX_DESCRIPTION_CHARS = 2_000


class Host(Protocol):
    """What it takes to find tools. A run's scope has it, and so has the project."""

    @property
    def settings(self) -> Settings: ...
    @property
    def workspace(self) -> Workspace: ...


class ForeignTool(Tool):
    """A tool with a JSON schema of its own, against which the other side checks the arguments."""

    model_config = ConfigDict(extra="allow")

    description: ClassVar[str]
    parameters: ClassVar[dict[str, Any]]
    powers: ClassVar[str] = ""
    """What the user allows by approving the file that it came from."""

    @classmethod
    def spec(cls) -> ToolSpec:  # type: ignore[override]
        schema = {key: value for key, value in cls.parameters.items() if key not in ("$schema", "title")}
        schema = {"properties": {}} | schema | {"type": "object"}
        return ToolSpec(cls.tool_name, cls.description[:MAX_DESCRIPTION_CHARS], schema)

    def arguments(self) -> dict[str, Any]:
        return self.model_extra or {}

    def intent(self) -> Intent:
        given = json.dumps(self.arguments(), ensure_ascii=False)
        detail = (
            "" if headline(given) == given else json.dumps(self.arguments(), ensure_ascii=False, indent=2)
        )
        return Intent(visible(f"{self.tool_name} {headline(given)}"), detail=detail, mutates=True)
