"""The one loop. Retries, budgets, compaction and approvals belong to its collaborators."""

from collections.abc import Callable, Sequence

from ghostline_lsp.agent.conversation import Conversation
from ghostline_lsp.agent.repeats import Repeats
from ghostline_lsp.errors import LimitReached, RunStopped
from ghostline_lsp.events import Notice
from ghostline_lsp.messages import AssistantMessage, Message, ToolMessage
from ghostline_lsp.tools.toolbox import Toolbox

Until = Callable[[Sequence[ToolMessage]], bool]
CUT_OFF = "The reply was cut off at the model's output limit, which `outputTokens` sets."


async def work(conversation: Conversation, toolbox: Toolbox, until: Until | None = None) -> AssistantMessage:
    """Go on until the model calls no tool, or `until` is content with a round's results."""
    rounds = conversation.scope.settings.max_rounds
    repeats = Repeats(toolbox)
    for _ in range(rounds):
        reply = await conversation.next_reply()
        if reply.stop == "refusal":
            raise RunStopped(_refusal(reply, conversation.history.messages))
        if reply.stop == "length":
            if not reply.calls:
                raise LimitReached(CUT_OFF)
            conversation.scope.emit(Notice(CUT_OFF, "warning"))
        results = await toolbox.run_all(reply.calls, conversation.history)
        if not conversation.inbox and (not results or (until and until(results))):
            return reply
        conversation.notices += repeats.watch(reply.calls, results)
    raise LimitReached(f"Stopped after {rounds} rounds (the maxRounds setting).")


def _refusal(reply: AssistantMessage, messages: Sequence[Message]) -> str:
    stops = [each.stop for each in messages if isinstance(each, AssistantMessage)]
    remedy = (
        "It may object to an earlier turn, which /back leaves behind."
        if stops[-2:] == ["refusal"] * 2
        else ""
    )
    return f"The model refused. {reply.text} {remedy}".strip()
