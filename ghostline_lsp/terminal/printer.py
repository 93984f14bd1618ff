"""Events as scrolling text."""

from dataclasses import replace

from rich.console import Console
from rich.text import Text

from ghostline_lsp import events
from ghostline_lsp.events import Envelope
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
        self._quiet_calls: dict[str, Envelope] = {}
        """Started, and not worth a line of their own until something appears under them."""
        self._shown_diff = ""
        self._spent = ""

    def draw(self, envelope: Envelope) -> None:
        event, depth = envelope.event, int(bool(envelope.parent))
        self._introduce(envelope.parent)
        match event:
            case events.Text() if not envelope.parent:
                self._stream(self._answer, styled(event.text), "answer", 0)
            case events.Thinking() if self._work.is_terminal and not envelope.parent:
                self._stream(self._work, styled(event.text, "dim italic"), "thinking", 0)
            case events.ToolStarted():
                self._quiet_calls[event.call_id] = envelope
            case events.ToolOutput():
                self._introduce(event.call_id)
                self._stream(self._work, styled(event.text, "dim"), event.call_id, depth + 1)
            case events.ToolFinished():
                introduced = self._quiet_calls.pop(event.call_id, None) is None
                title = one_line(event.title, REPEATED_TITLE_CHARS) if introduced else event.title
                self.say(line_of(replace(event, title=title)), depth)
                if event.diff and event.diff != self._shown_diff:
                    self.show_diff(event.diff, depth + 1)
            case events.Spent():
                self._spent = f" {event.line}".rstrip()
                self.end_line()
            case events.Done():
                self.say(line_of(event) + styled(self._spent, "dim"))
            case events.Prompt() if not self._prompts:
                pass
            case _ if event.line:
                self.say(line_of(event), depth)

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

    def _introduce(self, call_id: str | None) -> None:
        if started := self._quiet_calls.pop(call_id or "", None):
            self.say(line_of(started.event), int(bool(started.parent)))

    def _stream(self, console: Console, text: Text, source: object, depth: int) -> None:
        if not text:
            return
        if self._unfinished != (console, source):
            self.end_line()
        if source == "answer":  # byte for byte: rich would turn its tabs into spaces
            console.file.write(text.plain)
            console.file.flush()
        else:
            indent = Text(INDENT * depth)
            first = Text() if self._unfinished else indent
            console.print(first + indent.join(text.split(include_separator=True)), end="")
        self._unfinished = None if text.plain.endswith("\n") else (console, source)
