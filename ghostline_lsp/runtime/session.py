"""A session while this process has it open."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from ghostline_lsp.context.history import History
from ghostline_lsp.lifetime import Lifetime, finish
from ghostline_lsp.messages import UserMessage
from ghostline_lsp.store.database import StoreError
from ghostline_lsp.store.sessions import Sessions
from ghostline_lsp.store.writer import SessionBusy, SessionWriter
from ghostline_lsp.user import Question, User
from ghostline_lsp.workspace.seen import Seen

TAKE_OVER = Question("This session is running in another window. Take it over, and stop that run?")


class OpenSession:
    def __init__(self, writer: SessionWriter, sessions: Sessions, seen: Seen) -> None:
        self.id = writer.session_id
        self.writer = writer
        self.seen = seen
        self.lifetime = Lifetime()
        self._sessions = sessions
        self._turn = asyncio.Lock()
        self._history: History | None = None
        self._tickets: set[int] = set()

    async def hold(self, prompt: str) -> int:
        """Store a prompt that a run of this process will deal with."""
        ticket = await self.writer.hold(prompt)
        self._tickets.add(ticket)
        return ticket

    def abandon(self, ticket: int | None) -> None:
        """No run will send this prompt, so the next turn puts it into the history."""
        self._tickets.discard(ticket or 0)

    def rest(self) -> None:
        """Free the history's memory, unless it is in use. It is read again when needed."""
        if not self._turn.locked():
            self._history = None

    @contextlib.asynccontextmanager
    async def turn(self, user: User, run_id: str) -> AsyncIterator[History]:
        """Be the session's only writer. The history is valid before and after, whatever happens."""
        async with self._turn:
            history = None
            try:
                history = await self._current(await self._claim(user))
                await self._repair(history)
                history.run_id = run_id
                yield history
            finally:
                await finish(self._release(history))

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
        await history.close_open_calls()
        for ticket, text in await self.writer.waiting(besides=self._tickets):
            await history.append(UserMessage(text), ticket=ticket)

    async def _release(self, history: History | None) -> None:
        # The next turn repairs the history if the store cannot be written now.
        with contextlib.suppress(StoreError):
            try:
                if history:
                    await history.close_open_calls()
            finally:
                await self.writer.release()
