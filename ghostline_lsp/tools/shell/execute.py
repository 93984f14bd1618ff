"""Runs a program to its end, and tells the model what came of it."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import ToolOutput
from ghostline_lsp.lifetime import uncancellable
from ghostline_lsp.permissions.intent import Permit
from ghostline_lsp.permissions.secrets.redaction import redact
from ghostline_lsp.process.jobs import Job
from ghostline_lsp.process.launch import running
from ghostline_lsp.process.output import Output
from ghostline_lsp.tools.base import Result
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.tools.shell.changes import Watch, write_back
from ghostline_lsp.tools.shell.hints import sandbox_hints
from ghostline_lsp.tools.shell.logs import describe_cut
from ghostline_lsp.tools.shell.prepare import Program, prepared
from ghostline_lsp.tools.shell.saving import save_for, save_to_replace

STREAM_SECONDS = 0.1
GOES_ON = "Wait for it or stop it with check_job."
ENDED = "run_command can ask for a longer timeout, or background."
ENDED_CHILD = "What it started with & was ended when it returned. To keep a process, use background=true."


class _Stream:
    """Collects the output, and shows it as it comes in pieces of bounded size and rate."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._unshown = Output(head=2_000, tail=2_000)
        self._timer: asyncio.TimerHandle | None = None
        self._showing = True
        self.whole = Output(log=True)
        self.ends = Output()
        """For the hints, since the model's calls empty `whole`."""

    def add(self, data: bytes) -> None:
        self.whole.add(data)
        self.ends.add(data)
        if self._showing:
            self._unshown.add(data)
            self._timer = self._timer or asyncio.get_running_loop().call_later(STREAM_SECONDS, self.show)

    def stop_showing(self) -> None:
        self.show()
        self._showing = False

    def show(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if text := self._unshown.take():
            self._scope.emit(ToolOutput(self._scope.call_id, redact(text)))


class _Execution:
    """One program, from the saves before it to the notes on what it changed."""

    def __init__(self, scope: Scope, permit: Permit, program: Program, seconds: float) -> None:
        self._scope, self._permit, self._program, self._seconds = scope, permit, program, seconds
        self.stream = _Stream(scope)
        self.notes: list[str] = []
        self.overdue = asyncio.Future[None]()
        """Done once the program has outlasted its time and goes on."""

    async def run(self, *, may_go_on: bool) -> int | None:
        """The exit code, or None if it was ended for its time."""
        scope, permit, program = self._scope, self._permit, self._program
        self.notes += await save_for(scope, permit, program)
        watch = Watch(scope, self._seconds)

        async def journal() -> None:
            self.notes.extend(await watch.end())

        try:
            async with prepared(scope, permit, program, write_copies=True) as (launch, enclosed):
                if not permit.read_only:
                    await uncancellable(watch.begin(enclosed))
                async with running(launch, self.stream.add) as process:
                    code = await process.wait(self._seconds)
                    if code is None and may_go_on and scope.shell.jobs.has_room:
                        self.stream.stop_showing()
                        self.overdue.set_result(None)
                        code = await process.wait()
        finally:
            self.stream.show()
            await uncancellable(journal())
        if enclosed:
            if code is not None:
                self.notes += await write_back(scope, enclosed)
            output = self.stream.ends.take()
            self.notes += sandbox_hints(scope, permit, enclosed, program.code, output, failed=code != 0)
            if not permit.read_only:
                self.notes += await save_to_replace(scope, enclosed, program.code, output)
        if code is not None and program.leaves_a_child:
            self.notes.append(ENDED_CHILD)
        return code


async def execute(
    scope: Scope, permit: Permit, program: Program, seconds: float, *, may_go_on: bool = False
) -> Result:
    """With `may_go_on`, a program that outlasts `seconds` becomes a job that ends with the run."""
    execution = _Execution(scope, permit, program, seconds)
    output, jobs = execution.stream.whole, scope.shell.jobs
    task = asyncio.create_task(execution.run(may_go_on=may_go_on))
    try:
        either: list[asyncio.Future[Any]] = [task, execution.overdue]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    except asyncio.CancelledError as cancel:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await uncancellable(_end_of(task))
        cancel.add_note(with_notes(output.take(), execution.notes))
        raise
    scope.shell.ran.append((program.code, time.monotonic()))

    async def carry_on(job: Job) -> None:
        try:
            code = await task
        except GhostlineError as error:
            job.state, job.failed = f"failed: {error}", True
            return
        finally:
            job.notes += execution.notes if execution.overdue.done() else []
        job.state, job.failed = "timed out" if code is None else f"ended with exit code {code}", code != 0

    job, code = None, task.result() if task.done() else None
    if not task.done() or output.is_cut:  # As a job, its whole output can be read.
        job = jobs.start(program.code, carry_on)
        job.output, job.ends_with_run = output, True
    summary = f"timed out after {seconds:g} s" if code is None else f"exit code {code}"
    if job and not task.done():
        notes = [f"It {summary}, and goes on as job {job.number} until this run ends. {GOES_ON}"]
    else:
        notes = [f"It {summary} and was ended. {ENDED}" if code is None else summary, *execution.notes]
    text = await job_output(job, notes) if job else with_notes(output.take(), notes)
    return Result(text, summary, "ok" if code == 0 else "error")


async def job_output(job: Job, notes: list[str]) -> str:
    """What it has printed since this was last called, and then the notes."""
    is_cut, text = job.output.is_cut, job.output.take()
    return with_notes(text, [*notes, await asyncio.to_thread(describe_cut, job, text)] if is_cut else notes)


async def _end_of(task: asyncio.Task[Any]) -> None:
    await asyncio.wait([task])


def with_notes(output: str, notes: Iterable[str]) -> str:
    return "\n".join(filter(None, [output.rstrip("\n"), *(f"[{note}]" for note in notes)]))
