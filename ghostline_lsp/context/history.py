"""What is sent to the model, derived from what happened."""

from collections.abc import Iterable
from typing import Any

from ghostline_lsp.context.clearing import cleared
from ghostline_lsp.context.gauge import Gauge
from ghostline_lsp.context.repairs import repaired
from ghostline_lsp.messages import (
    AssistantMessage,
    Entry,
    FreshStart,
    Message,
    Note,
    Repair,
    Request,
    ToolCall,
    ToolMessage,
    ToolSpec,
    UserMessage,
)
from ghostline_lsp.providers.base import ModelInfo
from ghostline_lsp.store.writer import SessionWriter

INTERRUPTED = "Interrupted. The call may have run in part or not at all: check before you repeat it."


class Transcript:
    """The request that a branch of entries amounts to."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.system = ""
        self.tools: tuple[ToolSpec, ...] = ()
        self.model = ""
        self.messages: list[Message] = []
        self.notes: dict[str, Any] = {}
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        match entry:
            case Note():
                self.notes[entry.key] = entry.value
            case FreshStart():
                self.system, self.tools, self.model = entry.system, entry.tools, entry.model
                if entry.summary:
                    self.messages = [entry.summary, *self.messages[max(0, len(self.messages) - entry.kept) :]]
                self.messages = repaired(cleared(self.messages, entry.cleared), entry.set_aside)
            # A full disk, or an import, can leave a call with no result and a result with no call.
            case ToolMessage():
                calls = self.open_calls()
                if entry.call_id in (ids := [call.id for call in calls]):
                    self.messages += [*map(_interrupted, calls[: ids.index(entry.call_id)]), entry]
            case _:
                self.messages += [*map(_interrupted, self.open_calls()), entry]

    def request(self, session_id: str) -> Request:
        return Request(self.system, self.tools, tuple(self.messages), session_id)

    def open_calls(self) -> tuple[ToolCall, ...]:
        """The last reply's calls that have no result. Results are stored in the order of their calls."""
        for answered, message in enumerate(reversed(self.messages)):
            if not isinstance(message, ToolMessage):
                return message.calls[answered:] if isinstance(message, AssistantMessage) else ()
        return ()


class History(Transcript):
    """A transcript that is stored as it grows."""

    def __init__(self, writer: SessionWriter, entries: Iterable[Entry] = (), head: int | None = None) -> None:
        super().__init__(entries)
        self.writer = writer
        self.run_id: str | None = None
        self._head = head
        self._unstored = 0
        self._ahead = False
        self._gauge = Gauge()

    def measure(self, model: ModelInfo) -> Gauge:
        """How full this model's window is."""
        self._gauge.update(Request(self.system, self.tools, ()), self.messages, model)
        return self._gauge

    def is_at(self, head: int | None) -> bool:
        """Whether this is exactly what the store has up to `head`."""
        return not (self._unstored or self._ahead) and self._head == head

    async def append(self, *entries: Entry, ticket: int | None = None) -> None:
        for entry in entries:
            self.add(entry)
        self._unstored, self._ahead = self._unstored + 1, False
        self._head = await self.writer.append(entries, self.run_id, ticket)
        self._unstored -= 1

    async def append_soon(self, *entries: Entry) -> None:
        """For what has had no effect yet: a crash that loses it might as well have come a moment sooner."""
        for entry in entries:
            self.add(entry)
        self._unstored, self._ahead = self._unstored + 1, True
        await self.writer.append_soon(entries, self.run_id)
        self._unstored -= 1

    async def flush(self) -> None:
        if self._ahead:
            await self.append()

    async def note(self, key: str, value: Any) -> None:
        await self.append(Note(key, value))

    async def restart(self, *, summary: UserMessage, kept: int) -> None:
        """Let `summary` stand for all but the last `kept` messages."""
        await self.append(FreshStart(self.system, self.tools, self.model, summary, kept))

    async def clear(self, indexes: tuple[int, ...]) -> None:
        await self.append(FreshStart(self.system, self.tools, self.model, cleared=indexes))

    async def set_aside(self, repairs: tuple[Repair, ...]) -> None:
        await self.append(FreshStart(self.system, self.tools, self.model, set_aside=repairs))

    async def use(self, system: str, tools: tuple[ToolSpec, ...], model: str) -> None:
        """Record a fresh start if any of these differs from what the earlier replies were given."""
        if (system, tools, model) != (self.system, self.tools, self.model):
            await self.append(FreshStart(system, tools, model))

    async def close_open_calls(self) -> None:
        if calls := self.open_calls():
            await self.append(*map(_interrupted, calls))


def _interrupted(call: ToolCall) -> ToolMessage:
    return ToolMessage(call.id, call.name, INTERRUPTED, "cancelled")
