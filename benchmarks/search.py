"""`search_code` beside `rg --line-number` in a repository of 100,000 files, and under a pathological pattern.

The files are stretches of 40 lines of Python's standard library, in the page cache. The two take turns, and
the best of five counts. Ripgrep prints every hit, and the tool its first page. The tool's time is from the
call to its result. The pathological pattern backtracks exponentially on one line of a file; the event loop
is meanwhile asked to wake every millisecond.
"""

import asyncio
import random
import subprocess
import sysconfig
import time
from pathlib import Path

from benchmarks.setting import bench_in, milliseconds, scratch
from ghostline_lsp.messages import ToolCall
from ghostline_lsp.tools.searching import SearchCode
from ghostline_lsp.tools.toolbox import Toolbox
from tests.support.trees import write_tree

FILES, LINES, REPEATS = 100_000, 40, 5
SEARCHES = {
    "absent text": ({"query": "no_such_name"}, ["-F", "no_such_name"]),
    "rare text": ({"query": "def urlsplit("}, ["-F", "def urlsplit("]),
    "common text": ({"query": "return"}, ["-F", "return"]),
    "text that is not ASCII": ({"query": "Löwis"}, ["-F", "Löwis"]),
    "a regular expression": (
        {"query": r"class \w+Error\(.*Warn", "regex": True},
        [r"class \w+Error\(.*Warn"],
    ),
    "a rare file type": ({"query": "tabs", "file_pattern": "*.md"}, ["-F", "tabs", "-g", "*.md"]),
    "one folder": ({"query": "yield", "file_pattern": "package7/**"}, ["-F", "yield", "-g", "package7/**"]),
}


def fill(project):
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")) + sorted(
        Path(sysconfig.get_path("stdlib"), "urllib").glob("*.py")
    )
    lines = [line for path in modules for line in path.read_text("utf-8").splitlines(keepends=True)]
    for number, start in enumerate(random.Random(0).choices(range(len(lines)), k=FILES)):
        name = f"package{number // 2_000}/part{number // 40}/module{number}.py"
        write_tree(project, {name: "".join(lines[start : start + LINES])})
    write_tree(project, {".gitignore": "*.pyc\n", "README.md": "Use tabs.\n", "a.txt": "a" * 80 + "bc\n"})
    subprocess.run(["git", "init", "--quiet"], cwd=project, check=True)


async def ripgrep(project, arguments):
    subprocess.run(["rg", "--no-config", "--line-number", *arguments, "."], cwd=project, capture_output=True)


async def compare(project, search):
    for name, (arguments, flags) in SEARCHES.items():
        turns = [
            (await milliseconds(search(**arguments)), await milliseconds(ripgrep(project, flags)))
            for _ in range(REPEATS)
        ]
        ours, theirs = map(min, zip(*turns, strict=True))
        print(f"{name}: {ours:.0f} ms, rg {theirs:.0f} ms, {ours / theirs:.2f} ×")


async def pathological(search):
    start, stall = time.perf_counter(), 0
    searching = asyncio.create_task(search(query="(a|aa)+(?=c)$", regex=True, file_pattern="a.txt"))
    while not searching.done():
        stall = max(stall, await milliseconds(asyncio.sleep(0.001)))
    print(f"Pathological pattern, after {time.perf_counter() - start:.1f} s: {searching.result().text}")
    print(f"The event loop's longest wait meanwhile: {stall:.0f} ms")


async def main():
    with scratch() as (project, model):
        fill(project)
        async with bench_in(project, model) as bench, bench.project.scope(None) as (scope, _):

            def search(**arguments):
                return Toolbox(scope, [SearchCode]).run_one(ToolCall("1", "search_code", arguments))

            await compare(project, search)
            await pathological(search)


if __name__ == "__main__":
    asyncio.run(main())
