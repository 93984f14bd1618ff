"""The conversation on the screen."""

import asyncio
from dataclasses import replace

from rich.style import Style
from rich.text import Text
from textual.containers import VerticalScroll
from textual.message import Message
from textual.widgets import Markdown, Static

from ghostline_lsp.items import (
    Action,
    Add,
    Append,
    CallItem,
    Change,
    Item,
    Remove,
    Replace,
    Reset,
    StepsItem,
    TextItem,
    ThinkingItem,
)
from ghostline_lsp.terminal.plain import plain
from ghostline_lsp.terminal.styles import coloured_diff, line_of, styled

MAX_BLOCKS = 200
"""Older ones leave the screen, to keep it quick. /export has them all."""
FRAME_SECONDS = 0.05
FOLDED_LINES = {"output": 5, "diff": 16, "thinking": 0}
WELCOME = "Ghostline works on the files of this folder. /help lists the commands."


class Prose(Markdown):
    def __init__(self, item: TextItem) -> None:
        super().__init__(open_links=False)
        self.item = item


class Line(Static):
    """An item's line, with its actions to click."""

    class Pressed(Message):
        def __init__(self, action: Action) -> None:
            super().__init__()
            self.action = action

    def __init__(self, item: Item) -> None:
        super().__init__(classes=item.kind)
        self.set_class(item.parent is not None, "inner")
        self.item = item

    def action_press(self, index: int) -> None:
        self.post_message(self.Pressed(self.item.actions[index]))

    def redraw(self) -> None:
        buttons = (
            Text.assemble((action.label, Style.from_meta({"@click": f"press({index})"})))
            for index, action in enumerate(self.item.actions)
        )
        self.update(Text("  ").join([line_of(self.item), *buttons]))


class Foldable(Line):
    """A call or a thought, and under it the part of its detail that matters most. A click shows all of it."""

    item: CallItem | ThinkingItem
    _open = False

    def on_click(self) -> None:
        self._open = not self._open
        self.redraw()

    def redraw(self) -> None:
        item = self.item
        if isinstance(item, ThinkingItem):
            kind, head, whole = (
                "thinking",
                Text("▸ Thinking", "dim italic"),
                styled(item.text.rstrip(), "dim"),
            )
        elif item.diff:
            kind, head, whole = "diff", line_of(item), coloured_diff(item.diff)
        else:
            kind, head, whole = "output", line_of(item), styled(item.text.rstrip(), "dim")
        lines = list(whole.split()) if whole else []
        hidden = 0 if self._open else len(lines) - FOLDED_LINES[kind]
        if hidden > 0:
            more = [Text(f"… {hidden:,} more lines; click to see them", "dim")] * (kind != "thinking")
            lines = [*lines[:-hidden], *more] if kind == "diff" else [*more, *lines[hidden:]]
        self.update(Text("\n  ").join([head, *lines]))


class Transcript(VerticalScroll, can_focus=False):
    """Changes are drawn a frame at a time, so that a quick model cannot keep keys waiting."""

    def __init__(self) -> None:
        super().__init__(Static(WELCOME, classes="welcome"))
        self._waiting: list[Change] = []
        self._arrived = asyncio.Event()
        self._blocks: dict[str, Prose | Line] = {}

    def draw(self, change: Change) -> None:
        match self._waiting[-1:], change:
            case _, Reset():
                self._waiting = [Reset(), *map(Add, change.items[-MAX_BLOCKS:])]
            case [Append() as last], Append() if last.id == change.id:
                self._waiting[-1] = Append(last.id, last.text + change.text)
            case _:
                self._waiting.append(change)
        self._arrived.set()

    def on_mount(self) -> None:
        self.anchor()
        self.run_worker(self._keep_drawing())

    async def _keep_drawing(self) -> None:
        while await self._arrived.wait():
            self._arrived.clear()
            frame, self._waiting = self._waiting, []
            for block in {await self._apply(change) for change in frame}:
                if block and block.is_attached:
                    block.redraw()
            if old := self.children[:-MAX_BLOCKS]:
                self._blocks = {key: block for key, block in self._blocks.items() if block not in old}
                await self.remove_children(old)
            await asyncio.sleep(FRAME_SECONDS)

    async def _apply(self, change: Change) -> Line | None:
        """Returns what must be drawn again."""
        block = None
        match change:
            case Reset():
                self._blocks = {}
                await self.remove_children()
            case Add():
                block = await self._add(change.item)
            case Append() if isinstance(block := self._blocks.get(change.id), Prose):
                await block.append(plain(change.text))
            case Append() if isinstance(block, Foldable):
                block.item = replace(block.item, text=block.item.text + change.text)
            case Replace() if isinstance(block := self._blocks.get(change.item.id), Line):
                block.item = change.item
            case Remove() if change.id in self._blocks:
                await self._blocks.pop(change.id).remove()
        return block if isinstance(block, Line) else None

    async def _add(self, item: Item) -> Prose | Line | None:
        """Steps have a pane of their own, and a sub-agent shows only its calls."""
        if isinstance(item, StepsItem) or (item.parent and isinstance(item, TextItem | ThinkingItem)):
            return None
        folds = isinstance(item, CallItem | ThinkingItem)
        block = Prose(item) if isinstance(item, TextItem) else Foldable(item) if folds else Line(item)
        family = [each for each in self._blocks.values() if item.parent in (each.item.id, each.item.parent)]
        self._blocks[item.id] = block
        await self.mount(block, after=family[-1] if item.parent and family else None)
        if isinstance(block, Prose):
            await block.append(plain(block.item.text))
        return block
