"""Sessions while this process has them open."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from typing import Any

from ghostline_lsp.agent.progress import mode_change
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.history import History
from ghostline_lsp.errors import RunStopped
from ghostline_lsp.extensions.hooks.events import SessionStart
from ghostline_lsp.lifetime import Lifetime, uncancellable
from ghostline_lsp.messages import Mode, UserMessage
from ghostline_lsp.process.jobs import Jobs
from ghostline_lsp.process.shell import SessionTemp
from ghostline_lsp.store.database import StoreError
from ghostline_lsp.store.grants import Grant
from ghostline_lsp.store.sessions import Sessions
from ghostline_lsp.store.writer import SessionBusy, SessionWriter
from ghostline_lsp.user import Question, User
from ghostline_lsp.workspace.seen import Seen
from ghostline_lsp.workspace.workspace import Workspace

TAKE_OVER = Question("This session is running in another window. Take it over, and stop that run?")
WATCH_SECONDS = 0.5
MAX_OPEN = 16


class Session:
    def __init__(
        self, session_id: str, workspace: Workspace, job_ended: Callable[[], None] = lambda: None
    ) -> None:
        self.id = session_id
        self.writer = SessionWriter(workspace.database, session_id)
        self.seen = Seen(workspace, session_id)
        self.lifetime = Lifetime()
        self.jobs = Jobs(self.lifetime, job_ended)
        self.temp = SessionTemp()
        self.grants: set[Grant] = set()
        """What the user has allowed until the session ends."""
        self.start = SessionStart()
        self.known_problems: set[str] = set()
        self.last_ask: Ask | None = None
        self._sessions = Sessions(workspace.database, workspace.root)
        self._turn = asyncio.Lock()
        self._history: History | None = None
        self._abandoned: list[int] = []
        self._users = 0

    @property
    def idle(self) -> bool:
        """No run, command or background job needs it."""
        return not (self._users or self.lifetime.busy)

    async def hold(self, prompt: str, mode: Mode) -> int:
        """Store a prompt that a run of this process will deal with. Returns its ticket."""
        with self._in_use():
            return await self.writer.hold(prompt, mode)

    async def abandon(self, tickets: Iterable[int] = ()) -> None:
        """No run will send these prompts, so the next turn, in any window, puts them into the history."""
        self._abandoned += tickets
        if told := list(self._abandoned):
            with contextlib.suppress(StoreError):  # the next turn tries again
                await self.writer.disown(told)
                self._abandoned = [ticket for ticket in self._abandoned if ticket not in told]

    def rest(self) -> None:
        """Free the history's memory, unless it is in use. It is read again when needed."""
        if not self._users:
            self._history = None

    @contextlib.asynccontextmanager
    async def turn(self, user: User, run_id: str) -> AsyncIterator[History]:
        """Be the session's only writer. The history is valid before and after, whatever happens."""
        with self._in_use():
            async with self._turn:
                history = None
                try:
                    history = await self._current(await self._claim(user))
                    await self._repair(history)
                    history.run_id = run_id
                    with self._until_taken_over():
                        yield history
                finally:
                    await uncancellable(self._release(history))

    async def aclose(self) -> None:
        await self.lifetime.aclose()
        await self.temp.aclose()

    @contextlib.contextmanager
    def _in_use(self) -> Iterator[None]:
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1

    async def _claim(self, user: User) -> int | None:
        try:
            return await self.writer.claim()
        except SessionBusy:
            if not (await user.ask(TAKE_OVER)).approved:
                raise
            return await self.writer.claim(take_over=True)

    async def _current(self, head: int | None) -> History:
        if self._history is None or not self._history.is_at(head):
            branch = [] if head is None else (await self._sessions.load(self.id)).branch
            self._history = History(self.writer, (node.entry for node in branch), head)
        return self._history

    async def _repair(self, history: History) -> None:
        history.run_id = None
        await history.close_open_calls()
        await self.abandon()
        for ticket, text, mode in await self.writer.orphans():
            # Continuing must not act on a prompt that was only to be answered or planned.
            notes = [] if mode == "agent" else [mode_change(mode)]
            await history.append(*notes, UserMessage(text), ticket=ticket)

    @contextlib.contextmanager
    def _until_taken_over(self) -> Iterator[None]:
        """The next write would fail anyway, but a command or a question can keep that away for long."""
        worker = asyncio.current_task()
        assert worker
        watch = asyncio.create_task(self._watch(worker))
        try:
            yield
        except asyncio.CancelledError:
            if watch.done() and not watch.cancelled() and not worker.uncancel():
                raise watch.result() from None
            raise
        finally:
            watch.cancel()

    async def _watch(self, worker: asyncio.Task[Any]) -> RunStopped:
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            try:
                await self.writer.check()
            except StoreError:
                continue
            except RunStopped as loss:
                worker.cancel()
                return loss

    async def _release(self, history: History | None) -> None:
        # The next turn repairs the history if it cannot be written now.
        with contextlib.suppress(RunStopped):
            try:
                if history:
                    await history.close_open_calls()
                    await history.flush()
            finally:
                await self.writer.release()


class OpenSessions:
    """Those in use, and the latest few besides, which keep their permissions and what the model has seen."""

    def __init__(self, workspace: Workspace, lifetime: Lifetime, job_ended: Callable[[], None]) -> None:
        self._workspace, self._lifetime, self._job_ended = workspace, lifetime, job_ended
        self._by_id: dict[str, Session] = {}
        """The one used last comes last."""

    def __iter__(self) -> Iterator[Session]:
        return iter(list(self._by_id.values()))

    def open(self, session_id: str) -> Session:
        session = self._by_id.pop(session_id, None) or Session(session_id, self._workspace, self._job_ended)
        self._by_id[session_id] = session
        for old in list(self)[:-MAX_OPEN]:
            if old.idle:
                self._lifetime.spawn(self._by_id.pop(old.id).aclose())
        return session

    async def close(self, session_id: str) -> None:
        if session := self._by_id.pop(session_id, None):
            await session.aclose()
