"""What happens when the lead agent is about to end its run: a check may send it back to work."""

from collections.abc import Awaitable, Callable, Sequence

from ghostline_lsp.agent.agent import Agent
from ghostline_lsp.messages import Attachment

FinishCheck = Callable[[Agent, str], Awaitable[Attachment | None]]
"""Given the agent and its last reply, returns what it must hear before it may stop, if anything.

It is asked again each time the agent stops, so it must limit how often it objects.
"""


async def finish(lead: Agent, reply: str, checks: Sequence[FinishCheck]) -> str:
    """Returns the reply with which the run ends. New words from the user come before any check."""
    while not lead.conversation.inbox and (objection := await _first_objection(lead, reply, checks)):
        lead.conversation.notices.append(objection)
        reply = await lead.answer()
    return reply


async def _first_objection(lead: Agent, reply: str, checks: Sequence[FinishCheck]) -> Attachment | None:
    for check in checks:
        if objection := await check(lead, reply):
            return objection
    return None
