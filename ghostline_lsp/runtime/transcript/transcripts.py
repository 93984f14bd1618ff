"""Every session's transcript: it records runs, stores their items, and tells front ends what to draw."""

import asyncio
import functools
import logging
from collections.abc import Callable
from dataclasses import replace

from ghostline_lsp import events
from ghostline_lsp.events import Envelope
from ghostline_lsp.items import (
    Action,
    Add,
    Append,
    CallItem,
    Change,
    Draft,
    Item,
    Leave,
    PromptItem,
    Remove,
    Replace,
    Reset,
    State,
    SummaryItem,
)
from ghostline_lsp.runtime.transcript.past import Past
from ghostline_lsp.runtime.transcript.recorder import Recorder
from ghostline_lsp.store import items as stored
from ghostline_lsp.store.sessions import Sessions, title_of
from ghostline_lsp.store.writer import is_written_elsewhere
from ghostline_lsp.workspace.workspace import Workspace

log = logging.getLogger(__name__)

Watcher = Callable[[str | None, Change], None]
"""Takes a change, and the session that it belongs to. With none, it belongs in whichever is shown."""

STORE_SECONDS = 1.0
"""How much of a reply or of a command's output a crash can lose."""
ONLY_AT_THE_END = ("continue", "retry")
"""Actions that a later prompt withdraws."""


class _Recording:
    """A run that has not ended. Its items are stored when they are whole, and now and then as they grow."""

    def __init__(self, workspace: Workspace, session_id: str, run_id: str, watch: Watcher) -> None:
        self.session_id = session_id
        self.recorder = Recorder(run_id, self._changed)
        self.prompted = False
        self._database, self._watch = workspace.database, watch
        self._unstored: dict[str, None] = {}
        self._timer: asyncio.TimerHandle | None = None

    def take(self, envelope: Envelope) -> None:
        self.prompted |= isinstance(envelope.event, events.Prompt)
        self.recorder.take(envelope.event, envelope.parent)
        if not isinstance(envelope.event, events.Text | events.Thinking | events.ToolOutput):
            self.store()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(STORE_SECONDS, self.store)

    def store(self) -> None:
        if self._timer:
            self._timer.cancel()
        items = [self.recorder.items[item_id] for item_id in self._unstored]
        self._unstored, self._timer = {}, None
        if items:
            self._database.defer(lambda db: stored.put(db, self.session_id, items))

    def _changed(self, change: Change) -> None:
        match change:
            case Add(item=Item(id=item_id)) | Replace(item=Item(id=item_id)) | Append(id=item_id):
                self._unstored[item_id] = None
            case Remove(id=item_id):
                self._unstored.pop(item_id, None)
                self._database.defer(lambda db: stored.delete(db, self.session_id, item_id))
        self._watch(self.session_id, change)


