"""The server's resident memory over 1,000 rounds of one run, with a window of 32,000 tokens.

Each round reads another part of one of 200 files, so the conversation is compacted again and again.
"""

import asyncio

import psutil

from benchmarks.setting import scratch
from tests.support import calls, says
from tests.support.editor import Editor
from tests.support.trees import write_tree

ROUNDS, FILES = 1_000, 200


class Reader:
    def __init__(self, model, process):
        self.rounds = self.summaries = 0
        self._model, self._process = model, process

    def __call__(self, request):
        self._model.requests.clear()
        if not request.tool_names:
            self.summaries += 1
            return says("Goals: read everything. Open: the rest.")
        self.rounds += 1
        if self.rounds % 100 == 0:
            size = self._process.memory_info().rss / 2**20
            print(f"Round {self.rounds}: {size:.1f} MiB, after {self.summaries} summaries")
        if self.rounds == ROUNDS:
            return says("Done.")
        return calls("read_file", path=f"{self.rounds % FILES}.py", start_line=self.rounds // FILES + 1)


async def main():
    with scratch() as (project, model):
        write_tree(project, {f"{number}.py": f"value = compute({number})\n" * 80 for number in range(FILES)})
        settings = model.settings() | {"contextTokens": 32_000, "maxRounds": ROUNDS}
        editor = await Editor(project).start(settings, plugin=True)
        model.otherwise = Reader(model, psutil.Process(editor.process.pid))
        done = await editor.ask("Read everything.")
        await editor.stop()
    assert done["status"] == "done", done


if __name__ == "__main__":
    asyncio.run(main())
