"""Running shell lines and Python, in the foreground or as jobs."""

import asyncio
from dataclasses import replace
from functools import cache

from pydantic import Field

from ghostline_lsp.errors import GhostlineError, NoSuchPath
from ghostline_lsp.permissions.intent import Extra, Intent, Permit
from ghostline_lsp.permissions.questions import headline, visible
from ghostline_lsp.process.sandbox.backends import enclosure_for
from ghostline_lsp.settings import Settings
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.paging import page_chars
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.tools.shell.execute import execute
from ghostline_lsp.tools.shell.jobs import report, start_job
from ghostline_lsp.tools.shell.logs import read_log
from ghostline_lsp.tools.shell.prepare import Program
from ghostline_lsp.tools.shell.saving import save_for_job

MAX_CODE_CHARS = 100_000
MAX_SECONDS = 86_400
SANDBOXED = "It sees unsaved text, and is sandboxed: it writes only the workspace and /tmp"
LIMITS = {
    "offline": f"{SANDBOXED}, and has no network. A local server and its client both need network. "
    "{job} network, a longer timeout and sandbox=false ask the user.",
    "online": f"{SANDBOXED}. It has the network. {{job}} A longer timeout and sandbox=false ask the user.",
    "off": "There is no sandbox, so leave out network and sandbox. {job} A longer timeout asks the user.",
}


class RunCommand(Tool):
    """Run a bash line, with no stdin. {limits}"""

    tool_name = "run_command"
    effect = "execute"

    command: str = Field(min_length=1)
    cwd: str | None = None
    network: bool = False
    sandbox: bool = True
    timeout: float | None = Field(None, gt=0, description="Seconds, then it is ended")
    background: bool = Field(False, description="Keep running; see check_job")

    def intent(self) -> Intent:
        _check_size(self.command)
        wanted: dict[Extra, bool] = {"network": self.network, "unsandboxed": not self.sandbox}
        return Intent(
            visible(f"Run {headline(self.command.strip())}"),
            paths=(self.cwd,) if self.cwd else (),
            command=self.command,
            process=True,
            extras=frozenset(extra for extra in wanted if wanted[extra]),
            seconds=min(self.timeout, MAX_SECONDS) if self.timeout and not self.background else None,
        )

    async def run(self, scope: Scope, permit: Permit) -> Result:
        cwd = permit.paths[self.cwd] if self.cwd else scope.workspace.root
        if not cwd.exists():
            raise NoSuchPath(cwd, f"cwd {self.cwd}")
        if not cwd.is_dir():
            raise GhostlineError(f"cwd {self.cwd} is not a folder.")
        program = Program(self.command, cwd, background=self.background)
        if self.background:
            return await start_job(scope, permit, program)
        may_go_on = self.timeout is None and scope.shell.lets_go_on
        seconds = self.intent().seconds or scope.settings.command_timeout
        return await execute(scope, permit, program, seconds, may_go_on=may_go_on)


class RunPython(Tool):
    """Run Python code with the project's interpreter, sandboxed like run_command."""

    tool_name = "run_python"
    effect = "execute"

    code: str = Field(min_length=1)

    def intent(self) -> Intent:
        _check_size(self.code)
        return Intent(visible(f"Run Python {headline(self.code.strip())}"), detail=self.code, process=True)

    async def run(self, scope: Scope, permit: Permit) -> Result:
        program = Program(self.code, scope.workspace.root, python=True)
        return await execute(scope, permit, program, scope.settings.command_timeout)


class CheckJob(Tool):
    """Read a job's new output, or stop it. search (a regex) and start_line read its whole output."""

    tool_name = "check_job"
    effect = "read"

    job: int
    wait: float = Field(0, ge=0, description="Seconds to wait for its end")
    stop: bool = False
    search: str | None = None
    start_line: int | None = Field(None, ge=1)

    def intent(self) -> Intent:
        return Intent(f"{'Stop' if self.stop else 'Check'} job {self.job}")

    async def run(self, scope: Scope, permit: Permit) -> Result:
        job = scope.shell.jobs.get(self.job)
        if job.running and not self.stop and not job.ends_with_run:
            job.notes += await save_for_job(scope, job.number)
        await (job.stop() if self.stop else job.wait(min(self.wait, scope.settings.command_timeout)))
        if self.search or self.start_line:
            return await asyncio.to_thread(
                read_log, job, self.search, self.start_line or 1, await page_chars(scope)
            )
        return await report(job)


async def run_shell(
    scope: Scope, line: str, *, seconds: float | None = None, read_only: bool = False
) -> Result:
    """Run a line from the user's settings as `run_command` would, unasked. Exit code 0 is status `ok`."""
    enclosure, no_sandbox = await enclosure_for(scope.settings)
    if no_sandbox and scope.settings.sandbox == "required":
        raise GhostlineError(f"The setting sandbox is `required`, but {no_sandbox}.")
    permit = Permit(enclosure=enclosure)
    if read_only and enclosure == "sandbox":
        permit = replace(permit, read_only=True)
    program = Program(line, scope.workspace.root)
    return await execute(scope, permit, program, seconds or scope.settings.command_timeout)


def _check_size(code: str) -> None:
    if len(code) > MAX_CODE_CHARS:
        raise GhostlineError(f"That is over {MAX_CODE_CHARS:,} characters. Write it to a file, and run that.")
    if "\0" in code:
        raise GhostlineError("Code cannot contain a NUL character.")


def offered(settings: Settings) -> tuple[type[Tool], ...]:
    kind = "off" if settings.sandbox == "off" else "online" if settings.sandbox_network else "offline"
    job = f"After {settings.command_timeout:g} s it goes on as a job."
    return _described(LIMITS[kind].format(job=job)), RunPython, CheckJob


@cache
def _described(limits: str) -> type[Tool]:
    class WithItsLimits(RunCommand):
        __doc__ = (RunCommand.__doc__ or "").format(limits=limits)

    return WithItsLimits
