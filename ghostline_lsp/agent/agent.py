"""An agent is a conversation and the tools that it may use."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ghostline_lsp.agent import system_prompt
from ghostline_lsp.agent.conversation import Conversation
from ghostline_lsp.agent.loop import Until, work
from ghostline_lsp.agent.state import AgentScope
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.history import History
from ghostline_lsp.extensions.mcp.offer import offer
from ghostline_lsp.messages import Attachment, Mode, Role, ToolMessage
from ghostline_lsp.tools.base import Tool
from ghostline_lsp.tools.toolbox import Toolbox


@dataclass(frozen=True)
class Agent:
    conversation: Conversation
    toolbox: Toolbox

    @classmethod
    async def create(
        cls,
        scope: AgentScope,
        history: History,
        tools: Iterable[type[Tool]],
        inbox: deque[Ask],
        role: Role = "main",
    ) -> "Agent":
        tools, briefing = await offer(list(tools), scope.settings, partial(scope.models.info, role))
        toolbox = Toolbox(scope, tools)
        system = system_prompt.compose(scope.settings)
        modes = system_prompt.MODES
        return cls(Conversation(scope, history, system, toolbox.specs, modes, role, inbox, briefing), toolbox)

    async def answer(self, until: Until | None = None) -> str:
        """Work on what is in the inbox, and return the last reply."""
        if self.scope.mode == "edit":
            until = until or self._edit_is_done
        return (await work(self.conversation, self.toolbox, until)).text

    async def follow(self, instruction: str) -> str:
        """Work on an instruction that comes from Ghostline, not from the user."""
        self.tell(instruction)
        return await self.answer()

    def tell(self, instruction: str) -> None:
        self.conversation.notices.append(Attachment("instruction", instruction))

    def in_mode(self, mode: Mode) -> "Agent":
        scope = replace(self.scope, mode=mode)
        return Agent(replace(self.conversation, scope=scope), Toolbox(scope, self.toolbox.tools.values()))

    @property
    def scope(self) -> AgentScope:
        return self.conversation.scope

    @property
    def history(self) -> History:
        return self.conversation.history

    def _edit_is_done(self, results: Sequence[ToolMessage]) -> bool:
        return all(result.status != "error" for result in results) and any(
            self.toolbox.tools[result.name].effect == "edit" for result in results
        )
