"""One `edit_file` call on a 20,000-line buffer in which the user types meanwhile, from match to journal.

The call has three edits, and the user adds two lines while it is in flight, so it is refused as stale, merged
and sent again. The client is simulated in this process, and its time is included. The target is 100 ms.
"""

import argparse
import asyncio
import inspect
import random
import statistics
import tempfile
import time
from pathlib import Path

from ghostline_lsp.text.lines import split_lines
from tests.simulation.clock import InlineDatabase, VirtualLoop
from tests.simulation.desk import Desk
from tests.simulation.editors import HELIX

LINES = 20_000
TARGETS = (1_000, 10_000, 19_000)
REPEATS = 9


def files() -> dict[str, list[str]]:
    source = split_lines(inspect.getsource(argparse))
    return {
        "Python source": (source * (LINES // len(source) + 1))[:LINES],
        "20 distinct lines": random.Random(0).choices([f"value = {n}\n" for n in range(20)], k=LINES),
        "one line repeated": ["value = 0\n"] * LINES,
    }


async def measure(root: Path, database: InlineDatabase, lines: list[str]) -> float:
    for target in TARGETS:
        lines[target] = f"old_{target}()\n"
    desk = Desk(root, database, HELIX)
    path = await desk.open("large.txt", "".join(lines))
    typed = "".join(["# top\n", *lines[:15_000], "# below\n", *lines[15_000:]])
    pairs = [text for target in TARGETS for text in (f"old_{target}()", f"new_{target}()")]

    start = time.perf_counter()
    editing = asyncio.create_task(desk.edit(path, *pairs))
    await asyncio.sleep(0)
    desk.editor.set_text(desk.editor.buffers[path], typed)
    await editing
    seconds = time.perf_counter() - start

    expected = typed
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        expected = expected.replace(old, new)
    assert desk.editor.text(path) == expected
    return seconds


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        database = InlineDatabase(root / "journal.db")
        for name, lines in files().items():
            times = [await measure(root, database, lines) for _ in range(REPEATS)]
            print(f"{name}: {statistics.median(times) * 1000:.0f} ms (median of {REPEATS})")
        await database.aclose()


if __name__ == "__main__":
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        runner.run(main())
