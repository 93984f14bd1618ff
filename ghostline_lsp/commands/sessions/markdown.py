"""A transcript as Markdown, for the export and the chat file."""

import re
from collections.abc import Iterable

from ghostline_lsp.items import (
    Add,
    Append,
    CallItem,
    Change,
    Item,
    PromptItem,
    Remove,
    Replace,
    State,
    StepsItem,
    SummaryItem,
    TextItem,
    is_plain_end,
)


class Markdown:
    """Gives text back by whole paragraphs, so that a file can grow by whole lines."""

    def __init__(self) -> None:
        self._answer: str | None = None
        """The text item that is arriving."""
        self._unfinished = ""
        self._running: set[str] = set()
        self._in_list = False
        self._usage = ""

    def feed(self, change: Change) -> str:
        match change:
            case Add(item=item):
                return self._add(item)
            case Append() if change.id == self._answer:
                return self._paragraphs(change.text)
            case Remove() if change.id == self._answer:
                self._unfinished = ""
            case Replace(item=CallItem() as call) if call.id in self._running and call.status != "running":
                self._running.remove(call.id)
                return self._add(call)
            case State():
                self._usage = change.usage
        return ""

    def feed_items(self, items: Iterable[Item]) -> str:
        """A past. The end of a run that went well is not worth a line there."""
        return "".join(self._add(item) for item in items if not is_plain_end(item))

    def finish(self) -> str:
        """Whatever is still held back."""
        return self._rest() + self._block("")

    def _add(self, item: Item) -> str:
        match item:
            case TextItem(parent=None):
                self._answer = item.id
                return self._rest() + self._paragraphs(item.text)
            case PromptItem():
                return self.finish() + self._block(f"## You\n\n{item.text}\n\n## Ghostline")
            case SummaryItem():
                return self._rest() + self._block(f"*{_escaped(f'{item.line} {self._usage}'.strip())}*")
            case CallItem(status="running"):
                self._running.add(item.id)
                return self._rest()
            case StepsItem():
                return self._rest() + "".join(self._bullet(line, item) for line in item.line.split("\n"))
        return self._rest() + self._bullet(item.line, item) if item.line else ""

    def _paragraphs(self, text: str) -> str:
        done, blank, self._unfinished = (self._unfinished + text).rpartition("\n\n")
        return self._block(done) if blank else ""

    def _rest(self) -> str:
        rest, self._unfinished = self._unfinished, ""
        return self._block(rest) if rest.strip() else ""

    def _block(self, text: str) -> str:
        gap, self._in_list = "\n" * self._in_list, False
        return gap + (text.strip("\n") + "\n\n" if text.strip() else "")

    def _bullet(self, text: str, item: Item) -> str:
        self._in_list = True
        indent = "  " * bool(item.parent)
        return f"{indent}- " + _escaped(text).replace("\n", f"\n{indent}  ") + "\n"


def _escaped(text: str) -> str:
    """Only what would turn into a link, an image, HTML or emphasis: the file is mostly read as it is."""
    return re.sub(r"([<*`]|\](?=\())", r"\\\1", text)
