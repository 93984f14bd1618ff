"""Waits and memory in a repository of 100,000 files, and for one edit in a file of 50,000 lines.

The repository is that of `search`, and the reference is `rg --files` in it, the best of five. The server
has 15 s to itself after start-up. While it works, a code action is asked for every 5 ms, and the slowest
answer is its worst stall. A command or an edit is timed from the model's reply to its next request. Memory
is the resident peak.
"""

import itertools
import subprocess
import time
from statistics import median

from benchmarks.latency import CODE, rest
from benchmarks.search import fill
from benchmarks.setting import scratch
from benchmarks.wire import EditingClient, peak_mebibytes
from tests.support import calls, says

IDLE_SECONDS = 15
TYPED = ["", "m", "mo", "mod", "module7", "module777", "part12/", "py", "zz"]
EDITS = 9


def timed(work):
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def call_times(server, model, *replies):
    model.requests.clear()
    model.script(*replies, says("Done."))
    server.finish(server.probe_until_answered(server.start("Go.")))
    return [
        (later.arrived - earlier.answered) * 1000 for earlier, later in itertools.pairwise(model.requests)
    ]


def report(server, what):
    memory = peak_mebibytes(server.process.pid)
    print(f"{what}; stall {server.take_stall() * 1000:.0f} ms; {memory:.0f} MiB so far", flush=True)


def complete(server, typed):
    argument = {"command": "ghostline.complete", "arguments": [{"text": f"@{typed}"}]}
    return timed(lambda: server.request("workspace/executeCommand", argument))


def many_files():
    with scratch() as (project, model):
        fill(project)
        listing = ["rg", "--no-config", "--files"]
        rg = min(timed(lambda: subprocess.run(listing, cwd=project, capture_output=True)) for _ in range(5))
        print(f"rg --files: {rg:.0f} ms")
        with EditingClient(project, model.settings() | {"approval": "auto"}) as server:
            due = time.monotonic() + IDLE_SECONDS
            server.open("shapes.py", CODE)
            server.probe()  # The first answer waits for the server to load.
            server.take_stall()
            server.probe_until(lambda: time.monotonic() > due)
            report(server, "After start-up")

            commands = [calls("run_command", command=f"echo {n} > new.txt") for n in range(4)]
            first, *later = call_times(server, model, *commands)
            assert "new.txt" in model.requests[-1].tool_results[0]
            report(
                server, f"The first command: {first:.0f} ms, {first / rg:.1f} ×, then {median(later):.0f} ms"
            )

            first, times = complete(server, "x"), [complete(server, typed) for typed in TYPED]
            middle, worst = median(times) / rg, max(times) / rg
            report(
                server,
                f"Completion: {first / rg:.1f} × the first time, then {middle:.2f} ×, at worst {worst:.2f} ×",
            )
            rest(server)

            call_times(server, model, calls("search_code", query="return"))
            report(server, "A search")
            model.script(says("Done."))
            server.finish(server.probe_until_answered(server.start("Explain @map")))
            report(server, "@map, while the index is being made")


def one_edit(name):
    functions = (
        f"def step_{n}(value):\n    total = value + {n}\n    return total\n\n\n" for n in range(10_000)
    )
    with (
        scratch() as (project, model),
        EditingClient(project, model.settings() | {"approval": "auto"}) as server,
    ):
        (project / name).write_text("".join(functions))
        server.open("shapes.py", CODE)
        rest(server)
        edits = ({"old": f"value + {n}001\n", "new": "value - 1\n"} for n in range(1, EDITS + 1))
        times = call_times(server, model, *(calls("edit_file", path=name, edits=[edit]) for edit in edits))
        assert all(result.startswith("Edited") for result in model.requests[-1].tool_results)
        each = median(times) - server.answering_seconds * 1000 / EDITS
        report(server, f"An edit in 50,000 lines of {name}: {each:.0f} ms")
        return each


if __name__ == "__main__":
    print(f"Python takes {one_edit('large.py') / one_edit('large.txt'):.2f} × plain text")
    many_files()
