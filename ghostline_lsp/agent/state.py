"""What the agents of one run share, and what each of them may touch."""

import asyncio
import functools
from collections import deque
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace

from ghostline_lsp.agent import system_prompt
from ghostline_lsp.agent.progress import Progress
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.history import History
from ghostline_lsp.context.scope import ContextScope
from ghostline_lsp.events import Emit, Envelope, Publish, Step, Steps, Text
from ghostline_lsp.messages import Attachment, Mode
from ghostline_lsp.tools.base import Tool


@dataclass
class RunState:
    id: str
    history: History
    """The lead agent's history."""
    publish: Publish
    seats: asyncio.Semaphore
    """Limits how many sub-agents work at once."""
    known_problems: set[str]
    """The problems with the user's own tools that this session has already been told of."""
    mode: Mode
    """What the run may do now. Approving a plan changes it from `plan` to `agent`."""
    tools: list[type[Tool]] = field(default_factory=list)
    """Found once for each run, since finding them can mean waiting for an MCP server."""
    inbox: deque[Ask] = field(default_factory=deque)
    """What the user has said that the lead agent has not yet heard."""
    reminded: bool = False
    """The lead agent has been told to finish its work, which happens once."""
    _subagent_inboxes: list[deque[Ask]] = field(default_factory=list)

    @functools.cached_property
    def progress(self) -> Progress:
        return Progress.load(self.history)

    async def save_progress(self) -> None:
        await self.progress.save(self.history)

    def open_inbox(self, task: Ask) -> deque[Ask]:
        """A sub-agent's inbox: its task, the steering that the lead has yet to hear, and any that follows."""
        inbox = deque([task, *map(_relayed, self.inbox)])
        self._subagent_inboxes.append(inbox)
        return inbox

    def steer_subagents(self, ask: Ask) -> None:
        for inbox in self._subagent_inboxes:
            inbox.append(_relayed(ask))

    def emitter(self, parent: str | None = None) -> Emit:
        """`parent` is the call under which a sub-agent's events belong."""
        session_id = self.history.writer.session_id
        return lambda event: self.publish(Envelope(event, session_id, self.id, parent))

    async def show_steps(self, steps: Iterable[Step]) -> None:
        """Show the to-do list or a plan's progress, and store it with the session."""
        event = Steps(tuple(steps))
        self.emitter()(event)
        await self.history.note("steps", [asdict(step) for step in event.steps])

    async def report(self, text: str) -> None:
        """Show a paragraph of Ghostline's own in the chat, and store it. The model is not told."""
        self.emitter()(Text(f"\n\n{text}"))
        await self.history.note("report", f"\n\n{text}")


def _relayed(ask: Ask) -> Ask:
    """The ticket stays with the lead's copy, which is the one that the session must not lose."""
    note = Attachment("instruction", system_prompt.RELAYED)
    return replace(ask, ticket=None, relayed=True, attachments=(*ask.attachments, note))


@dataclass(frozen=True, kw_only=True)
class AgentScope(ContextScope):
    """A sub-agent gets a copy of its parent's, with its own `seen` and `emit`, and perhaps its own `mode`."""

    run: RunState
    awaited_tool: type[Tool] | None = None
    """The tool with which the agent has been asked to hand in a plan, a step's result or a verdict."""
