"""One agent's view of the world during one run."""

from collections.abc import Callable
from dataclasses import dataclass

from ghostline_lsp.events import Envelope, Event
from ghostline_lsp.lifetime import Lifetime
from ghostline_lsp.messages import Mode
from ghostline_lsp.providers.meter import Meter
from ghostline_lsp.providers.models import Models
from ghostline_lsp.safety.gate import Gate
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.database import Database
from ghostline_lsp.user import User
from ghostline_lsp.workspace.edits import RunEdits
from ghostline_lsp.workspace.seen import Seen
from ghostline_lsp.workspace.workspace import Workspace


@dataclass(frozen=True)
class Scope:
    """A sub-agent's scope is its parent's with another `seen`, `parent` and perhaps `mode`."""

    settings: Settings
    workspace: Workspace
    database: Database
    models: Models
    user: User
    publish: Callable[[Envelope], None]

    process: Lifetime
    session: Lifetime
    run: Lifetime

    session_id: str
    run_id: str
    mode: Mode
    gate: Gate
    meter: Meter
    edits: RunEdits
    seen: Seen

    parent: str | None = None
    """The call that started this sub-agent."""
    call_id: str = ""
    """The call being served, inside a tool."""

    def emit(self, event: Event) -> None:
        self.publish(Envelope(event, self.session_id, self.run_id, self.parent))
