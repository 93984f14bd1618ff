"""Runs a task's check on a folder. The code there is a model's, so it runs in Ghostline's sandbox."""

import shlex
import sys
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from benchmarks.tasks.task import Task, write_files
from ghostline_lsp.lifetime import Lifetime
from ghostline_lsp.permissions.secrets.redaction import child_environment
from ghostline_lsp.process.enclose import enclose
from ghostline_lsp.process.jobs import Jobs
from ghostline_lsp.process.launch import Launch, running
from ghostline_lsp.process.output import Output
from ghostline_lsp.process.sandbox.fence import Powers
from ghostline_lsp.process.shell import SessionTemp, Shell, ShellHost
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.database import Database
from ghostline_lsp.terminal.disk import DiskEditor
from ghostline_lsp.workspace.workspace import Workspace

SECONDS = 60
FINISHED = "the check ran to its end"
"""Printed last, since code that exits early with 0 has not passed."""


@dataclass(frozen=True)
class Language:
    program: str
    file: str
    before: str
    after: str
    command: str


LANGUAGES = {
    "python": Language(
        "python3", "_check.py", "", f'print("{FINISHED}")', f"{shlex.quote(sys.executable)} -BE _check.py"
    ),
    "javascript": Language(
        "node",
        "_check.mjs",
        'import assert from "node:assert/strict";',
        f'console.log("{FINISHED}");',
        "node _check.mjs",
    ),
    "c": Language(
        "cc",
        "_check.c",
        "#include <assert.h>\n#include <stdio.h>\n#include <string.h>",
        f'int main(void) {{ check(); puts("{FINISHED}"); }}',
        r"cc -o _check _check.c $(grep -L '\bmain *(' *.c) && ./_check",
    ),
}


async def failure_of(task: Task, folder: Path, *, sandbox: bool = True) -> str | None:
    """What the check printed, unless it passed."""
    language, output = LANGUAGES[task.language], Output(head=500, tail=1_500)
    write_files(folder, {language.file: f"{language.before}\n{task.check}\n{language.after}\n"})
    launch = Launch(["/bin/sh", "-c", language.command], folder, child_environment(Settings()))
    async with AsyncExitStack() as stack:
        if sandbox:
            host = ShellHost(Workspace(DiskEditor(), [folder], Database()))
            shell = Shell(host, SessionTemp(), Jobs(Lifetime()))
            stack.push_async_callback(shell.temp.aclose)
            # The default settings: the user's own rules and hooks have no say in a score.
            inside = enclose(shell, Settings(), launch, Powers(write=True))
            launch = (await stack.enter_async_context(inside)).launch
        async with running(launch, output.add) as process:
            code = await process.wait(SECONDS)
    printed = output.take()
    if code == 0 and FINISHED in printed:
        return None
    return f"{printed}[{f'over {SECONDS} s' if code is None else f'exit code {code}'}]"
