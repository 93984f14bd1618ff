"""Watches a reply for silence. Keep-alives and empty deltas are silence too."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ghostline_lsp.events import Activity, Emit, Event

SLOW_SECONDS = 2.0


class Progress:
    """Passes a reply's events on, and tells the user for how long there has been none."""

    def __init__(self, emit: Emit, waiting: str = "Waiting") -> None:
        self._emit = emit
        self._waiting = waiting
        self._loop = asyncio.get_running_loop()
        self._latest = self._loop.time()
        self._shown = False

    def __call__(self, event: Event) -> None:
        self.mark()
        self._emit(event)

    def mark(self) -> None:
        """Something arrived, though perhaps nothing to show, such as a piece of a call."""
        self._latest = self._loop.time()
        if self._shown:
            self._shown, self._waiting = False, "Waiting for the rest of the reply"
            self._emit(Activity(""))

    @asynccontextmanager
    async def within(self, seconds: float) -> AsyncIterator[None]:
        """Raises `TimeoutError` after that much silence. One timer looks, so that a token costs no timer."""
        timer: asyncio.TimerHandle

        def look() -> None:
            nonlocal timer
            silent = self._loop.time() - self._latest
            if silent >= seconds:
                deadline.reschedule(0)
                return
            if silent >= SLOW_SECONDS * 0.9:
                self._shown = True
                self._emit(Activity(f"{self._waiting} ({silent:.0f} s)"))
            timer = self._loop.call_later(min(SLOW_SECONDS, seconds - silent), look)

        async with asyncio.timeout(None) as deadline:
            timer = self._loop.call_later(min(SLOW_SECONDS, seconds), look)
            try:
                yield
            finally:
                timer.cancel()
