"""Building a request's context with `retrieval = "always"`, in an indexed repository of 10,000 files.

The files are stretches of 60 lines of Python's standard library. Before each of 30 requests one file changes.
The time covers all that goes with a request: checking every file for changes, updating the index, ranking,
reading the passages, the editor's state and AGENTS.md.
"""

import asyncio
import random
import subprocess
import sysconfig
from pathlib import Path

from benchmarks.setting import bench_in, milliseconds, scratch, spread
from ghostline_lsp.context.ask import Ask, Selection
from ghostline_lsp.context.gather import Turn, for_ask
from tests.support.trees import write_tree

FILES, LINES, REPEATS = 10_000, 60, 30
PROMPTS = (
    "Why does the parser raise an error when the file name has no value?",
    "Add a timeout to the socket connection and close it after a failure",
    "Where are command line arguments converted to their types?",
)
chance = random.Random(0)


def sources():
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    lines = [line for path in modules for line in path.read_text("utf-8").splitlines(keepends=True)]
    starts = [at for at, line in enumerate(lines) if line.startswith(("def ", "class "))]
    return {
        f"package{number // 500}/part{number // 20}/module{number}.py": "".join(lines[start : start + LINES])
        for number, start in enumerate(chance.choices(starts, k=FILES))
    }


async def main():
    with scratch() as (project, model):
        write_tree(project, (files := sources()) | {"AGENTS.md": "Use tabs.", ".gitignore": "*.pyc\n"})
        subprocess.run(["git", "init", "--quiet"], cwd=project, check=True)
        async with bench_in(project, model, retrieval="always") as bench:
            print(f"First index: {await milliseconds(bench.command('index', wait=True)) / 1000:.1f} s")

            async def build(ask):
                async with bench.project.scope(None) as (scope, history):
                    _, attachments = await for_ask(scope, ask, history, Turn(), "main")
                assert any(part.source == "passage" for part in attachments)

            times = []
            for number, name in enumerate(chance.sample(list(files), REPEATS + 1)):
                write_tree(project, {name: files[name] + "changed = True\n"})
                ask = Ask(PROMPTS[number % len(PROMPTS)], project / name, Selection(5, 5))
                times.append(await milliseconds(build(ask)))
    print(f"Context: {spread(times[1:])}")


if __name__ == "__main__":
    asyncio.run(main())
