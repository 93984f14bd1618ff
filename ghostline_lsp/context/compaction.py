"""Making room in the window, by dropping old tool output or else by summarising the older messages."""

from collections.abc import Sequence

from ghostline_lsp.context.clearing import clearable, cleared
from ghostline_lsp.context.gauge import Gauge
from ghostline_lsp.context.history import History
from ghostline_lsp.context.repairs import has_asked_again
from ghostline_lsp.context.scope import ContextScope
from ghostline_lsp.context.summariser import summarise
from ghostline_lsp.context.summary import PREFACE, Carried, is_summary
from ghostline_lsp.context.tokens import message_tokens
from ghostline_lsp.errors import RunStopped
from ghostline_lsp.events import Activity, Notice
from ghostline_lsp.messages import AssistantMessage, Message, Role, ToolMessage, UserMessage
from ghostline_lsp.providers.base import ModelInfo
from ghostline_lsp.providers.failures import Refused

MAX_SUMMARY_TOKENS = 2_500
MAX_CARRIED_TOKENS = 30_000
MAX_RECENT_TOKENS = 20_000
CLEARED_SHARE = 0.7
"""Of the room up to `compactAt`. Above it, the prompt cache would be lost again a few rounds later."""
RECENT_SHARE = 0.25
UNANSWERED_SHARE = 0.6
"""Of the room. What the model has not yet seen gets more, as it would only ask for that again."""


async def make_room(scope: ContextScope, history: History, role: Role, *, force: bool = False) -> None:
    """Compacts once at most. Unless it raises, the request then fits as far as the gauge can tell."""
    model = await scope.models.info(role)
    gauge = history.measure(model)
    threshold = gauge.floor + (gauge.limit - gauge.floor) * scope.settings.compact_at
    threshold = min(threshold, gauge.limit)
    if not history.messages or not (force or gauge.used > threshold):
        return
    if force or not await _clear_old_output(scope, history, model, threshold):
        await _compact(scope, history, model, gauge, force)


async def _clear_old_output(
    scope: ContextScope, history: History, model: ModelInfo, threshold: float
) -> bool:
    """Returns False, having done nothing, unless that makes room for a good while."""
    gauge, messages = history.measure(model), history.messages
    before, sizes = gauge.used, [message_tokens(message) for message in messages]
    replies = [at for at, message in enumerate(messages) if isinstance(message, AssistantMessage)]
    # What the model has yet to see stays.
    indexes = clearable(messages[: min(_first_kept(messages, sizes, gauge.free), max(replies, default=0))])
    saved = sum(sizes) - sum(map(message_tokens, cleared(messages, indexes)))
    if not indexes or before - saved > gauge.floor + (threshold - gauge.floor) * CLEARED_SHARE:
        return False
    await history.clear(indexes)
    _tell(scope, "Dropped old tool output", before, history.measure(model).used)
    return True


async def _compact(
    scope: ContextScope, history: History, model: ModelInfo, gauge: Gauge, force: bool
) -> None:
    messages, before = history.messages, gauge.used
    sizes = [message_tokens(message) for message in messages]
    # After an overflow the window is in doubt, so the conversation's own size is the measure.
    scale = min(gauge.free, sum(sizes)) if force else gauge.free
    cut = _first_kept(messages, sizes, scale)
    dropped, kept = messages[:cut], messages[cut:]
    carried = Carried.of(dropped, kept)
    room = gauge.free - sum(sizes[cut:]) - message_tokens(UserMessage(carried.latest.text, (PREFACE,)))
    if room <= 0:
        raise _no_room(model, gauge)
    room = min(room * 2 // 3, MAX_CARRIED_TOKENS)

    prose = ""
    if is_summary(dropped[0]) or any(isinstance(message, AssistantMessage) for message in dropped):
        scope.emit(Activity("Summarising the conversation"))
        try:
            prose = await summarise(scope, dropped, min(room // 3, MAX_SUMMARY_TOKENS))
        except Refused as refusal:
            if not has_asked_again(messages):
                raise
            prose = "There is no summary: the service refused to make one."  # Or no later prompt could work.
            scope.emit(Notice(f"{refusal.cause} Older messages are set aside with no summary.", "warning"))
        finally:
            scope.emit(Activity(""))
    summary = carried.message(prose, room, context_tokens=scale // 2)
    if not prose and message_tokens(summary) >= sum(sizes[:cut]):
        if force or before > gauge.limit:
            raise _no_room(model, gauge)
        return
    await history.restart(summary=summary, kept=len(kept))
    done = "Summarised the conversation" if prose else "Shortened what went with the request"
    _tell(scope, done, before, history.measure(model).used)


def _tell(scope: ContextScope, done: str, before: int, after: int) -> None:
    scope.emit(Notice(f"{done}: about {before:,} tokens became {after:,}. The session keeps all of it."))


def _first_kept(messages: Sequence[Message], sizes: Sequence[int], room: int) -> int:
    """Never the index of a result, which would lose its call. The first reply always goes."""
    replies = [at for at, message in enumerate(messages) if isinstance(message, AssistantMessage)]
    cut, size = len(messages), 0
    for at in range(len(messages) - 1, replies[0] if replies else len(messages), -1):
        size += sizes[at]
        unanswered = at > replies[-1] or (
            at == replies[-1] and isinstance(messages[-1], ToolMessage | UserMessage)
        )
        if size > (room * UNANSWERED_SHARE if unanswered else min(room * RECENT_SHARE, MAX_RECENT_TOKENS)):
            break
        if not isinstance(messages[at], ToolMessage):
            cut = at
    return cut


def _no_room(model: ModelInfo, gauge: Gauge) -> RunStopped:
    if gauge.free <= 0:
        cause = f"the system prompt and the tools (about {gauge.fixed:,} tokens) and the reply fill it alone"
    else:
        cause = (
            "the latest request does not fit, and there is nothing else to leave out. Shorten it if you can"
        )
    return RunStopped(
        f"Cannot make room in the context window of {model.name} ({model.context_tokens:,} tokens): {cause}. "
        "Set contextTokens to the model's real window, or choose a model with a larger one."
    )
