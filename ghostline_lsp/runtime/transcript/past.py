"""A stored session's items, along one of its branches."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from ghostline_lsp import events
from ghostline_lsp.events import Envelope
from ghostline_lsp.items import (
    CallItem,
    Item,
    NoticeItem,
    PromptItem,
    StepsItem,
    SummaryItem,
    TextItem,
    ThinkingItem,
)
from ghostline_lsp.messages import (
    AssistantMessage,
    Entry,
    FreshStart,
    Mode,
    Note,
    ToolMessage,
    Usage,
    UserMessage,
)
from ghostline_lsp.runtime.transcript.recorder import Recorder, cut_short
from ghostline_lsp.store.entries import Node
from ghostline_lsp.store.sessions import Sessions, StoredSession, new_id

INTERRUPTED = "Ghostline stopped before this run had ended."


@dataclass(frozen=True)
class Past:
    session: StoredSession
    runs: dict[str | None, list[Item]]
    """The stored items of each run, on any branch."""
    subagents: list[tuple[str, list[Node]]]
    """The call and the entries of each sub-agent whose run has no stored items."""
    usage: Usage

    @classmethod
    async def load(cls, sessions: Sessions, session_id: str) -> "Past":
        session = await sessions.load(session_id)
        runs: dict[str | None, list[Item]] = {}
        for item in await sessions.items(session.id):
            runs.setdefault(item.run_id, []).append(item)
        subagents = []
        if any(node.run_id not in runs for node in session.branch if node.run_id):
            for call_id, child in await sessions.children(session.id):
                subagents.append((call_id, (await sessions.load(child)).branch))
        return cls(session, runs, subagents, await sessions.usage(session.id))

    def items(self, branch: Sequence[Node], going: Mapping[str, list[Item]]) -> list[Item]:
        """`going` has the items of the runs that have not ended."""
        return _Walk(self, branch, going).items()

    @property
    def spent(self) -> events.Spent | None:
        replies = [node.entry for node in self.session.branch if isinstance(node.entry, AssistantMessage)]
        return events.Spent(replies[-1].model, replies[-1].usage, Usage(), self.usage) if replies else None


class _Walk:
    """Goes down a branch. A run that lies wholly on it shows its stored items; any other is derived."""

    def __init__(self, past: Past, branch: Sequence[Node], going: Mapping[str, list[Item]]) -> None:
        self._past, self._branch, self._going = past, branch, going
        self._runs = past.runs | dict(going.items())
        self._shown: dict[str | None, list[Item]] = {}
        nodes, on_branch = past.session.nodes.values(), {node.id for node in branch}
        said = [node for node in nodes if not isinstance(node.entry, Note | FreshStart)]
        self._divided = {node.run_id for node in said if node.id not in on_branch}
        self._begun = {node.run_id for node in said}
        heard = {(node.run_id, node.entry.text) for node in said if isinstance(node.entry, UserMessage)}
        self._unheard = [
            item
            for item in itertools.chain(*self._runs.values())
            if isinstance(item, PromptItem) and (item.run_id, item.text) not in heard
        ]

    def items(self) -> list[Item]:
        mode: Mode = "agent"
        for run_id, nodes in itertools.groupby(self._branch, lambda node: node.run_id):
            entries = [node.entry for node in nodes]
            if run_id is None:
                self._repairs(entries)
            elif run_id in self._runs and run_id not in self._divided:
                self._show_stored(run_id)
            else:
                self._shown[new_id()] = self._derived(run_id, entries, mode)
            for entry in entries:
                mode = entry.value if isinstance(entry, Note) and entry.key == "mode" else mode
        for text in self._past.session.waiting:
            prompt = self._show_unheard(text)
            if not (prompt and prompt.run_id in self._going):
                self._shown[new_id()] = [NoticeItem(f"Not yet sent: {text}", id=new_id())]
        for run_id in self._going:
            self._show_stored(run_id)
        return list(itertools.chain(*self._shown.values()))

    def _show_stored(self, run_id: str | None) -> None:
        items = self._runs[run_id]
        if run_id not in self._going and _lacks_an_end(items):
            ending = SummaryItem("interrupted", INTERRUPTED, "warning", id=f"{run_id}.end", run_id=run_id)
            items = [*map(cut_short, items), ending]
        self._shown.setdefault(run_id, items)

    def _repairs(self, entries: list[Entry]) -> None:
        """A later turn added these for a run that had failed, whose own items mostly show them."""
        for entry in entries:
            match entry:
                case UserMessage(text=text) if self._show_unheard(text):
                    pass
                case ToolMessage() if self._shown.keys() & self._runs.keys():
                    pass
                case _:
                    self._shown[new_id()] = self._derived(None, [entry], "agent")

    def _show_unheard(self, text: str) -> PromptItem | None:
        """Show the run, if any, that had this prompt and never sent it to the model."""
        for prompt in self._unheard:
            if prompt.text == text and (prompt.run_id in self._shown or prompt.run_id not in self._begun):
                self._unheard.remove(prompt)
                self._show_stored(prompt.run_id)
                return prompt
        return None

    def _derived(self, run_id: str | None, entries: list[Entry], mode: Mode) -> list[Item]:
        recorder = Recorder(run_id)
        for event in events_of(entries, mode):
            recorder.take(event)
            if isinstance(event, events.ToolStarted):
                for step in self._subagent_events(run_id, event.call_id):
                    recorder.take(step, event.call_id)
        items = _with_stored_calls(recorder.items.values(), self._runs.get(run_id, []))
        if run_id and _lacks_an_end(items):
            items.append(SummaryItem("done", id=new_id(), run_id=run_id))
        return items

    def _subagent_events(self, run_id: str | None, call_id: str) -> Iterator[events.Event]:
        for call, nodes in self._past.subagents:
            if call == call_id and run_id not in self._runs:
                steps = events_of(node.entry for node in nodes if node.run_id == run_id)
                yield from (step for step in steps if not isinstance(step, events.Prompt))


def _lacks_an_end(items: list[Item]) -> bool:
    kinds = set(map(type, items))
    return PromptItem in kinds and SummaryItem not in kinds


def _with_stored_calls(derived: Iterable[Item], stored: list[Item]) -> list[Item]:
    """Entries have no diffs, output or links, so a run that a branch divides takes those from its items."""
    calls = [item for item in stored if isinstance(item, CallItem) and not item.parent]
    items: list[Item] = []
    for item in derived:
        twins = [call for call in calls if isinstance(item, CallItem) and call.call_id == item.call_id]
        if not twins:
            items.append(item)
            continue
        calls.remove(twins[0])
        family = {twins[0].id}
        for each in stored:
            if each is twins[0] or each.parent in family:
                family.add(each.id)
                items.append(cut_short(each))
    return items


def events_of(entries: Iterable[Entry], mode: Mode = "agent") -> Iterator[events.Event]:
    """What a user saw while these were added, as far as they tell."""
    for entry in entries:
        match entry:
            case UserMessage(text=text) if text:
                yield events.Prompt(text, mode)
            case AssistantMessage():
                yield events.Thinking(entry.thinking)
                yield events.Text(entry.text)
                yield events.Spent(entry.model, entry.usage, Usage(), Usage())
            case ToolMessage():
                title = entry.title or entry.name
                yield events.ToolStarted(entry.call_id, entry.name, title)
                yield events.ToolFinished(entry.call_id, entry.name, title, entry.status, entry.summary)
            case Note(key="mode"):
                mode = entry.value
            case Note(key="steps", value=steps):
                yield events.Steps(tuple(events.Step(**step) for step in steps))
            case Note(key="subagent", value={"id": call_id, "title": title, "status": status}):
                yield events.ToolStarted(call_id, "delegate", title)
                yield events.ToolFinished(call_id, "delegate", title, status)
            case Note(key="report", value=text):
                yield events.Text(text)
            case FreshStart(summary=summary) if summary:
                yield events.Notice("What came before was summarised for the model.")


def as_events(session_id: str, items: Iterable[Item]) -> Iterator[Envelope]:
    """The past for a client that takes events. It has no `done` and no warning: those would ring again."""
    call_ids: dict[str | None, str] = {}
    previous = None
    for item in items:
        told: list[events.Event] = []
        match item:
            case PromptItem():
                told = [events.Prompt(item.text, item.mode)]
            case TextItem():
                follows_text = isinstance(previous, TextItem) and previous.parent == item.parent
                told = [events.Text("\n\n" * follows_text + item.text)]
            case ThinkingItem():
                told = [events.Thinking(item.text)]
            case CallItem():
                call_ids[item.id] = item.call_id
                told = list(_call_events(item))
            case StepsItem():
                told = [events.Steps(item.steps)]
            case NoticeItem(level="info"):
                told = [events.Notice(item.text)]
        yield from (Envelope(event, session_id, parent=call_ids.get(item.parent)) for event in told)
        previous = item


def _call_events(call: CallItem) -> Iterator[events.Event]:
    yield events.ToolStarted(call.call_id, call.name, call.title)
    if call.text:
        yield events.ToolOutput(call.call_id, call.text)
    if call.status != "running":
        summary = "" if call.outcome == call.status else call.outcome
        path = PurePath(call.path) if call.path else None
        details = (path, call.line_number, call.added, call.removed, call.diff, call.seconds)
        yield events.ToolFinished(call.call_id, call.name, call.title, call.status, summary, *details)
