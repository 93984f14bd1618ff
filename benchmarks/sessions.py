"""Each session command, on a store of 1,000 sessions of 100 messages, all in one workspace.

The messages are stretches of Python's own documentation: prompts of 200 characters, replies of 600 and tool
results of 2,000. Each command runs in this process on 30 sessions chosen at random, after one
run that is not counted. The time is from the arguments to the result, without JSON-RPC.
"""

import asyncio
import random
from pydoc_data.topics import topics

from benchmarks.setting import bench_in, milliseconds, scratch, spread
from ghostline_lsp.messages import AssistantMessage, ToolCall, ToolMessage, UserMessage
from ghostline_lsp.store.entries import Node
from ghostline_lsp.store.writer import SessionWriter

SESSIONS, MESSAGES, REPEATS = 1_000, 100, 30
PROSE = " ".join(topics.values())
chance = random.Random(0)


def words(size):
    start = chance.randrange(len(PROSE) - size)
    return PROSE[start : start + size]


def conversation():
    for turn in range(MESSAGES // 4):
        yield UserMessage(words(200))
        yield AssistantMessage(words(600), (ToolCall(str(turn), "read_file", {"path": "a.py"}),))
        yield ToolMessage(str(turn), "read_file", words(2_000))
        yield AssistantMessage(words(600))


async def operations(bench, session_id):
    """By their names, each a function that starts it."""
    session = {"sessionId": session_id}
    middle = {"messageId": (await bench.command("session.show", **session))["messages"][MESSAGES // 2]["id"]}
    exported = await bench.command("session.export", **session, format="json")
    writer = SessionWriter(bench.project.database, session_id)

    async def append():
        await writer.claim()
        await writer.append([UserMessage(words(200))], None)
        await writer.release()

    def command(name, **argument):
        return lambda: bench.command(f"session.{name}", **argument)

    return {
        "new": command("new"),
        "list": command("list"),
        "search, a common word": command("list", query="the"),
        "search, two rare words": command("list", query="coroutine breakpoint"),
        "show": command("show", **session),
        "resume": command("resume", **session),
        "claim, append and release": append,
        "rename": command("rename", **session, title="Renamed"),
        "fork": command("fork", **session, **middle),
        "go to a message": command("goto", **session, **middle),
        "branches": command("branches", **session),
        "export as Markdown": command("export", **session),
        "export as JSON": command("export", **session, format="json"),
        "import": command("import", **exported),
        "delete": command("delete", **session),
    }


async def main():
    with scratch() as (project, model):
        async with bench_in(project, model) as bench:
            bench.project.listeners.clear()
            ids = []
            for _ in range(SESSIONS):
                nodes = [Node(at + 1, at or None, None, 1, entry) for at, entry in enumerate(conversation())]
                ids.append(await bench.project.sessions.create_from(words(50), nodes, MESSAGES))
            times = {}
            for session_id in chance.sample(ids, REPEATS + 1):
                for name, start in (await operations(bench, session_id)).items():
                    times.setdefault(name, []).append(await milliseconds(start()))
    for name, each in times.items():
        print(f"{name}: {spread(each[1:])}")


if __name__ == "__main__":
    asyncio.run(main())
