"""Runs a program to its end, and tells the model what came of it."""

import asyncio
from collections.abc import Iterable

from ghostline_lsp.events import ToolOutput
from ghostline_lsp.lifetime import uncancellable
from ghostline_lsp.permissions.intent import Permit
from ghostline_lsp.permissions.redaction import redact
from ghostline_lsp.process.launch import running
from ghostline_lsp.process.output import Output
from ghostline_lsp.tools.base import Result
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.tools.shell.changes import Watch, write_back
from ghostline_lsp.tools.shell.hints import sandbox_hints
from ghostline_lsp.tools.shell.prepare import Program, prepared
from ghostline_lsp.tools.shell.saving import save_for, save_to_replace

STREAM_SECONDS = 0.1
ENDED_CHILD = "What it started with & was ended when it returned. To keep a process, use background=true."


class _Stream:
    """Collects the output, and shows it as it comes in pieces of bounded size and rate."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._unshown = Output(head=2_000, tail=2_000)
        self._timer: asyncio.TimerHandle | None = None
        self.whole = Output()

    def add(self, data: bytes) -> None:
        self.whole.add(data)
        self._unshown.add(data)
        self._timer = self._timer or asyncio.get_running_loop().call_later(STREAM_SECONDS, self.show)

    def show(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if text := self._unshown.take():
            self._scope.emit(ToolOutput(self._scope.call_id, redact(text)))


async def execute(scope: Scope, permit: Permit, program: Program, seconds: float) -> Result:
    notes = await save_for(scope, permit, program)
    stream, watch = _Stream(scope), Watch(scope, seconds)

    async def journal() -> None:
        notes.extend(await watch.end())

    try:
        try:
            async with prepared(scope, permit, program, write_copies=True) as (launch, enclosed):
                if not permit.read_only:
                    await uncancellable(watch.begin(enclosed))
                async with running(launch, stream.add) as process:
                    code = await process.wait(seconds)
        finally:
            stream.show()
            await uncancellable(journal())
    except asyncio.CancelledError as cancel:
        cancel.add_note(with_notes(stream.whole.take(), notes))
        raise
    if enclosed and code is not None:
        notes += await write_back(scope, enclosed)
    output = stream.whole.take()
    if enclosed:
        notes += sandbox_hints(scope, permit, enclosed, program.code, output, failed=code != 0)
        if not permit.read_only:
            notes += await save_to_replace(scope, enclosed, program.code, output)
    if code is None:
        summary = f"timed out after {seconds:g} s"
        notes.insert(
            0, f"It {summary} and was ended. run_command can ask for a longer timeout, or background."
        )
    else:
        summary = f"exit code {code}"
        notes.insert(0, summary)
        if program.leaves_a_child:
            notes.append(ENDED_CHILD)
    return Result(with_notes(output, notes), summary, "ok" if code == 0 else "error")


def with_notes(output: str, notes: Iterable[str]) -> str:
    return "\n".join(filter(None, [output.rstrip("\n"), *(f"[{note}]" for note in notes)]))
