"""Starts a background job, and tells the model how it is doing."""

import asyncio
import time

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.intent import Permit
from ghostline_lsp.process.jobs import Job
from ghostline_lsp.process.launch import running
from ghostline_lsp.process.output import Output
from ghostline_lsp.tools.base import Result
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.tools.shell.execute import job_output
from ghostline_lsp.tools.shell.hints import sandbox_hints
from ghostline_lsp.tools.shell.prepare import Program, prepared
from ghostline_lsp.tools.shell.saving import save_for

START_SECONDS = 0.5
"""Long enough to see most failures to start."""


async def start_job(scope: Scope, permit: Permit, program: Program) -> Result:
    scope.shell.jobs.check_room()
    notes = await save_for(scope, permit, program)
    job = scope.shell.jobs.start(program.code, lambda job: _run(job, scope, permit, program))
    job.notes += notes
    try:
        await job.wait(START_SECONDS)
    except asyncio.CancelledError:
        await job.stop()  # the model never learnt its number
        raise
    scope.shell.ran.append((program.code, time.monotonic()))
    return await report(job)


async def report(job: Job) -> Result:
    """What is new since the last report."""
    summary = f"job {job.number} {job.state}"
    notes, job.notes = job.notes, []
    return Result(await job_output(job, [summary, *notes]), summary, "error" if job.failed else "ok")


async def _run(job: Job, scope: Scope, permit: Permit, program: Program) -> None:
    ending = Output(head=0, tail=4_000)

    def collect(data: bytes) -> None:
        job.output.add(data)
        ending.add(data)

    try:
        async with prepared(scope, permit, program, write_copies=False) as (launch, enclosed):
            if enclosed and not enclosed.fence.network:
                job.notes.append("To reach its ports, both it and the other command need network=true.")
            async with running(launch, collect) as process:
                code = await process.wait()
    except GhostlineError as error:
        job.state, job.failed = f"did not start: {error}", True
        return
    job.state, job.failed = f"ended with exit code {code}", code != 0
    if enclosed:
        job.notes += sandbox_hints(scope, permit, enclosed, program.code, ending.take(), failed=code != 0)
