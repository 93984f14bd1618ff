"""One run's events, turned into items. This is the only place that knows how they add up."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from ghostline_lsp import events
from ghostline_lsp.items import (
    Add,
    Append,
    CallItem,
    Change,
    Item,
    Level,
    NoticeItem,
    PromptItem,
    Remove,
    Replace,
    StepsItem,
    SummaryItem,
    TextItem,
    ThinkingItem,
)
from ghostline_lsp.runtime.transcript.output import KEPT_CHARS, Output, trimmed
from ghostline_lsp.store.sessions import new_id
from ghostline_lsp.wording import one_line

AnyItem = TypeVar("AnyItem", bound=Item)

MAX_DIFF_CHARS = 50_000
ALERT_CHARS = 300
LEVELS: dict[str, Level] = {"failed": "error", "limit": "warning"}
COUNTS = re.compile(r"\+(\d+) −(\d+) ?")


@dataclass
class _Lane:
    """The lead agent, or the sub-agent under the call item `parent`."""

    parent: str | None
    reply: list[str] = field(default_factory=list)
    """The items of the reply that is arriving, which a retry takes back."""
    steps: str | None = None
    calls: dict[str, str] = field(default_factory=dict)
    """Item ids by call id. Some models use a call's id again, so the latest counts."""


class Recorder:
    def __init__(self, run_id: str | None, send: Callable[[Change], None] = lambda _: None) -> None:
        self.items: dict[str, Item] = {}
        self._run_id, self._send = run_id, send
        self._ids = map(f"{new_id()}.{{}}".format, itertools.count(1))
        self._lanes: dict[str | None, _Lane] = {None: _Lane(None)}
        self._outputs: dict[str, Output] = {}

    def take(self, event: events.Event, parent_call: str | None = None) -> None:
        lane = self._lane(parent_call)
        match event:
            case events.Text():
                self._stream(lane, TextItem, event.text)
            case events.Thinking():
                self._stream(lane, ThinkingItem, event.text)
            case events.Spent():
                lane.reply.clear()
            case events.Prompt():  # steering may come in the middle of a reply, which goes on above it
                self._add(lane, PromptItem(event.text, event.mode))
            case events.Retry():
                while lane.reply:
                    self._remove(lane.reply.pop())
                self._add(lane, NoticeItem(event.line, "warning"))
            case events.ToolStarted():
                self._start(lane, event)
            case events.ToolOutput() if call := self._running(lane, event.call_id):
                self._write(call, event.text)
            case events.ToolFinished():
                call = self._running(lane, event.call_id) or self._start(lane, event)
                self._outputs.pop(call.id, None)
                self._replace(_finished(call, event))
            case events.Steps():
                if lane.steps:
                    self._remove(lane.steps)
                lane.steps = self._add(lane, StepsItem(event.steps)).id
            case events.Notice():
                self._add(lane, NoticeItem(event.text, event.level))
            case events.Done():
                for item in list(self.items.values()):
                    if (ended := cut_short(item)) is not item:
                        self._replace(ended)
                # A queued prompt that is withdrawn has its notice, and the run before it says "Stopped."
                was_withdrawn = set(map(type, self.items.values())) == {NoticeItem}
                if not (was_withdrawn and event.status == "cancelled"):
                    self._add(lane, _summary(event))

    def _lane(self, parent_call: str | None) -> _Lane:
        if parent_call is None:
            return self._lanes[None]
        calls = (lane.calls[parent_call] for lane in self._lanes.values() if parent_call in lane.calls)
        parent = next(calls, None)
        return self._lanes.setdefault(parent, _Lane(parent))

    def _stream(self, lane: _Lane, kind: type[TextItem | ThinkingItem], text: str) -> None:
        last = self.items[lane.reply[-1]] if lane.reply else None
        if isinstance(last, TextItem | ThinkingItem) and isinstance(last, kind):
            self._append(last, text)
        elif text := text.lstrip("\n"):
            lane.reply.append(self._add(lane, kind(text)).id)

    def _start(self, lane: _Lane, event: events.ToolStarted | events.ToolFinished) -> CallItem:
        lane.reply.clear()
        call = self._add(lane, CallItem(event.call_id, event.name, event.title))
        lane.calls[event.call_id] = call.id
        return call

    def _running(self, lane: _Lane, call_id: str) -> CallItem | None:
        call = self.items.get(lane.calls.get(call_id, ""))
        return call if isinstance(call, CallItem) and call.status == "running" else None

    def _write(self, call: CallItem, piece: str) -> None:
        """All new text goes by `append`, so that a scrolling terminal misses none of it."""
        redrawn, text = self._outputs.setdefault(call.id, Output()).feed(piece)
        if redrawn:
            self._replace(call := replace(call, text=call.text[:-redrawn]))
        self._append(call, text)
        if len(whole := call.text + text) > 2 * KEPT_CHARS:
            self._replace(replace(call, text=trimmed(whole)))

    def _add(self, lane: _Lane, item: AnyItem) -> AnyItem:
        item = replace(item, id=next(self._ids), parent=lane.parent, run_id=self._run_id)
        self.items[item.id] = item
        self._send(Add(item))
        return item

    def _append(self, item: TextItem | ThinkingItem | CallItem, text: str) -> None:
        if text:
            self.items[item.id] = replace(item, text=item.text + text)
            self._send(Append(item.id, text))

    def _replace(self, item: Item) -> None:
        self.items[item.id] = item
        self._send(Replace(item))

    def _remove(self, item_id: str) -> None:
        del self.items[item_id]
        self._send(Remove(item_id))


def cut_short(item: Item) -> Item:
    """The item once its run is over: a call that is still running will get no result."""
    if isinstance(item, CallItem) and item.status == "running":
        return replace(item, status="cancelled", summary="cancelled")
    return item


def _finished(call: CallItem, event: events.ToolFinished) -> CallItem:
    added, removed, summary = event.added, event.removed, event.summary
    if (counts := COUNTS.match(summary)) and counts.groups() != ("0", "0"):
        added, removed, summary = int(counts[1]), int(counts[2]), summary[counts.end() :]
    return replace(
        call,
        title=event.title,
        status=event.status,
        summary=summary or ("" if event.status == "ok" else event.status),
        text=trimmed(call.text),
        path=str(event.path) if event.path else None,
        line_number=event.line_number,
        added=added,
        removed=removed,
        diff=event.diff[event.diff.find("\n@@") + 1 if event.diff[:2] != "@@" else 0 :][:MAX_DIFF_CHARS],
        seconds=event.seconds,
    )


def _summary(done: events.Done) -> SummaryItem:
    text = done.line if done.status != "done" or done.to_save else ""
    level = LEVELS.get(done.status, "warning" if done.to_save else "info")
    # An edit shows in the buffer, and a stop is the user's own doing.
    answered = done.status == "done" and not done.changed
    alert = text if level != "info" else one_line(done.text, ALERT_CHARS) if answered else ""
    return SummaryItem(done.status, text, level, alert, done.changed)
