"""How a request becomes work."""

from collections import deque

from ghostline_lsp.agent.agent import Agent
from ghostline_lsp.agent.toolset import tools_for
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.history import History
from ghostline_lsp.tools.scope import Scope


async def pursue(scope: Scope, history: History, inbox: deque[Ask]) -> str:
    """Do what the first request in the inbox asks, and return the last reply. Steering arrives behind it."""
    agent = await Agent.create(scope, history, await tools_for(scope), inbox)
    return await agent.answer()
