"""The conversation on the screen."""

import asyncio
import itertools

from rich.text import Text
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Markdown, Static

from ghostline_lsp import events
from ghostline_lsp.events import Envelope
from ghostline_lsp.terminal.plain import plain
from ghostline_lsp.terminal.styles import coloured_diff, line_of, styled

MAX_BLOCKS = 200
"""Older ones leave the screen, to keep it quick. /export has them all."""
FRAME_SECONDS = 0.05
FOLDED_LINES = {"output": 5, "diff": 16, "thinking": 0}
MAX_DETAIL_CHARS = 50_000
WELCOME = "Ghostline works on the files of this folder. /help lists the commands."


class Prose(Markdown):
    def __init__(self) -> None:
        super().__init__(open_links=False)


class Foldable(Static):
    """A line, and under it the part of its detail that matters most. A click shows all of it."""

    def __init__(self, head: Text, kind: str, classes: str = "") -> None:
        super().__init__(head, classes=classes)
        self.head, self.kind, self.detail = head, kind, ""
        self._open = False

    def add(self, text: str) -> None:
        self.detail = (self.detail + text)[-MAX_DETAIL_CHARS:]

    def on_click(self) -> None:
        self._open = not self._open
        self.redraw()

    def redraw(self) -> None:
        whole = coloured_diff(self.detail) if self.kind == "diff" else styled(self.detail.rstrip(), "dim")
        lines = list(whole.split()) if whole else []
        hidden = 0 if self._open else len(lines) - FOLDED_LINES[self.kind]
        if hidden > 0:
            more = [Text(f"… {hidden:,} more lines; click to see them", "dim")] * (self.kind != "thinking")
            lines = [*lines[:-hidden], *more] if self.kind == "diff" else [*more, *lines[hidden:]]
        self.update(Text("\n  ").join([self.head, *lines]))


class Transcript(VerticalScroll, can_focus=False):
    """Events are drawn a frame at a time, so that a quick model cannot keep keys waiting."""

    def __init__(self) -> None:
        super().__init__(Static(WELCOME, classes="welcome"))
        self._waiting: list[Envelope] = []
        self._arrived = asyncio.Event()
        self._calls: dict[str, Foldable] = {}
        self._lane_ends: dict[str | None, Widget] = {}
        """The last block under each call that has a sub-agent."""
        self._reply: list[Widget] = []
        """The blocks of the reply that is arriving, which a retry takes back."""

    def draw(self, envelope: Envelope) -> None:
        self._waiting.append(envelope)
        self._arrived.set()

    def on_mount(self) -> None:
        self.anchor()
        self.run_worker(self._keep_drawing())

    async def _keep_drawing(self) -> None:
        while await self._arrived.wait():
            self._arrived.clear()
            frame, self._waiting = _joined(self._waiting), []
            openings = [at for at, each in enumerate(frame) if isinstance(each.event, events.SessionOpened)]
            if openings:
                self._calls, self._lane_ends, self._reply = {}, {}, []
                await self.remove_children()
                frame = frame[openings[-1] :][-3 * MAX_BLOCKS :]
            for envelope in frame:
                await self._place(envelope.event, envelope.parent)
            await self._trim()
            await asyncio.sleep(FRAME_SECONDS)

    async def _place(self, event: events.Event, parent: str | None) -> None:
        last = self._reply[-1] if self._reply else None
        match event:
            case events.Text() if not parent:
                if not isinstance(last, Prose):
                    self._reply.append(last := Prose())
                    await self.mount(last)
                await last.append(plain(event.text))
            case events.Thinking() if not parent:
                if not isinstance(last, Foldable):
                    self._reply.append(last := Foldable(Text("▸ Thinking", "dim italic"), "thinking"))
                    await self.mount(last)
                last.add(event.text)
                last.redraw()
            case events.ToolStarted():
                block = self._calls[event.call_id] = Foldable(line_of(event), "output")
                self._lane_ends[event.call_id] = block
                await self._add(block, parent)
            case events.ToolOutput() if call := self._calls.get(event.call_id):
                call.add(event.text)
                call.redraw()
            case events.ToolFinished() if call := self._calls.get(event.call_id):
                call.head = line_of(event)
                if event.diff:
                    call.kind, call.detail = "diff", event.diff[:MAX_DETAIL_CHARS]
                call.redraw()
            case events.Spent() | events.Steps():
                self._reply = self._reply if parent else []
            case _ if event.line:
                if isinstance(event, events.Retry) and not parent:
                    await self.remove_children(self._reply)
                await self._add(Static(line_of(event), classes=event.type), parent)

    async def _add(self, block: Widget, parent: str | None) -> None:
        if parent is None:
            self._reply = []
        end = self._lane_ends.get(parent)
        await self.mount(block.set_class(parent is not None, "inner"), after=end)
        if end:
            self._lane_ends[parent] = block

    async def _trim(self) -> None:
        if old := self.children[:-MAX_BLOCKS]:
            self._calls = {key: block for key, block in self._calls.items() if block not in old}
            self._lane_ends = {key: block for key, block in self._lane_ends.items() if block not in old}
            await self.remove_children(old)


def _joined(envelopes: list[Envelope]) -> list[Envelope]:
    """With neighbouring pieces of one stream made into one."""

    def stream(envelope: Envelope) -> object:
        event = envelope.event
        flows = isinstance(event, events.Text | events.Thinking | events.ToolOutput)
        return (event.type, envelope.parent, getattr(event, "call_id", "")) if flows else object()

    joined = []
    for _, group in itertools.groupby(envelopes, stream):
        first, *rest = group
        if rest:
            text = "".join(vars(each.event)["text"] for each in (first, *rest))
            first = Envelope(type(first.event)(**vars(first.event) | {"text": text}), parent=first.parent)
        joined.append(first)
    return joined
