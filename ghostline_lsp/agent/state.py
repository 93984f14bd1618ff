"""What the agents of one run share, and what each of them may touch."""

import asyncio
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from ghostline_lsp.context.history import History
from ghostline_lsp.context.scope import ContextScope
from ghostline_lsp.events import Emit, Envelope, Publish, Step, Steps
from ghostline_lsp.tools.base import Tool


@dataclass
class RunState:
    id: str
    history: History
    """The lead agent's."""
    publish: Publish
    seats: asyncio.Semaphore
    """How many more sub-agents may work just now."""
    known_problems: set[str]
    """Those with the user's own tools that the session has been told of."""
    tools: list[type[Tool]] = field(default_factory=list)
    """Found once a run, since that can mean waiting for a server."""

    def emitter(self, parent: str | None = None) -> Emit:
        """`parent` is the call under which a sub-agent's events belong."""
        session_id = self.history.writer.session_id
        return lambda event: self.publish(Envelope(event, session_id, self.id, parent))

    async def show_steps(self, steps: Iterable[Step]) -> None:
        """Show the to-do list or a plan's progress, and store it with the session."""
        event = Steps(tuple(steps))
        self.emitter()(event)
        await self.history.note("steps", [asdict(step) for step in event.steps])


@dataclass(frozen=True, kw_only=True)
class AgentScope(ContextScope):
    """A sub-agent's is its parent's with another `seen` and `emit`, and perhaps another `mode`."""

    run: RunState
