"""Background work in batches, with its progress in the status line."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from ghostline_lsp.events import Activity, Envelope, Publish

REPORT_SECONDS = 0.5


@contextmanager
def in_batches(publish: Publish, title: str, total: int, size: int) -> Iterator[Iterator[slice]]:
    """Work that fits in one batch is not reported. The events name no run, since the work may outlast it."""
    reported = total > size

    def batches() -> Iterator[slice]:
        due = 0.0
        for start in range(0, total, size):
            if reported and time.monotonic() >= due:
                due = time.monotonic() + REPORT_SECONDS
                publish(Envelope(Activity(f"{title}: {start:,} of {total:,}")))
            yield slice(start, start + size)

    try:
        yield batches()
    finally:
        if reported:
            publish(Envelope(Activity("")))
