"""Ghostline beside pi and a bare SDK loop, and its start beside bare pygls. `PI` names pi's executable.

A scripted Chat Completions service asks for 100 reads of different 1 kB files, one a reply. A round is from
the service's reply to the arrival of the next request; the figure is the median of five sessions' medians.
Memory is the process's resident peak at the last request. Ghostline runs as a language server with the usual
settings, storing every message. The bare loop posts a list of dicts through the OpenAI SDK, and does nothing
else. The agents take turns. Starts are medians of 21.
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from statistics import median

from benchmarks.setting import scratch
from benchmarks.wire import Server, peak_mebibytes
from tests.support import SERVER, calls, says

ROUNDS, SESSIONS, STARTS = 100, 5, 21
PROMPT = "Read the modules."
BARE_PYGLS = "from pygls.lsp.server import LanguageServer; LanguageServer('bare', '0').start_io()"
BARE_LOOP = """
import asyncio, json, pathlib, sys, openai
async def main():
    client = openai.AsyncOpenAI(base_url=sys.argv[1], api_key="x")
    messages = [{"role": "user", "content": "Go"}]
    while True:
        body = {"model": "scripted", "messages": messages, "stream": True}
        stream = await client.post(
            "/chat/completions", cast_to=object, body=body, stream=True, stream_cls=openai.AsyncStream[object]
        )
        made = [call async for chunk in stream for call in chunk["choices"][0]["delta"].get("tool_calls", ())]
        if not made:
            return
        messages.append({"role": "assistant", "tool_calls": made})
        text = pathlib.Path(json.loads(made[0]["function"]["arguments"])["path"]).read_text()
        messages.append({"role": "tool", "tool_call_id": made[0]["id"], "content": text})
asyncio.run(main())
"""


def ghostline(project, model):
    with Server(project, model.settings() | {"maxRounds": ROUNDS + 1}) as server:
        yield server.process
        server.ask(PROMPT)


def bare_loop(project, model):
    with subprocess.Popen([sys.executable, "-c", BARE_LOOP, f"{model.url}/v1"], cwd=project) as process:
        yield process


def pi(project, model):
    home = project.parent / "pi"
    (home / ".pi/agent").mkdir(parents=True, exist_ok=True)
    service = {"baseUrl": f"{model.url}/v1", "api": "openai-completions", "apiKey": "x"}
    service["models"] = [{"id": "scripted", "contextWindow": 1_000_000}]
    (home / ".pi/agent/models.json").write_text(json.dumps({"providers": {"local": service}}))
    offline = {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"}
    environment = {"HOME": str(home), "PATH": os.environ["PATH"], **offline}
    command = [find_pi(), "--model", "local/scripted", "-p", PROMPT]
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=project, env=environment, **quiet) as process:
        yield process


def find_pi():
    return os.environ.get("PI") or shutil.which("pi")


def session(agent, project, model):
    """Milliseconds a round, peak MiB, and the first request's kB."""
    running, peak = [], []
    model.requests.clear()
    model.script(
        *(calls("read" if agent is pi else "read_file", path=f"m{n}.py") for n in range(ROUNDS)),
        lambda _: peak.append(peak_mebibytes(running[0].pid)) or says("Done."),
    )
    for process in agent(project, model):
        running.append(process)
    sent = model.requests
    assert all(f"def scale{n}_0" in text for n, text in enumerate(sent[ROUNDS].tool_results))
    gaps = [later.arrived - earlier.answered for earlier, later in itertools.pairwise(sent)]
    return median(gaps) * 1000, peak[0], sent[0].size / 1000


def start(project, command):
    began = time.perf_counter()
    server = Server(project, command=command)
    took = time.perf_counter() - began
    server.process.kill()
    server.process.communicate()
    return took * 1000


def help_time():
    began = time.perf_counter()
    subprocess.run([*SERVER, "--help"], stdout=subprocess.DEVNULL, check=True)
    return (time.perf_counter() - began) * 1000


def main():
    agents = [ghostline, bare_loop, *[pi] * bool(find_pi())]
    with scratch() as (project, model):
        for n in range(ROUNDS):
            functions = (f"def scale{n}_{k}(value):\n    return value * {k}\n\n\n" for k in range(21))
            (project / f"m{n}.py").write_text("".join(functions))
        turns = [[session(agent, project, model) for agent in agents] for _ in range(SESSIONS)]
        figures = [list(map(median, zip(*each, strict=True))) for each in zip(*turns, strict=True)]
        for agent, (gap, memory, size) in zip(agents, figures, strict=True):
            ours = f"; Ghostline is {figures[0][0] / gap:.2f} and {figures[0][1] / memory:.2f} times that"
            line = f"{agent.__name__}: first request {size:.1f} kB, {gap:.2f} ms a round, {memory:.0f} MiB"
            print(line + ours * (agent is not ghostline))

        commands = (SERVER, [sys.executable, "-c", BARE_PYGLS])
        starts = [[start(project, command) for command in commands] for _ in range(STARTS)]
        ours, bare = map(median, zip(*starts, strict=True))
        print(f"spawn to `initialize`: {ours:.0f} ms, {ours / bare:.2f} times bare pygls's {bare:.0f} ms")
        print(f"--help: {median(help_time() for _ in range(STARTS)):.0f} ms")


if __name__ == "__main__":
    main()
