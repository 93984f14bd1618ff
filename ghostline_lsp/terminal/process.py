"""A subcommand as a process: its signals, its errors and its exit code."""

import asyncio
import io
import logging
import os
import signal
import sys
from collections.abc import Coroutine
from typing import Any

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import RunStatus
from ghostline_lsp.terminal.plain import plain

EXIT_CODES: dict[RunStatus, int] = {"done": 0, "failed": 1, "limit": 3, "cancelled": 130}
WRONG_USAGE = 2


class UsageError(GhostlineError):
    """The command line is wrong."""


def run_to_the_end(command: Coroutine[Any, Any, int]) -> int:
    logging.getLogger().addHandler(logging.NullHandler())  # what is logged goes to the file alone
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        code = asyncio.run(_until_signalled(command))
        sys.stdout.flush()
        return code
    except GhostlineError as error:
        print(f"ghostline-lsp: {plain(str(error))}", file=sys.stderr)
        return WRONG_USAGE if isinstance(error, UsageError) else EXIT_CODES["failed"]
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more at exit
    except (KeyboardInterrupt, asyncio.CancelledError):
        pass
    return EXIT_CODES["cancelled"]


async def _until_signalled(command: Coroutine[Any, Any, int]) -> int:
    """asyncio itself turns Ctrl-C into a cancel."""
    if sys.platform != "win32" and (task := asyncio.current_task()):
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    return await command
