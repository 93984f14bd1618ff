"""What a tool may touch."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol

from ghostline_lsp.changes.edits import RunEdits
from ghostline_lsp.events import Emit
from ghostline_lsp.messages import Mode
from ghostline_lsp.permissions.audit import AuditLog
from ghostline_lsp.permissions.gate import Gate
from ghostline_lsp.permissions.intent import Intent
from ghostline_lsp.process.shell import Shell
from ghostline_lsp.providers.base import ModelInfo
from ghostline_lsp.settings import Settings
from ghostline_lsp.user import User
from ghostline_lsp.workspace.seen import Seen
from ghostline_lsp.workspace.workspace import Workspace


class CallHooks(Protocol):
    """The user's hooks, which the toolbox runs around each call. `Any` is a `Tool` or a `Result`."""

    async def before_call(self, scope: "Scope", tool: Any) -> tuple[Any, Intent]:
        """The call as it is to be made, and what the gate is asked. Raises `Rejected`."""

    async def after_call(self, scope: "Scope", tool: Any, result: Any) -> Any: ...


@dataclass(frozen=True, kw_only=True)
class Scope:
    """A tool cannot call a model, start an agent or reach another session."""

    settings: Settings
    workspace: Workspace
    user: User
    emit: Emit
    mode: Mode
    gate: Gate
    hooks: CallHooks
    audit: AuditLog
    edits: RunEdits
    seen: Seen
    shell: Shell
    model_info: Callable[[], Awaitable[ModelInfo]]
    call_id: str = ""
    """The call being served."""
