"""What the sandbox, noticing changed files, and a flood of output cost.

The sandbox: two language servers hold ten unsaved buffers each, and one has `sandbox` off. They take turns at
a run of ten one-line commands. A command is timed from the model's reply to its next request, so all set-up
and clean-up count. The figure is the difference between the medians of 100. bubblewrap's own share is the
same command with the same mounts, started by hand.

Noticing: the snapshot before a command plus the comparison and the journal after it, as a median of 40. It
takes turns with a bare `lstat` of every file, twice, which is about what it costs where inotify cannot help.
"""

import asyncio
import itertools
import os
import resource
import subprocess
import time
from statistics import median
from unittest.mock import patch

from benchmarks.setting import bench_in, milliseconds, scratch
from benchmarks.wire import Server
from ghostline_lsp.process.enclose import enclose
from ghostline_lsp.process.launch import Launch
from ghostline_lsp.process.sandbox.fence import Powers
from ghostline_lsp.tools.commands import run_shell
from ghostline_lsp.tools.shell.changes import Watch
from tests.support import calls, says
from tests.support.sandbox import repository

TURNS, COMMANDS, ROUNDS = 10, 10, 40


def command_times(server, model, expected):
    model.requests.clear()
    lines = (f"read line < 0/{number}.py; echo $line" for number in range(COMMANDS))
    model.script(*(calls("run_command", command=line) for line in lines), says("Done."))
    server.ask("Run them.")
    sent = model.requests
    assert all(result.startswith(expected) for result in sent[-1].tool_results[-COMMANDS:])
    return [(later.arrived - earlier.answered) * 1000 for earlier, later in itertools.pairwise(sent)]


def sandbox_overhead(project, model):
    settings = model.settings() | {"approval": "auto"}
    with (
        Server(project, settings | {"sandbox": "required"}) as fenced,
        Server(project, settings | {"sandbox": "off"}) as bare,
    ):
        for server, number in itertools.product((fenced, bare), range(10)):
            server.open(f"0/{number}.py", "unsaved\n")
        inside, outside = [], []
        for _ in range(TURNS):
            inside += command_times(fenced, model, "unsaved")
            outside += command_times(bare, model, "n = ")
    added = median(inside) - median(outside)
    print(f"The sandbox with ten mounts adds {added:.1f} ms to {median(outside):.1f} ms")


async def bubblewraps_share(scope):
    root = scope.workspace.root
    bare = Launch(["bash", "-c", "read line < 0/9.py; echo $line"], root, os.environ)

    async def ten_unsaved_buffers():
        return {root / f"0/{number}.py": "unsaved\n" for number in range(10)}

    async def run(launch):
        subprocess.run(launch.argv, cwd=root, env=launch.environment, capture_output=True, check=True)

    with patch.object(scope.workspace, "overlays", ten_unsaved_buffers):
        async with enclose(scope.shell, scope.settings, bare, Powers(write=True)) as inside:
            turns = [[await milliseconds(run(each)) for each in (inside.launch, bare)] for _ in range(ROUNDS)]
    fenced, unfenced = map(median, zip(*turns, strict=True))
    print(f"bubblewrap alone adds {fenced - unfenced:.1f} ms")


async def change_detection(scope):
    files = [str(path) for path in scope.workspace.root.glob("*/*.py")]

    async def change_one_file():
        await (watch := Watch(scope, 60)).begin()
        (scope.workspace.root / "7/7.py").write_text(str(time.time()))
        assert await watch.end() == ["Changed: 7/7.py"]

    async def look_twice():
        for name in files * 2:
            os.lstat(name)

    first = await milliseconds(change_one_file())
    turns = [[await milliseconds(work()) for work in (change_one_file, look_twice)] for _ in range(ROUNDS)]
    ours, least = map(median, zip(*turns, strict=True))
    print(f"Noticing a changed file: {ours:.1f} ms ({first:.0f} the first time; `lstat` alone {least:.1f})")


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


async def in_a_scope(project, model, *steps):
    async with bench_in(project, model) as bench, bench.project.scope(None) as (scope, _):
        for step in steps:
            await step(scope)


def main():
    for files, step in ((200, flood), (10_000, change_detection)):
        print(f"In a repository of {files:,} files")
        with scratch() as (project, model):
            sources = {f"{n // 20}/{n % 20}.py": f"n = {n}\n" * 200 for n in range(files)}
            repository(project, sources | {".gitignore": "build/\n*.log\n", ".env": "A=1\n"})
            sandbox_overhead(project, model)
            asyncio.run(in_a_scope(project, model, bubblewraps_share, step))


if __name__ == "__main__":
    main()
