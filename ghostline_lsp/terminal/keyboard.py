"""Reading from the person at the terminal, or from a pipe, in a way that can be cancelled."""

import asyncio
import concurrent.futures
import contextlib
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

T = TypeVar("T")

MAX_LINE_BYTES = 65_536
LOCAL_FLAGS = 3  # Their place among a terminal's attributes.
WINDOWS_ECHO = 0x4
SETTLE_SECONDS = 0.4
"""A new question ignores input for this long: it was meant for whatever was there before."""


class Keyboard:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self._reading: asyncio.Future[bytes] | None = None

    @classmethod
    def find(cls) -> "Keyboard | None":
        """None unless someone can both see a question and answer it. Standard input may be a pipe."""
        if not sys.stderr.isatty():
            return None
        if sys.stdin and sys.stdin.isatty():
            return cls(sys.stdin.fileno())
        with contextlib.suppress(OSError):
            return cls(os.open("CONIN$" if sys.platform == "win32" else "/dev/tty", os.O_RDWR))
        return None

    def forget_typing(self) -> None:
        """What was typed before a question appeared is no answer to it."""
        if self._reading and self._reading.done():
            self._reading = None
        if sys.platform != "win32":
            import termios

            termios.tcflush(self.descriptor, termios.TCIFLUSH)

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        """Nothing that is typed meanwhile is shown, but for the end of the line."""
        if sys.platform == "win32":
            import ctypes
            import msvcrt

            console, mode = ctypes.c_void_p(msvcrt.get_osfhandle(self.descriptor)), ctypes.c_ulong()
            ctypes.windll.kernel32.GetConsoleMode(console, ctypes.byref(mode))
            ctypes.windll.kernel32.SetConsoleMode(console, mode.value & ~WINDOWS_ECHO)
            restore = functools.partial(ctypes.windll.kernel32.SetConsoleMode, console, mode)
        else:
            import termios

            before, quiet = termios.tcgetattr(self.descriptor), termios.tcgetattr(self.descriptor)
            quiet[LOCAL_FLAGS] = quiet[LOCAL_FLAGS] & ~termios.ECHO | termios.ECHONL
            termios.tcsetattr(self.descriptor, termios.TCSANOW, quiet)
            restore = functools.partial(termios.tcsetattr, self.descriptor, termios.TCSANOW, before)
        try:
            yield
        finally:
            restore()

    async def line(self) -> str | None:
        """None at the end of input."""
        self._reading = self._reading or in_background(lambda: os.read(self.descriptor, MAX_LINE_BYTES))
        typed = await asyncio.shield(self._reading)
        self._reading = None
        return typed.decode(errors="replace").strip() if typed else None


def in_background(read: Callable[[], T]) -> "asyncio.Future[T]":
    """Unlike `asyncio.to_thread`, a read that never returns does not keep the process from ending."""
    result: concurrent.futures.Future[T] = concurrent.futures.Future()
    result.set_running_or_notify_cancel()

    def work() -> None:
        try:
            result.set_result(read())
        except OSError as error:
            result.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return asyncio.wrap_future(result)
