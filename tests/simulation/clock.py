"""An event loop whose clock jumps ahead, so that debounces and time-outs cost nothing and repeat exactly."""

import asyncio
import selectors

from ghostline_lsp.store.database import Database


class _Jumping(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "Everything is waiting, and no timer is set."
        self.now += timeout
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._clock = _Jumping()
        super().__init__(self._clock)

    def time(self):
        return self._clock.now

    def run_in_executor(self, executor, function, *arguments):
        future = self.create_future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


class InlineDatabase(Database):
    """Real SQLite, without the thread that the clock would outrun."""

    async def transact(self, work):
        return self._run(work, "IMMEDIATE")

    async def read(self, work):
        return self._run(work, "DEFERRED")

    async def aclose(self):
        self._close()
