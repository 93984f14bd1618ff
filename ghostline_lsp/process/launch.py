"""A child process and all its descendants, as one thing that can be waited for and ended."""

import asyncio
import errno
import os
import signal
import sys
import uuid
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import cast

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import uncancellable
from ghostline_lsp.process.ledger import if_killed

MARKER = "GHOSTLINE_COMMAND"
"""Inherited by every descendant, so that one which left both the group and the tree is still found."""
GRACE_SECONDS = 0.5

Reader = Callable[[bytes], None]


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    cwd: Path
    environment: Mapping[str, str]
    contained: bool = False
    """No descendant can outlive the process, so none need be looked for."""
    spare_daemons: bool = True
    """After a clean exit, leave what has detached itself entirely, such as a `gpg-agent` that git started."""
    stdin: bytes | None = None


class Process(asyncio.SubprocessProtocol):
    def __init__(self, readers: dict[int, Reader]) -> None:
        self.readers = readers
        """By the descriptors of its output pipes that are still open."""
        self._exited = asyncio.Event()
        self._drained = asyncio.Event()
        self._news = asyncio.Event()
        """It has printed something, or exited."""
        self._transport: asyncio.SubprocessTransport
        self.marker = uuid.uuid4().hex

    @property
    def pid(self) -> int:
        return self._transport.get_pid()

    async def wait(
        self, seconds: float | None = None, *, unless: Callable[[], bool] = lambda: False
    ) -> int | None:
        """The exit code, or None if the time ran out or its output made `unless` true.

        A child that keeps the pipe open does not delay it.
        """
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not (self._exited.is_set() or unless()):
                    self._news.clear()
                    await self._news.wait()
        return self._transport.get_returncode()

    async def end(self, launch: Launch) -> None:
        """Ask whatever is left to stop, and then make it."""
        clean = launch.spare_daemons and self._exited.is_set() and await _wait(self._drained, 0.05)
        for force in (False, True):
            if not (launch.contained or clean):
                parent = None if self._exited.is_set() else self.pid
                await asyncio.to_thread(signal_descendants, parent, self.marker, force)
            self._signal_group(force)
            await _wait(self._exited, GRACE_SECONDS)
            await _wait(self._drained, GRACE_SECONDS)
        self._transport.close()

    def _signal_group(self, force: bool) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self._transport.kill()
            else:
                os.killpg(self.pid, signal.SIGKILL if force else signal.SIGTERM)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._transport = transport

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.readers[fd](data)
        self._news.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.readers.pop(fd, None)
        if not self.readers:
            self._drained.set()

    def process_exited(self) -> None:
        self._exited.set()
        self._news.set()


@asynccontextmanager
async def running(
    launch: Launch, on_output: Reader, on_errors: Reader | None = None
) -> AsyncIterator[Process]:
    """Without `on_errors`, stderr joins stdout. However the block is left, the whole tree is ended.

    So it is if this process is killed.
    """
    process = Process({1: on_output, 2: on_errors} if on_errors else {1: on_output})
    started = False

    async def start() -> None:
        nonlocal started
        ledger.enter_context(if_killed("marker", process.marker))
        await _start(process, launch)
        started = True
        ledger.enter_context(if_killed("group", process.pid))

    with ExitStack() as ledger:
        try:
            await uncancellable(start())
            yield process
        finally:
            if started:
                await uncancellable(process.end(launch))


async def _start(process: Process, launch: Launch) -> None:
    try:
        transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: process,
            *launch.argv,
            cwd=launch.cwd,
            env={**launch.environment, MARKER: process.marker},
            stdin=DEVNULL if launch.stdin is None else PIPE,
            stdout=PIPE,
            stderr=PIPE if 2 in process.readers else STDOUT,
            start_new_session=True,
        )
    except ValueError as error:
        raise GhostlineError(f"This cannot be run: {error}.") from error
    except OSError as error:
        remedy = "Put the code in a file" if error.errno == errno.E2BIG else "Check that it is installed"
        raise GhostlineError(f"Cannot run {launch.argv[0]}: {error.strerror}. {remedy}.") from error
    if launch.stdin is not None:
        pipe = cast("asyncio.WriteTransport", transport.get_pipe_transport(0))
        pipe.write(launch.stdin)
        pipe.close()  # once all is written


async def _wait(event: asyncio.Event, seconds: float | None) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


def signal_descendants(parent: int | None, marker: str | None, force: bool) -> None:
    import psutil

    found: set[psutil.Process] = set()
    with suppress(psutil.Error):
        found.update(psutil.Process(parent).children(recursive=True) if parent else ())
    for process in psutil.process_iter() if marker else ():
        with suppress(psutil.Error):
            if process.environ().get(MARKER) == marker:
                found.add(process)
    for process in found:
        with suppress(psutil.Error):
            (process.kill if force else process.terminate)()
