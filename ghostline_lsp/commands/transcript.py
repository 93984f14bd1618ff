"""A stored session as events again, and events as Markdown."""

import re
from collections.abc import Iterable, Iterator

from ghostline_lsp import events
from ghostline_lsp.events import Envelope, Event
from ghostline_lsp.messages import AssistantMessage, Entry, FreshStart, Note, ToolMessage, Usage, UserMessage
from ghostline_lsp.store.sessions import Sessions, StoredSession


async def replay(sessions: Sessions, session: StoredSession) -> list[Envelope]:
    """The current branch, with each sub-agent's work under its call."""
    children = await sessions.children(session.id)
    envelopes = []
    for event in events_of(node.entry for node in session.branch):
        envelopes.append(Envelope(event, session.id))
        if isinstance(event, events.ToolStarted):
            for child in (child for call, child in children if call == event.call_id):
                steps = events_of(node.entry for node in (await sessions.load(child)).branch)
                shown = (step for step in steps if not isinstance(step, events.Prompt | events.Spent))
                envelopes += [Envelope(step, session.id, parent=event.call_id) for step in shown]
    return envelopes + [
        Envelope(events.Notice(f"Not yet sent: {text}"), session.id) for text in session.waiting
    ]


def events_of(entries: Iterable[Entry]) -> Iterator[Event]:
    total, last = Usage(), None
    for entry in entries:
        match entry:
            case UserMessage(text=text) if text:
                yield events.Prompt(text)
            case AssistantMessage():
                total, last = total + entry.usage, entry
                if entry.thinking:
                    yield events.Thinking(entry.thinking)
                if entry.text:
                    yield events.Text(entry.text)
            case ToolMessage():
                title = entry.title or entry.name
                yield events.ToolStarted(entry.call_id, entry.name, title)
                yield events.ToolFinished(entry.call_id, entry.name, title, entry.status, entry.summary)
            case Note(key="steps", value=steps):
                yield events.Steps(tuple(events.Step(**step) for step in steps))
            case Note(key="subagent", value={"id": call_id, "title": title, "status": status}):
                yield events.ToolStarted(call_id, "delegate", title)
                yield events.ToolFinished(call_id, "delegate", title, status)
            case Note(key="report", value=text):
                yield events.Text(text)
            case FreshStart(summary=summary) if summary:
                yield events.Notice("What came before was summarised for the model.")
    if last:
        yield events.Spent(last.model, last.usage, Usage(), total)


class Markdown:
    """Gives text back by whole paragraphs, so that a file can grow by whole lines."""

    def __init__(self) -> None:
        self._unfinished = ""
        self._in_list = False
        self._spent = ""

    def feed(self, envelope: Envelope) -> str:
        match event := envelope.event:
            case events.Text(text=text) if not envelope.parent:
                done, blank, self._unfinished = (self._unfinished + text).rpartition("\n\n")
                return self._block(done) if blank else ""
            case events.Prompt(text=text):
                return self.finish() + self._block(f"## You\n\n{text}\n\n## Ghostline")
            case events.Retry():
                self._unfinished = ""
                return self._item(event.line, envelope)
            case events.Spent():
                self._spent = event.line
                return self._rest()
            case events.Done():
                return self._rest() + self._block(
                    f"*{_escaped(' '.join([event.line, self._spent]).strip())}*"
                )
            case events.ToolStarted():
                return self._rest()
            case events.Steps():
                return self._rest() + "".join(self._item(line, envelope) for line in event.line.split("\n"))
        return self._rest() + self._item(event.line, envelope) if event.line else ""

    def finish(self) -> str:
        """Whatever is still held back."""
        return self._rest() + self._block("")

    def _rest(self) -> str:
        rest, self._unfinished = self._unfinished, ""
        return self._block(rest) if rest.strip() else ""

    def _block(self, text: str) -> str:
        gap, self._in_list = "\n" * self._in_list, False
        return gap + (text.strip("\n") + "\n\n" if text.strip() else "")

    def _item(self, text: str, envelope: Envelope) -> str:
        self._in_list = True
        indent = "  " * bool(envelope.parent)
        return f"{indent}- " + _escaped(text).replace("\n", f"\n{indent}  ") + "\n"


def _escaped(text: str) -> str:
    """Only what would turn into a link, an image, HTML or emphasis: the file is mostly read as it is."""
    return re.sub(r"([<*`]|\](?=\())", r"\\\1", text)
