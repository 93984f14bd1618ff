"""`kill -9` of a busy server at random points. The argument is how many kills, 200 by default.

The model reads and writes files without end while the editor steers and queues prompts. After each kill a
new server goes on in the session. Every acknowledged prompt must be there once, every result that the model
had been sent must be sent again, and the model's service must accept the request. A session lasts ten kills.
Each kill takes a server's start, so this runs for some minutes.
"""

import asyncio
import contextlib
import sqlite3
import sys

from benchmarks.setting import scratch
from ghostline_lsp.store.database import Database
from tests.support.editor import Editor
from tests.support.kills import Killer

KILLS_A_SESSION = 10


async def main(kills):
    with scratch() as (project, model):
        settings = model.settings() | {"approval": "auto", "contextTokens": 1_000_000}
        killers = [Killer(model, seed) for seed in range(kills // KILLS_A_SESSION + 1)]
        editor = await Editor(project).start(settings, plugin=True)
        for number in range(kills):
            killer = killers[number // KILLS_A_SESSION]
            await killer.kill(editor)
            await editor.stop()
            editor = await Editor(project).start(settings, plugin=True)
            await killer.check(editor)
        await editor.stop()
        with contextlib.closing(sqlite3.connect(Database().path)) as store:
            assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            count = "SELECT count(*) FROM entries WHERE body LIKE '%Interrupted.%'"
            (interrupted,) = store.execute(count).fetchone()
    prompts = sum(len(killer.prompts) for killer in killers)
    print(f"{kills} kills: none of {prompts:,} acknowledged prompts lost, {interrupted} open calls closed")


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 200))
