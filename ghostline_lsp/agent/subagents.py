"""Agents with a context of their own. They share their run's budget, rules, undo and cancel."""

import contextlib
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import replace

from pydantic import Field

from ghostline_lsp.agent import named, system_prompt
from ghostline_lsp.agent.agent import Agent
from ghostline_lsp.agent.state import AgentScope
from ghostline_lsp.agent.toolset import tools_for, with_extra
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.history import History
from ghostline_lsp.errors import GhostlineError, RunStopped
from ghostline_lsp.events import ToolFinished, ToolStarted
from ghostline_lsp.messages import CallStatus, Role
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.store.sessions import Sessions, new_id
from ghostline_lsp.store.writer import SessionWriter
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.wording import one_line
from ghostline_lsp.workspace.seen import Seen


class Delegate(Tool):
    """Give a self-contained task to a sub-agent with a fresh context, and get its report.

    Several run at once.
    """

    tool_name = "delegate"
    effect = "read"  # each of the sub-agent's own calls passes the gate

    task: str = Field(min_length=1)

    def intent(self) -> Intent:
        return Intent(f"Delegate: {one_line(self.task, 80)}")

    async def run(self, scope: Scope, permit: Permit) -> Result:
        assert isinstance(scope, AgentScope)
        async with scope.run.seats:
            agent = await self._start(scope)
            try:
                return Result(await agent.follow(system_prompt.SUBAGENT))
            except RunStopped as error:
                raise GhostlineError(f"The sub-agent did not finish. {error}") from error

    async def _start(self, scope: AgentScope) -> Agent:
        return await subagent(scope, Ask(self.task))


class DelegateByName(Delegate):
    """Give a self-contained task to a sub-agent with a fresh context, and get its report.

    Several run at once.
    """

    agent: str | None = Field(None, description="One of the available sub-agents. By default, a general one.")

    def intent(self) -> Intent:
        if not self.agent:
            return super().intent()
        return Intent(f"Delegate to {one_line(self.agent, 64)}: {one_line(self.task, 80)}")

    async def _start(self, scope: AgentScope) -> Agent:
        if not self.agent:
            return await super()._start(scope)
        agent = await named.find_agent(scope, self.agent)
        own = await named.scope_for(scope, agent)
        ask = Ask(self.task, attachments=await named.first_skills(own, agent))
        return await subagent(own, ask, offered=agent.tools.offers)


async def subagent(
    scope: AgentScope,
    ask: Ask,
    role: Role = "subagent",
    extra_tools: Iterable[type[Tool]] = (),
    offered: Callable[[str], bool] = lambda _: True,
) -> Agent:
    """Start an agent whose work is shown and stored under the call `scope.call_id`. It cannot delegate."""
    sessions = Sessions(scope.workspace.database, scope.workspace.root)
    session_id = await sessions.create(ask.prompt, parent_id=scope.session_id, parent_call=scope.call_id)
    history = History(SessionWriter(scope.workspace.database, session_id))
    history.run_id = scope.run.id
    await history.writer.claim()
    emit = scope.run.emitter(parent=scope.call_id)
    own = replace(scope, mode=ask.mode or scope.mode, seen=Seen(scope.workspace), emit=emit)
    tools = with_extra([tool for tool in await tools_for(scope) if offered(tool.tool_name)], extra_tools)
    return await Agent.create(own, history, tools, scope.run.open_inbox(ask), role)


class Heading:
    """A row in the chat above a sub-agent that a strategy started. It looks like a `delegate` call."""

    def __init__(self, scope: AgentScope) -> None:
        self.scope = replace(scope, call_id=new_id())
        self.status: CallStatus = "cancelled"
        self.summary = ""


@contextlib.asynccontextmanager
async def under_heading(lead: Agent, title: str) -> AsyncIterator[Heading]:
    heading = Heading(lead.scope)
    call_id = heading.scope.call_id
    lead.scope.emit(ToolStarted(call_id, Delegate.tool_name, title))
    try:
        yield heading
    finally:
        lead.scope.emit(ToolFinished(call_id, Delegate.tool_name, title, heading.status, heading.summary))
        await lead.history.note("subagent", {"id": call_id, "title": title, "status": heading.status})
