"""What Ghostline adds to an inline completion, measured at the editor's end of the pipe.

The scripted model answers at once, and `completionDelay` is 0. Each round types a key in a file of 5,000
lines, with three more of that size open, and asks 20 ms later. Then it types the answer's first character,
and asks again, which the cache answers. The agent's run reads five files a second meanwhile.
"""

import itertools
import sys
import time
from statistics import median, quantiles

from benchmarks.latency import rest
from benchmarks.setting import scratch
from benchmarks.wire import Server
from tests.support import calls, says

ROUNDS = 200
ANSWER = "width * height"
HALF = "".join(f"def area_{n}(width, height):\n    return width * height + {n}\n" for n in range(1250))
PAUSE_SECONDS, AGENT_SECONDS = 0.02, 0.2


def rounds(server, uri, numbers):
    """The milliseconds of each answer from the model, and of each from the cache."""

    def ask(line, expected):
        document = {"uri": uri, "version": next(numbers)}
        change = {"text": f"{HALF}{line}\n{HALF}"}
        server.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
        time.sleep(PAUSE_SECONDS)
        place = {"textDocument": {"uri": uri}, "position": {"line": 2500, "character": len(line)}}
        began = time.perf_counter()
        answer = server.request("textDocument/inlineCompletion", place | {"context": {"triggerKind": 2}})
        took = (time.perf_counter() - began) * 1000
        assert [item["insertText"] for item in answer["items"]] == [expected]
        return took

    for _ in range(ROUNDS):
        line = f"size_{next(numbers)} = "
        yield ask(line, ANSWER), ask(line + ANSWER[0], ANSWER[1:])


def report(title, times):
    for source, some in zip(("model", "cache"), zip(*times, strict=True), strict=True):
        figures = f"median {median(some):.1f} ms, p95 {quantiles(some, n=20)[18]:.1f} ms"
        print(f"{title}, from the {source}: {figures}")


def measure(project, model, api):
    working, reads = True, itertools.count()

    def reply(request):
        del model.requests[:]
        if request.body["model"] == "filler":
            return says(ANSWER)
        time.sleep(AGENT_SECONDS)
        return calls("read_file", path=f"note_{next(reads) % 1000}.txt") if working else says("Done.")

    model.otherwise = reply
    settings = {"completionModel": "filler", "completionApi": api, "completionDelay": 0, "maxRounds": 10_000}
    with Server(project, model.settings("ollama" if api == "ollama" else "chat") | settings) as server:
        for name in "dcba":
            (project / f"{name}.py").write_text(f"{HALF}\n{HALF}")
            uri, numbers = server.open(f"{name}.py", f"{HALF}\n{HALF}"), itertools.count(2)
        rest(server)
        report(f"{api}, idle", rounds(server, uri, numbers))
        run = server.start("Read the notes")
        report(f"{api}, during a run", rounds(server, uri, numbers))
        assert not server.is_answered(run)
        working = False
        server.finish(run)


def main():
    sys.setswitchinterval(0.0002)  # The scripted model has threads in this process.
    with scratch() as (project, model):
        for number in range(1000):
            (project / f"note_{number}.txt").write_text(f"Note {number}\n")
        for api in sys.argv[1:] or ("completions", "infill", "ollama", "chat"):
            measure(project, model, api)


if __name__ == "__main__":
    main()
