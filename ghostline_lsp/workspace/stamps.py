"""Telling that a file has not changed, without reading it."""

import os
import time
from collections.abc import Callable
from operator import attrgetter

SECOND = 1_000_000_000
CLOCK_TICK = SECOND // 50
COARSE_CLOCK_TICK = 2 * SECOND
"""Of a file system that keeps whole seconds only."""

Stamp = object
"""Equal to an earlier one only if the file has not changed since. None for no file."""


def stamp(path: str | os.PathLike[str]) -> Stamp:
    try:
        status = os.stat(path)  # noqa: PTH116 - twice as fast, and this runs for many files a round
    except OSError:
        return None
    return stamp_of(status) if is_settled(status) else object()


stamp_of: Callable[[os.stat_result], Stamp] = attrgetter(
    "st_mtime_ns", "st_ctime_ns", "st_size", "st_ino", "st_mode"
)
"""To be trusted only if the file `is_settled`."""


def is_settled(status: os.stat_result) -> bool:
    """Whether the clock has ticked since the last write. A second one in the same tick leaves no trace."""
    tick = CLOCK_TICK if status.st_ctime_ns % SECOND else COARSE_CLOCK_TICK
    now = time.time_ns()
    return not (0 <= now - status.st_mtime_ns < tick or 0 <= now - status.st_ctime_ns < tick)
