"""What a large undo costs, each in a fresh server: its time, the longest wait of the editor, and memory.

The server is a real one whose client can neither rename nor delete, so it does that itself. While
`ghostline.undo` runs, a code action is asked for every 5 ms, and the slowest answer is the worst stall of
the event loop. Each load is also run at a quarter of its size, to show that the time grows in proportion.
The run to be undone is made in the terminal's way, on the disk, by another process.
"""

import asyncio
import time

import psutil

from benchmarks.latency import CODE, rest
from benchmarks.setting import bench_in, scratch
from benchmarks.wire import EditingClient, peak_mebibytes
from tests.support import calls, says
from tests.support.sandbox import tree, write


def moved(command):
    def prepare(project, share):
        write(project, {f"app/{number}.py": f"n = {number}\n" * 50 for number in range(int(2_000 * share))})
        return [calls("run_command", command=command)]

    return prepare


def edited(project, share):
    write(project, {"large.txt": "".join(f"value_{number:07} = compute(1, 2)\n" for number in range(60_000))})
    edits = ({"old": f"value_{1000 * n:07} =", "new": f"changed_{n} ="} for n in range(int(40 * share)))
    return [calls("edit_file", path="large.txt", edits=[edit]) for edit in edits]


LOADS = {
    "a folder of 2,000 files, moved": moved("mv app server"),
    "2,000 files, moved one by one": moved("mkdir server; mv app/* server"),
    "40 edits in a 1.8 MB file": edited,
}


async def make_run(project, model, replies):
    async with bench_in(project, model, approval="auto", sandbox="off", maxRounds=100) as bench:
        model.script(*replies, says("Done."))
        assert (await bench.ask("Go.")).status == "done"


def measure(prepare, share):
    with scratch() as (project, model):
        write(project, {"shapes.py": CODE})
        replies = prepare(project, share)
        before = tree(project)
        asyncio.run(make_run(project, model, replies))
        assert tree(project) != before
        with EditingClient(project, model.settings()) as server:
            server.open("shapes.py", CODE)
            rest(server)
            process = psutil.Process(server.process.pid)
            began, idle = time.perf_counter(), sum(process.cpu_times()[:2])
            undo = server.send("workspace/executeCommand", {"command": "ghostline.undo", "arguments": [{}]})
            server.probe_until_answered(undo)
            seconds, busy = time.perf_counter() - began, sum(process.cpu_times()[:2]) - idle
            assert server.result(undo)["problems"] == []
            assert tree(project) == before
            memory, worst = peak_mebibytes(server.process.pid), server.take_stall()
            return (
                f"{seconds:.2f} s ({busy:.2f} s of processor), stall {worst * 1000:.0f} ms, {memory:.0f} MiB"
            )


if __name__ == "__main__":
    for name, prepare in LOADS.items():
        print(f"{name}: {measure(prepare, 1)}; a quarter: {measure(prepare, 0.25)}", flush=True)
