"""Commands that keep running beside the conversation, until they are stopped or the session ends."""

import asyncio

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.safety.intent import Permit
from ghostline_lsp.safety.running.output import Output
from ghostline_lsp.safety.running.process import running
from ghostline_lsp.tools.base import Result
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.tools.shell.execute import with_notes
from ghostline_lsp.tools.shell.hints import sandbox_hints
from ghostline_lsp.tools.shell.prepare import Program, prepared, save_for

MAX_RUNNING = 8
START_SECONDS = 0.5
"""Long enough to see most failures to start."""


class Job:
    def __init__(self, number: int, scope: Scope, permit: Permit, program: Program, notes: list[str]) -> None:
        self._number = number
        self._output = Output()
        self._notes = notes
        self._state = "is running"
        self._failed = False
        self._task = scope.session.spawn(self._run(scope, permit, program))

    @property
    def running(self) -> bool:
        return not self._task.done()

    async def wait(self, seconds: float | None) -> None:
        await asyncio.wait([self._task], timeout=seconds)

    async def stop(self) -> None:
        if self._task.cancel():
            self._state = "was stopped"
        await self.wait(None)

    def report(self) -> Result:
        """What is new since the last report."""
        summary = f"job {self._number} {self._state}"
        notes, self._notes = self._notes, []
        text = with_notes(self._output.take(), [summary, *notes])
        return Result(text, summary, "error" if self._failed else "ok")

    async def _run(self, scope: Scope, permit: Permit, program: Program) -> None:
        ending = Output(head=0, tail=4_000)

        def collect(data: bytes) -> None:
            self._output.add(data)
            ending.add(data)

        try:
            async with prepared(scope, permit, program, write_copies=False) as (launch, enclosed):
                if enclosed and not enclosed.fence.network:
                    self._notes.append("To reach its ports, both it and the other command need network=true.")
                async with running(launch, collect) as process:
                    code = await process.wait()
        except GhostlineError as error:
            self._state, self._failed = f"did not start: {error}", True
            return
        self._state, self._failed = f"ended with exit code {code}", code != 0
        if enclosed:
            self._notes += sandbox_hints(
                scope, permit, enclosed, program.code, ending.take(), failed=code != 0
            )


class Jobs:
    """A session's, numbered from 1."""

    def __init__(self) -> None:
        self._jobs: list[Job] = []

    async def start(self, scope: Scope, permit: Permit, program: Program) -> Result:
        if sum(job.running for job in self._jobs) >= MAX_RUNNING:
            raise GhostlineError(f"{MAX_RUNNING} jobs are running already. Stop one with check_job.")
        notes = await save_for(scope, permit, program)
        job = Job(len(self._jobs) + 1, scope, permit, program, notes)
        self._jobs.append(job)
        try:
            await job.wait(START_SECONDS)
        except asyncio.CancelledError:
            await job.stop()  # the model never learnt its number
            raise
        return job.report()

    def get(self, number: int) -> Job:
        if not 1 <= number <= len(self._jobs):
            raise GhostlineError(f"There is no job {number}. Jobs end when Ghostline does.")
        return self._jobs[number - 1]