class Transcripts:
    def __init__(self, workspace: Workspace) -> None:
        self.watchers: list[Watcher] = []
        self.shown: str | None = None
        """The session of the last `Reset`."""
        self._workspace = workspace
        self._going: dict[str, _Recording] = {}
        self._titles: dict[str | None, str] = {}
        self._state = State()
        self._changeable: dict[str, SummaryItem | CallItem] = {}
        """The shown items that an undo or a later prompt changes."""

    def title(self, session_id: str | None) -> str:
        """Of a session that this process has shown."""
        return self._titles.get(session_id, "")

    def owner(self, session_id: str | None) -> str:
        """What to call a session that asks a question. Empty for the shown one."""
        if session_id in (None, self.shown):
            return ""
        return f"Chat “{self.title(session_id) or 'Untitled'}”"

    def take(self, envelope: Envelope) -> None:
        event, session_id, run_id = envelope.event, envelope.session_id, envelope.run_id
        if isinstance(event, events.SessionOpened):
            self._reset(session_id, event.title, [], "")
        elif run_id in self._going:
            self._going[run_id].take(envelope)
            if isinstance(event, events.Done):
                self.end(run_id)
            if session_id == self.shown:
                self._follow(event)
        else:  # a command's answer, which is shown and not kept
            Recorder(None, functools.partial(self._changed, session_id)).take(event)

    def tell(self, change: Draft | Leave) -> None:
        """Pass something to the chat that is shown."""
        self._send(self.shown, change)

    def begin(self, session_id: str, run_id: str) -> None:
        """Record a run's events, until its `Done` or `end`."""
        self._going[run_id] = _Recording(self._workspace, session_id, run_id, self._changed)

    def end(self, run_id: str) -> None:
        if recording := self._going.pop(run_id, None):
            recording.store()

    def rename(self, session_id: str | None, title: str) -> None:
        self._titles[session_id] = title_of(title)
        if session_id == self.shown:
            self._set_state(replace(self._state, title=title_of(title)))

    async def read(self, session_id: str) -> tuple[Past, list[Item]]:
        """A session's current branch as it should look now."""
        database = self._workspace.database
        going = dict(self._going)  # one of these may end while the store is read
        past = await Past.load(Sessions(database, self._workspace.root), session_id)
        branch = past.session.branch
        run_ids = {node.run_id for node in branch if node.run_id}
        changes = await database.read(lambda db: stored.run_changes(db, run_ids))
        elsewhere = await is_written_elsewhere(database, session_id)
        live = {
            run_id: list(recording.recorder.items.values())
            for run_id, recording in (going | self._going).items()
            if recording.session_id == session_id
        }
        if elsewhere and branch and (latest := branch[-1].run_id) and latest in past.runs:
            live.setdefault(latest, past.runs[latest])
        items = past.items(branch, live)
        last = next((item for item in reversed(items) if isinstance(item, PromptItem | SummaryItem)), None)
        for at, item in enumerate(items):
            if isinstance(item, SummaryItem | CallItem):
                items[at] = self._dressed(item, session_id, changes.get(item.run_id or ""), item is last)
        return past, items

    async def show(self, session_id: str) -> tuple[Past, list[Item]]:
        past, items = await self.read(session_id)
        self._reset(session_id, past.session.title, items, past.spent.line if past.spent else "")
        return past, items

    async def refresh(self) -> None:
        """After an undo or a redo, show which runs are undone."""
        run_ids = {item.run_id for item in self._changeable.values() if item.run_id}
        changes = await self._workspace.database.read(lambda db: stored.run_changes(db, run_ids))
        for item in [item for item in self._changeable.values() if item.run_id in run_ids]:
            last = any(action.kind in ONLY_AT_THE_END for action in item.actions)
            if (fresh := self._dressed(item, self.shown, changes.get(item.run_id or ""), last)) != item:
                self._send(self.shown, Replace(fresh))

    def _dressed(
        self,
        item: SummaryItem | CallItem,
        session_id: str | None,
        changes: stored.RunChanges | None,
        last: bool,
    ) -> SummaryItem | CallItem:
        """With what is never stored, since it follows from the undo journal."""
        undone = changes is not None and "made" not in changes.states
        if isinstance(item, CallItem):
            return replace(item, undone=undone and _is_edit(item))
        changed = item.changed or tuple(map(self._workspace.label, changes.paths if changes else ()))
        item = replace(item, changed=changed, undone=undone)
        return replace(item, actions=_actions(item, session_id, changes is not None, last))

    def _reset(self, session_id: str | None, title: str, items: list[Item], usage: str) -> None:
        self.shown, self._titles[session_id], self._changeable = session_id, title, {}
        for item in items:
            self._keep(item)
        self._send(session_id, Reset(session_id, items))
        self._state = State(title, usage, self._is_running())
        self._send(session_id, self._state)

    def _follow(self, event: events.Event) -> None:
        match event:
            case events.Prompt() | events.Done():
                if isinstance(event, events.Prompt) and not self._state.title:
                    self.rename(self.shown, event.text)
                self._set_state(replace(self._state, running=self._is_running()))
            case events.Spent():
                self._set_state(replace(self._state, usage=event.line))

    def _is_running(self) -> bool:
        return any(each.prompted and each.session_id == self.shown for each in self._going.values())

    def _set_state(self, state: State) -> None:
        if state != self._state:
            self._state = state
            self._send(self.shown, state)

    def _changed(self, session_id: str | None, change: Change) -> None:
        item = change.item if isinstance(change, Add) else None
        if isinstance(item, PromptItem | SummaryItem) and session_id == self.shown:
            self._withdraw_continue()
        if isinstance(item, SummaryItem):
            change = Add(replace(item, actions=_actions(item, session_id, bool(item.changed), last=True)))
        self._send(session_id, change)

    def _withdraw_continue(self) -> None:
        for item in list(self._changeable.values()):
            left = tuple(action for action in item.actions if action.kind not in ONLY_AT_THE_END)
            if left != item.actions:
                self._send(self.shown, Replace(replace(item, actions=left)))

    def _send(self, session_id: str | None, change: Change) -> None:
        if session_id == self.shown and isinstance(change, Add | Replace):
            self._keep(change.item)
        for watch in self.watchers:
            try:
                watch(session_id, change)
            except Exception:
                log.exception("A watcher failed on %s", change.op)

    def _keep(self, item: Item) -> None:
        if isinstance(item, SummaryItem) or (isinstance(item, CallItem) and _is_edit(item)):
            self._changeable[item.id] = item


def _is_edit(call: CallItem) -> bool:
    return bool(call.diff or call.added or call.removed)


def _actions(summary: SummaryItem, session_id: str | None, journaled: bool, last: bool) -> tuple[Action, ...]:
    run = {"sessionId": session_id, "runId": summary.run_id}
    actions = []
    if summary.undone:
        actions.append(Action("redo", "Redo", "ghostline.redo", run))
    elif journaled:
        actions.append(Action("review", "Review", "ghostline.review", run))
        actions.append(Action("undo", "Undo", "ghostline.undo", run))
    if last and summary.status in ("limit", "cancelled", "interrupted"):
        go_on = {"prompt": "/continue", "sessionId": session_id}
        actions.append(Action("continue", "Continue", "ghostline.ask", go_on))
    if last and summary.status == "failed" and "/setup" in summary.text:
        set_up = {"prompt": "/setup", "sessionId": session_id}
        actions.append(Action("setup", "Set up a model", "ghostline.ask", set_up))
    if last and summary.status == "failed":
        actions.append(
            Action("retry", "Retry", "ghostline.ask", {"prompt": "/retry", "sessionId": session_id})
        )
    return tuple(actions)
