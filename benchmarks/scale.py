"""The usual load and ten times that, each in a fresh server: a run's time and the server's resident peak.

Each run reads, searches and answers. With many sessions, all run at once and make 20 reads each. Many files
are in `search`, and many rounds in `long_session`.
"""

import time

from benchmarks.latency import rest
from benchmarks.setting import scratch
from benchmarks.wire import Server, peak_mebibytes
from tests.support import call, calls, says

LOOK = [calls(call("read_file", path="f0.py"), call("search_code", query="needle")), says("Done.")]


def look_at(server, model, texts):
    for number, text in enumerate(texts):
        (server.project / f"f{number}.py").write_text(text)
        uri = server.open(f"f{number}.py", f"{text}needle = {number}\n")
    rest(server)
    model.script(*LOOK)
    began = time.perf_counter()
    server.ask("Look", uri=uri)
    assert "needle = " in model.requests[-1].tool_results[1]
    return began


def unsaved_buffers(server, model, scale):
    return look_at(server, model, ["value = compute(1, 2)\n" * 500] * (50 * scale))


def large_file(server, model, scale):
    return look_at(server, model, ["".join(f"v{n:07} = compute(1)\n" for n in range(45_000 * scale))])


def long_line(server, model, scale):
    return look_at(server, model, ["a=f(1,2);" * 55_500 * scale + "\n"])


def sessions(server, model, scale):
    for number in range(20):
        (server.project / f"f{number}.py").write_text("value = compute(1, 2)\n" * 50)
    model.otherwise = lambda request: (
        calls("read_file", path=f"f{done}.py") if (done := len(request.tool_results)) < 20 else says("Done.")
    )
    rest(server)
    began = time.perf_counter()
    for run in [server.start("Read") for _ in range(2 * scale)]:
        server.finish(run)
    return began


LOADS = {
    "50 and 500 unsaved buffers": unsaved_buffers,
    "a 1 and a 10 MB buffer": large_file,
    "a 0.5 and a 5 MB line": long_line,
    "2 and 20 sessions at once": sessions,
}


def measure(load, scale):
    with scratch() as (project, model), Server(project, model.settings()) as server:
        began = load(server, model, scale)
        return f"{(time.perf_counter() - began) * 1000:,.0f} ms, {peak_mebibytes(server.process.pid):.0f} MiB"


if __name__ == "__main__":
    for name, load in LOADS.items():
        print(f"{name}: {measure(load, 1)}; {measure(load, 10)}", flush=True)
