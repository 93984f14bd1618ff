"""One run: from a request to its `done` event."""

import asyncio
import contextlib
import logging
from collections import deque
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import replace

from ghostline_lsp.agent.request import run_request
from ghostline_lsp.agent.state import AgentScope
from ghostline_lsp.changes.undo_report import listed
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.history import History
from ghostline_lsp.errors import GhostlineError, LimitReached, unexpected
from ghostline_lsp.events import Done, Envelope, Event, Notice, Prompt, RunStatus
from ghostline_lsp.extensions.after_run import after_run
from ghostline_lsp.lifetime import uncancellable
from ghostline_lsp.messages import AssistantMessage
from ghostline_lsp.runtime.session import Session
from ghostline_lsp.store.database import StoreError
from ghostline_lsp.store.sessions import new_id
from ghostline_lsp.store.writer import SessionBusy

log = logging.getLogger(__name__)

Turn = Callable[[str], AbstractAsyncContextManager[tuple[AgentScope, History]]]


class Run:
    """Starts when it is made, once the session's earlier runs have ended."""

    def __init__(self, session: Session, ask: Ask, turn: Turn, publish: Callable[[Envelope], None]) -> None:
        self.id = new_id()
        self.session_id = session.id
        self.scope: AgentScope | None = None
        self._session, self._ask, self._turn, self._publish = session, ask, turn, publish
        self._inbox = deque([ask])
        self._listening = True
        self._announced = False
        self._withdrawn = False
        self._text = ""
        self._unsaved: tuple[str, ...] = ()
        self._task = asyncio.create_task(self._take_turn())
        self.done = session.lifetime.spawn(self._conclude())

    def steer(self, ask: Ask) -> bool:
        """Give the model a message at its next step. False when there will be none."""
        if self._listening:
            self._announce()
            self._inbox.append(ask)
            if self.scope:
                self.scope.run.steer_subagents(ask)
            self._emit(Prompt(ask.prompt, self._ask.mode or "agent"))
        return self._listening

    def differs_from(self, ask: Ask) -> bool:
        """Whether `ask` is a task of its own, which this run's mode would distort."""
        if self._ask.call:
            return True
        mode = self.scope.run.mode if self.scope else self._ask.mode
        return ask.mode == "edit" or (ask.mode is not None and ask.mode not in (mode, self._ask.mode))

    async def wait(self) -> Done:
        return await asyncio.shield(self.done)

    async def cancel(self, *, withdraw: bool = True) -> None:
        """`withdraw` takes the prompt back too, if its turn has not come."""
        if not self._task.cancelling():
            self._listening, self._withdrawn = False, withdraw
            self._task.cancel()
        await self.wait()

    async def _take_turn(self) -> None:
        async with self._turn(self.id) as (scope, history):
            self.scope, scope.edits.comment = scope, self._ask.comment
            self._announce()
            earlier_reply = _last_reply(history)
            status: RunStatus = "done"
            try:
                while self._inbox:
                    self._text = await run_request(scope, history, self._inbox)
                await scope.edits.remove_comment()
            except BaseException as error:
                status = _status_after(error)
                if (reply := _last_reply(history)) and reply is not earlier_reply:
                    self._text = reply.text
                raise
            finally:
                self._listening = False
                await uncancellable(self._wind_up(scope))
                if status != "cancelled":
                    await after_run(replace(scope, mode=scope.run.mode), status)

    async def _wind_up(self, scope: AgentScope) -> None:
        await scope.shell.jobs.end_run()
        if names := list(map(scope.workspace.label, scope.edits.past_the_limit)):
            text = (
                f"Too many or too large to keep or reject: {listed(names)}. /undo takes back the whole run."
            )
            scope.emit(Notice(text, "warning"))
        if scope.edits.changed:
            unsaved = await scope.edits.save()
            self._unsaved = tuple(
                scope.workspace.label(path) for path in unsaved if path in scope.edits.changed
            )

    async def _conclude(self) -> Done:
        status, error = await self._outcome()
        self._listening = False
        if self._withdrawn and self.scope is None:
            await self._withdraw()
        else:
            self._announce()
            await self._session.abandon(ask.ticket for ask in self._inbox if ask.ticket)
        done = Done(status, self._text, error, unsaved=self._unsaved)
        if self.scope:
            label, edits = self.scope.workspace.label, self.scope.edits
            done = replace(
                done, changed=tuple(map(label, edits.changed)), pending=tuple(map(label, edits.pending))
            )
        self._emit(done)
        return done

    async def _withdraw(self) -> None:
        for ask in self._inbox:
            with contextlib.suppress(StoreError):
                await self._session.writer.drop(ask.ticket or 0)
            self._emit(Notice(f"Not sent: {ask.prompt}"))

    async def _outcome(self) -> tuple[RunStatus, str | None]:
        try:
            await self._task
        except (Exception, asyncio.CancelledError) as error:
            self._withdrawn |= isinstance(error, SessionBusy)
            return _status_after(error), _explain(error)
        return "done", None

    def _announce(self) -> None:
        if not self._announced:
            self._announced = True
            self._emit(Prompt(self._ask.prompt, self.scope.mode if self.scope else self._ask.mode or "agent"))

    def _emit(self, event: Event) -> None:
        self._publish(Envelope(event, self.session_id, self.id))


def _status_after(error: BaseException) -> RunStatus:
    if isinstance(error, asyncio.CancelledError):
        return "cancelled"
    return "limit" if isinstance(error, LimitReached) else "failed"


def _explain(error: Exception | asyncio.CancelledError) -> str | None:
    if isinstance(error, asyncio.CancelledError):
        return None
    if isinstance(error, GhostlineError):
        return f"{error} Continue to go on from here." if isinstance(error, LimitReached) else str(error)
    log.error("The run failed", exc_info=error)
    return unexpected(error)


def _last_reply(history: History) -> AssistantMessage | None:
    return next((said for said in reversed(history.messages) if isinstance(said, AssistantMessage)), None)
