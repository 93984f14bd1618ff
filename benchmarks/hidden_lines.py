"""Hides lines of your repository, and asks your completion model for them, as an editor would.

It uses your settings, sends no secret or denied file, and changes nothing. The model's usual price applies.
"""

import argparse
import asyncio
import random
import statistics
import subprocess
import time
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.predict.completion import Completer, Cursor
from ghostline_lsp.predict.context import Context
from ghostline_lsp.predict.service import Service, meter_for
from ghostline_lsp.runtime import Project
from ghostline_lsp.terminal.disk import DiskEditor
from ghostline_lsp.terminal.users import Nobody
from ghostline_lsp.text.lines import with_lf
from ghostline_lsp.workspace.recent import RecentEdits

COMMENTS = ("#", "//", "/*", "*", "--", ";", '"""')
PROSE_AND_DATA = {"", ".csv", ".json", ".lock", ".md", ".rst", ".svg", ".txt"}
LINE_LENGTHS = range(12, 121)


async def hidden_lines(project, context, seed):
    """Without end: a cursor after a line's first word, and the rest of that line, which the text lacks."""
    listed = subprocess.run(["git", "ls-files", "-z"], cwd=project.workspace.root, capture_output=True)
    names = listed.stdout.decode(errors="replace").split("\0")[:-1]
    paths = [project.workspace.resolve(name) for name in names if Path(name).suffix not in PROSE_AND_DATA]
    paths, chance = list(filter(context.may_send, paths)), random.Random(seed)
    while paths:
        path = chance.choice(paths)
        try:
            lines = with_lf((await project.workspace.read(path)).text).split("\n")
        except GhostlineError:
            lines = []
        if not (code := [number for number, line in enumerate(lines) if is_code(line.strip())]):
            paths.remove(path)
            continue
        number = chance.choice(code)
        hidden = lines[number].split(maxsplit=1)[1]
        before = "\n".join(lines[: number + 1]).removesuffix(hidden)
        yield Cursor(path, "\n".join([before, *lines[number + 1 :]]), len(before)), hidden.strip()
    raise GhostlineError("No lines of code were found. Name a folder with files that Git tracks.")


def is_code(line):
    return len(line) in LINE_LENGTHS and " " in line and not line.startswith(COMMENTS)


async def measure(project, count, seed):
    await project.reload()
    settings, workspace = project.settings, project.workspace
    if not settings.completion_model:
        raise GhostlineError("There is no `completionModel`. Set it in config.toml, or give --model.")
    context = Context(
        workspace,
        RecentEdits(lambda _: None),
        lambda path: workspace.contains(path) and project.may_read(path),
    )
    meter = meter_for(workspace, settings)
    service = Service(settings, settings.completion_model, settings.completion_api, meter, lambda: None)
    completer, places = Completer(context, service), hidden_lines(project, context, seed)
    offered, exact, times = 0, 0, []
    try:
        for _ in range(count + 1):
            cursor, hidden = await anext(places)
            began = time.perf_counter()
            line = (await completer.ask(cursor)).partition("\n")[0].strip()
            if service.problem:
                raise GhostlineError(service.problem)
            if times:  # The first request loads the model, and does not count.
                offered, exact = offered + bool(line), exact + (line == hidden)
            times.append((time.perf_counter() - began) * 1000)
    finally:
        await service.aclose()
    times = sorted(times[1:])
    print(f"{settings.completion_model} over {service.api}, {count} hidden lines")
    print(f"exact {exact} ({exact / count:.0%}), different {offered - exact}, silent {count - offered}")
    print(f"latency: median {statistics.median(times):.0f} ms, p95 {times[count * 95 // 100]:.0f} ms")
    print("cost: " + ("unknown" if meter.usage.cost is None else f"${meter.usage.cost:.4f}"))


async def main():
    parser = argparse.ArgumentParser("python -m benchmarks.hidden_lines", description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--lines", type=int, default=100, help="how many to hide; by default 100")
    parser.add_argument("--seed", type=int, default=0, help="the same seed hides the same lines")
    parser.add_argument("--model", help="in place of `completionModel`")
    parser.add_argument("--api", help="in place of `completionApi`")
    given = parser.parse_args()
    if given.lines < 1 or not given.repository.is_dir():
        parser.error("give a folder, and 1 or more --lines")
    flags = {"the flags": {"completionModel": given.model, "completionApi": given.api}}
    project = Project(DiskEditor(), Nobody(print, print), [given.repository], flags)
    try:
        await measure(project, given.lines, given.seed)
    except GhostlineError as error:
        raise SystemExit(str(error)) from None
    finally:
        await project.aclose()


if __name__ == "__main__":
    asyncio.run(main())
