"""`kill -9` of a busy server at random points. The argument is how many kills, 200 by default.

The model reads and writes files without end, with a hook after each write, while the editor steers, queues
prompts and asks for completions. After each kill a new server goes on in the session. Every acknowledged
prompt must be there once, every result that the model had been sent must be sent again, but for the last
read, each of those writes must still be a pending hunk, and the model's service must accept the request. A
session lasts ten kills. To save time, each server is forked from a process that has done the imports, and
gets a socket as its stdio.
"""

import asyncio
import contextlib
import multiprocessing
import os
import socket
import sqlite3
import sys

from benchmarks.setting import scratch
from ghostline_lsp import cli
from ghostline_lsp.store.database import Database
from tests.support.completion import Filler
from tests.support.editor import Editor
from tests.support.kills import Killer, busy_settings

KILLS_A_SESSION = 10
PRELOADED = [
    "tests.support.editor",
    "ghostline_lsp.server.app",
    "ghostline_lsp.server.handlers",
    "ghostline_lsp.providers.wires.chat",
    "openai.resources.chat",
    "genai_prices",
    "psutil",
]
FORKS = multiprocessing.get_context("forkserver")


def serve(listener):
    connection, _ = listener.accept()
    for stream in (0, 1):
        os.dup2(connection.fileno(), stream)
    cli.main([])


class QuickEditor(Editor):
    async def launch(self, env):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self._forked = FORKS.Process(target=serve, args=(listener,), daemon=True)
            self._forked.start()
            await self.client.start_tcp(*listener.getsockname())

    async def kill(self):
        self._forked.kill()
        await asyncio.to_thread(self._forked.join)
        self.client.protocol.writer.close()
        with contextlib.suppress(ConnectionError):
            await self.client.stop()


async def main(kills):
    FORKS.set_forkserver_preload(PRELOADED)
    with scratch() as (project, model), contextlib.closing(Filler()) as filler:
        settings = model.settings() | busy_settings(filler)
        killers = [Killer(model, seed) for seed in range(kills // KILLS_A_SESSION + 1)]
        editor = await QuickEditor(project).start(settings, plugin=True)
        for number in range(kills):
            killer = killers[number // KILLS_A_SESSION]
            await killer.kill(editor)
            editor = await QuickEditor(project).start(settings, plugin=True)
            await killer.check(editor)
        await editor.kill()
        with contextlib.closing(sqlite3.connect(Database().path)) as store:
            assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            count = "SELECT count(*) FROM entries WHERE body LIKE '%Interrupted.%'"
            (interrupted,) = store.execute(count).fetchone()
    prompts = sum(len(killer.prompts) for killer in killers)
    print(f"{kills} kills: none of {prompts:,} acknowledged prompts lost, {interrupted} open calls closed")
    hunks = sum(killer.hunks for killer in killers)
    print(f"{hunks:,} pending hunks found again, {len(filler.requests):,} completions")


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 200))
