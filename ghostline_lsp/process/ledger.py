"""What must be cleaned up if this process is killed. `reaper.py` does it.

A detached shell waits on a pipe whose other end only this process holds, so it wakes however this process
ends. It starts Python only if the ledger then lists something.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Literal

Duty = Literal["group", "marker", "placeholder", "touch"]
"""End a process group, or the processes with a marker; remove a placeholder; create an empty file."""

WAIT_AND_REAP = (
    'exec 3<&0; { read -r _ <&3; read -r duties <&1; [ -n "$duties" ] &&'
    ' exec "$0" -m ghostline_lsp.process.reaper; } &'
)
"""Its input is the pipe, and its output is the ledger: a file whose first line counts."""

_lock = threading.Lock()
_duties: dict[object, str] = {}


@contextmanager
def if_killed(duty: Duty, subject: str | int) -> Iterator[None]:
    """Has the duty done if this process dies inside the block. Not on Windows."""
    key = object()
    with _lock:
        _duties[key] = json.dumps([duty, subject])
        _write()
    try:
        yield
    finally:
        with _lock:
            del _duties[key]
            _write()


def _write() -> None:
    if sys.platform != "win32":
        with suppress(OSError):  # a command must be able to run on a full disk, to make room
            os.pwrite(_ledger(), f"{','.join(_duties.values())}\n".encode(), 0)


@cache
def _ledger() -> int:
    with tempfile.TemporaryFile() as file:
        reading, _ = os.pipe()  # the writing end stays open for good
        try:
            subprocess.run(
                ["/bin/sh", "-c", WAIT_AND_REAP, sys.executable],
                cwd=Path(__file__).parents[2],
                stdin=reading,
                stdout=file,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                check=False,
            )
        finally:
            os.close(reading)
        return os.dup(file.fileno())
