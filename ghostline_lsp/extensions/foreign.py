"""What tools that were written by others have in common: how they are found, and how they are declared."""

import json
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any, ClassVar, Protocol

from pydantic import ConfigDict

from ghostline_lsp.messages import ToolSpec
from ghostline_lsp.permissions.intent import Intent
from ghostline_lsp.permissions.questions import headline, visible
from ghostline_lsp.permissions.trust import ask_trust, is_trusted
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.database import Database
from ghostline_lsp.store.grants import trust_digest
from ghostline_lsp.tools.base import Tool
from ghostline_lsp.user import User
from ghostline_lsp.workspace.workspace import Workspace

MAX_NAME_CHARS = 64
"""The least that the model services take."""
MAX_DESCRIPTION_CHARS = 2_000


class Host(Protocol):
    """What it takes to find tools. A run's scope has it, and so has the project."""

    @property
    def settings(self) -> Settings: ...
    @property
    def workspace(self) -> Workspace: ...


@dataclass(frozen=True)
class Guarded:
    """A file that does nothing until the user has approved its text."""

    folder: Path
    name: str
    text: str
    powers: str
    """A sentence on what approving it allows."""

    @property
    def path(self) -> Path:
        return self.folder / self.name

    @property
    def content(self) -> bytes:
        """Without what an editor may change as it saves."""
        return self.text.replace("\r\n", "\n").rstrip("\n").encode(errors="replace")

    async def is_approved(self, database: Database) -> bool:
        return await is_trusted(database, self.folder, self.name, self.content)

    async def ask_approval(self, database: Database, user: User) -> bool:
        return await ask_trust(database, user, self.folder, self.name, self.content, self.powers)

    async def approve(self, database: Database) -> None:
        await trust_digest(database, self.folder, self.name, sha256(self.content).hexdigest())


@dataclass
class Found:
    tools: list[type[Tool]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """For the user."""
    waiting: list[Guarded] = field(default_factory=list)


class ForeignTool(Tool):
    """A tool with a JSON schema of its own, against which the other side checks the arguments."""

    model_config = ConfigDict(extra="allow")

    description: ClassVar[str]
    parameters: ClassVar[dict[str, Any]]

    @classmethod
    def spec(cls) -> ToolSpec:  # type: ignore[override]
        # A service refuses the whole request over one schema that is not plainly an object's.
        unfit = ("oneOf", "anyOf", "allOf", "enum", "not", "$schema", "title")
        schema = {key: value for key, value in cls.parameters.items() if key not in unfit}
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
