"""Commands that keep running beside the conversation, until they are stopped or the session ends."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import Lifetime
from ghostline_lsp.process.output import Output

MAX_RUNNING = 8
MAX_LOGS = 8
"""Of the jobs that have ended, so many keep their whole output."""

Work = Callable[["Job"], Coroutine[Any, Any, None]]


class Job:
    def __init__(
        self, number: int, command: str, lifetime: Lifetime, work: Work, ended: Callable[[], None]
    ) -> None:
        self.number, self.command = number, command
        self.output = Output(log=True)
        self.notes: list[str] = []
        """For the model, with the next report."""
        self.state = "is running"
        self.failed = False
        self.ends_with_run = False
        self._task = lifetime.spawn(work(self))
        self._task.add_done_callback(lambda _: ended())

    @property
    def running(self) -> bool:
        return not self._task.done()

    async def wait(self, seconds: float | None) -> None:
        await asyncio.wait([self._task], timeout=seconds)

    async def stop(self) -> None:
        if self._task.cancel():
            self.state = "was stopped"
        await self.wait(None)


class Jobs:
    """A session's jobs, numbered from 1."""

    def __init__(self, lifetime: Lifetime, ended: Callable[[], None] = lambda: None) -> None:
        self._lifetime, self._ended = lifetime, ended
        self._jobs: list[Job] = []

    @property
    def running(self) -> list[Job]:
        return [job for job in self._jobs if job.running]

    def check_room(self) -> None:
        if not self.has_room:
            raise GhostlineError(f"{MAX_RUNNING} jobs are running already. Stop one with check_job.")

    def start(self, command: str, work: Work) -> Job:
        self._jobs.append(job := Job(len(self._jobs) + 1, command, self._lifetime, work, self._ended))
        for old in [each for each in self._jobs if not each.running][:-MAX_LOGS]:
            old.output.log = None
        return job

    @property
    def has_room(self) -> bool:
        return len(self.running) < MAX_RUNNING

    async def end_run(self) -> None:
        """Stop the commands that only outlasted their time. Nobody asked for them to stay."""
        await asyncio.gather(*(job.stop() for job in self.running if job.ends_with_run))

    def get(self, number: int) -> Job:
        if not 1 <= number <= len(self._jobs):
            raise GhostlineError(f"There is no job {number}. Jobs end when Ghostline does.")
        return self._jobs[number - 1]
