"""How long the editor waits, measured at its end of the pipe.

An ask is timed from its sending to the arrival of its request at the scripted service, in five servers that
have each been idle until their processor time stood still. Code actions are asked for every 5 ms while the
server works in a repository of 10,000 files, until the work ends.
"""

import shutil
import time
from statistics import median, quantiles

import psutil

from benchmarks.context import sources
from benchmarks.setting import scratch, spread
from benchmarks.wire import Server
from tests.support import calls, says
from tests.support.trees import write_tree

SERVERS, ASKS = 5, 5
CODE = "def area(w, h):\n    return w + h\n" * 50
CURSOR = {"line": 1, "character": 0}


def rest(server):
    process, used = psutil.Process(server.process.pid), None
    while used != (used := process.cpu_times()):
        time.sleep(0.5)


def ask_times(project, model):
    with Server(project, model.settings()) as server:
        uri = server.open("shapes.py", CODE)
        for _ in range(ASKS):
            rest(server)
            model.script(says("Done."))
            began = time.perf_counter()
            server.ask("Fix the area", uri=uri)
            yield (model.requests[-1].arrived - began) * 1000


def action_times(project, model, replies, **settings):
    with Server(project, model.settings() | {"maxRounds": 1000} | settings) as server:
        place = {"textDocument": {"uri": server.open("shapes.py", CODE)}, "context": {"diagnostics": []}}
        rest(server)
        model.script(*replies, says("Done."))
        run = server.start("Work")
        while not server.is_answered(run):
            began = time.perf_counter()
            assert server.request(
                "textDocument/codeAction", place | {"range": {"start": CURSOR, "end": CURSOR}}
            )
            yield (time.perf_counter() - began) * 1000
            time.sleep(0.005)
        server.finish(run)
        assert all(event["status"] == "ok" for event in server.events if event["type"] == "tool_result")


def main():
    with scratch() as (project, model):
        write_tree(project, sources())
        (project / "shapes.py").write_text(CODE)
        first, *later = zip(*(list(ask_times(project, model)) for _ in range(SERVERS)), strict=True)
        print(f"ask to request, the first: {spread(first)}; later ones: {spread(sum(later, ()))}")

        names = sorted(str(path.relative_to(project)) for path in project.rglob("*.py"))
        searches = [calls("search_code", query=word) for word in ["self", "return", "import", "class"]]
        work = {
            "a run of 200 reads": ([calls("read_file", path=name) for name in names[:200]], {}),
            f"searches, {'with' if shutil.which('rg') else 'without'} ripgrep": (searches * 2, {}),
            "a search for symbols": ([calls("search_symbols", name="__init__")], {}),
            "indexing": ([calls("search_by_meaning", query="parse a header")], {"retrieval": "tool"}),
        }
        for name, (replies, settings) in work.items():
            times = list(action_times(project, model, replies, **settings))
            figures = (
                f"median {median(times):.1f} ms, p99 {quantiles(times, n=100, method='inclusive')[98]:.1f} ms"
            )
            print(f"codeAction during {name}: {figures}, of {len(times):,}")


if __name__ == "__main__":
    main()
