"""A transcript as scrolling text."""

from dataclasses import replace

from rich.console import Console
from rich.text import Text

from ghostline_lsp.items import (
    Add,
    Append,
    CallItem,
    Change,
    Item,
    PromptItem,
    Replace,
    State,
    SummaryItem,
    TextItem,
    ThinkingItem,
)
from ghostline_lsp.terminal.styles import coloured_diff, line_of, styled
from ghostline_lsp.wording import one_line

INDENT = "  "
REPEATED_TITLE_CHARS = 60


class Printer:
    """The answer goes to one console and the work to the other, which may be the same."""

    def __init__(self, answer: Console, work: Console, *, prompts: bool = False) -> None:
        self._answer, self._work, self._prompts = answer, work, prompts
        self._unfinished: tuple[Console, object] | None = None
        """Where a line is half written, and by which stream."""
        self._growing: dict[str, Item] = {}
        self._quiet_calls: set[str] = set()
        """Started, and not worth a line of their own until something appears under them."""
        self._shown_diff = ""
        self._usage = ""

    def draw(self, change: Change) -> None:
        """What has scrolled by cannot be taken back or drawn again."""
        match change:
            case Add(item=item):
                self._add(item)
            case Append() if change.id in self._growing:
                self._write(self._growing[change.id], change.text)
            case Replace(item=CallItem(status="running")):
                self.end_line()
            case Replace(item=CallItem() as call) if call.id in self._growing:
                self._finish(call)
            case State():
                self._usage = f" {change.usage}".rstrip()

    def _add(self, item: Item) -> None:
        self._introduce(item.parent)
        match item:
            case TextItem() | ThinkingItem():
                self._growing[item.id] = item
                self._write(item, item.text)
            case CallItem():
                self._growing[item.id] = replace(item, status="running", summary="", added=0, removed=0)
                self._quiet_calls.add(item.id)
                self._write(item, item.text)
                if item.status != "running":
                    self._finish(item)
            case SummaryItem():
                self.say(line_of(item) + styled(self._usage, "dim"))
            case PromptItem() if not self._prompts:
                pass
            case _ if item.line:
                self.say(line_of(item), _depth(item))

    def _write(self, item: Item, text: str) -> None:
        match item:
            case TextItem(parent=None):
                self._stream(self._answer, styled(text), item.id, None)
            case ThinkingItem(parent=None) if self._work.is_terminal:
                self._stream(self._work, styled(text, "dim italic"), item.id, 0)
            case CallItem() if text:
                self._introduce(item.id)
                self._stream(self._work, styled(text, "dim"), item.id, _depth(item) + 1)

    def _finish(self, call: CallItem) -> None:
        del self._growing[call.id]
        title = call.title if call.id in self._quiet_calls else one_line(call.title, REPEATED_TITLE_CHARS)
        self._quiet_calls.discard(call.id)
        self.say(line_of(replace(call, title=title)), _depth(call))
        if call.diff and not self._shown_diff.endswith(call.diff):
            self.show_diff(call.diff, _depth(call) + 1)

    def say(self, text: Text, depth: int = 0) -> None:
        self._stream(self._work, text + "\n", object(), depth)

    def prompt(self, text: Text) -> None:
        """The user's Enter ends this line."""
        self.end_line()
        self._work.print(text, end="")

    def show_diff(self, diff: str, depth: int = 1) -> None:
        self._shown_diff = diff
        self.say(coloured_diff(diff), depth)

    def end_line(self) -> None:
        if self._unfinished:
            self._unfinished[0].print()
            self._unfinished = None

    def _introduce(self, item_id: str | None) -> None:
        if item_id in self._quiet_calls:
            self._quiet_calls.remove(item_id)
            self.say(line_of(self._growing[item_id]), _depth(self._growing[item_id]))

    def _stream(self, console: Console, text: Text, source: object, depth: int | None) -> None:
        """With no `depth` it is the answer, which goes out byte for byte: rich would expand its tabs."""
        if not text:
            return
        if self._unfinished != (console, source):
            self.end_line()
        if depth is None:
            console.file.write(text.plain)
            console.file.flush()
        else:
            indent = Text(INDENT * depth)
            first = Text() if self._unfinished else indent
            console.print(first + indent.join(text.split(include_separator=True)), end="")
        self._unfinished = None if text.plain.endswith("\n") else (console, source)


def _depth(item: Item) -> int:
    return int(item.parent is not None)
