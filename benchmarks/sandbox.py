"""What the sandbox, noticing changed files, and a flood of output cost.

Medians of 40 rounds. The overhead is a one-line shell script in bubblewrap with ten unsaved buffers mounted,
set-up and clean-up included, less the same script run bare (target: 15 ms). Noticing is the snapshot before a
command plus the comparison and the journal after it (target: 100 ms in 10,000 files).
"""

import asyncio
import os
import resource
import statistics
import tempfile
import time
from pathlib import Path

from ghostline_lsp.runtime import Runtime
from ghostline_lsp.safety.running.output import Output
from ghostline_lsp.safety.running.process import Launch, running
from ghostline_lsp.safety.sandbox.enclose import enclose
from ghostline_lsp.safety.sandbox.fence import Powers
from ghostline_lsp.terminal.disk import DiskEditor
from ghostline_lsp.tools.commands import run_shell
from ghostline_lsp.tools.shell.changes import journaling
from tests.support import ScriptedModel
from tests.support.bench import ScriptedUser
from tests.support.sandbox import repository

ROUNDS = 40


async def milliseconds(work, rounds=ROUNDS):
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        await work()
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)


async def run(launch):
    output = Output()
    async with running(launch, output.add) as process:
        assert await process.wait() == 0
    return output.take()


async def sandbox_overhead(scope):
    root = scope.workspace.root
    launch = Launch(["/bin/sh", "-c", "read line < 0/9.py; echo $line"], root, os.environ)

    async def ten_unsaved_buffers():
        return {root / f"0/{number}.py": "unsaved\n" for number in range(10)}

    async def enclosed():
        async with enclose(scope, launch, Powers(write=True)) as inside:
            assert await run(inside.launch) == "unsaved\n"

    scope.workspace.overlays = ten_unsaved_buffers
    bare, fenced = await milliseconds(lambda: run(launch)), await milliseconds(enclosed)
    del scope.workspace.overlays
    print(f"The sandbox with ten mounts adds {fenced - bare:.1f} ms ({bare:.1f} ms without it)")


async def change_detection(scope):
    async def change_one_file():
        notes = []
        async with journaling(scope, notes):
            (scope.workspace.root / "7/7.py").write_text(str(time.time()))
        assert notes == ["Changed: 7/7.py"]

    first = await milliseconds(change_one_file, 1)
    later = await milliseconds(change_one_file)
    print(f"Noticing a changed file, snapshot included: {later:.1f} ms ({first:.0f} ms the first time)")


async def flood(scope):
    def peak():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    await run_shell(scope, "yes | head -c 1M")
    before, started = peak(), time.perf_counter()
    result = await run_shell(scope, "yes 'a line of output' | head -c 1G")
    assert result.status == "ok"
    seconds = time.perf_counter() - started
    kept = f"{len(result.text):,} characters kept"
    print(f"1 GiB of output: {seconds:.1f} s, peak memory +{peak() - before:.1f} MiB, {kept}")


async def measure(root, files, *steps):
    print(f"In a repository of {files:,} files")
    sources = {f"{number // 20}/{number % 20}.py": f"n = {number}\n" * 200 for number in range(files)}
    repository(root, sources | {".gitignore": "build/\n*.log\n", ".env": "A=1\n"})
    runtime = Runtime(DiskEditor(), ScriptedUser(), [root], {})
    try:
        async with runtime.scope(None) as (scope, _):
            for step in steps:
                await step(scope)
    finally:
        await runtime.aclose()


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        (folder / "home").mkdir()
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=str(folder / "home"), OLLAMA_HOST=(model := ScriptedModel()).url)
        asyncio.run(measure(folder / "small", 200, sandbox_overhead, flood))
        asyncio.run(measure(folder / "large", 10_000, change_detection, sandbox_overhead))
        model.close()


if __name__ == "__main__":
    main()
