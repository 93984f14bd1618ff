"""Killing a server in the middle of its work, and checking what the next one finds."""

import asyncio
import itertools
import random
import re
import uuid

from tests.support.completion import type_a_line
from tests.support.model import call, calls, says


def busy_settings(filler):
    hooks = {"PostToolUse": [{"matcher": "Write", "command": "cat >/dev/null"}]}
    return filler.completion | {
        "approval": "auto",
        "contextTokens": 1_000_000,
        "review": "inline",
        "hooks": hooks,
    }


def busy(request):
    """Reads and writes for ever, and answers only the prompt `Check.`."""
    if request.text.count("Check.") > request.text.count("Checked."):
        return says("Checked.")
    name = f"{uuid.uuid4().hex}.txt"
    return calls(call("write_file", path=name, content="x\n" * 50), call("list_directory", path="."))


class Killer:
    def __init__(self, model, seed):
        model.otherwise = busy
        self._model, self._random, self._numbers = model, random.Random(seed), itertools.count()
        self.session_id = None
        self.prompts = []
        """Those that a server acknowledged."""
        self.hunks = 0
        """How many were found again after the last kill."""
        self.results = []
        """Those that the model was sent, but for the last read, which is stored a moment later."""

    async def kill(self, editor):
        """Steer and queue until a random number of events has come, and a random part of a round more."""
        self._model.requests.clear()
        editor.open("typed.txt", "x\n")
        editor.autosave = True
        await self._say(editor)
        talking = asyncio.create_task(self._talk(editor))
        events = len(editor.events) + self._random.randrange(25)
        while len(editor.events) < events:
            await asyncio.sleep(0.001)
        await asyncio.sleep(self._random.uniform(0, 0.01))
        await editor.kill()
        talking.cancel()
        await asyncio.gather(talking, return_exceptions=True)
        self.results = self._model.requests[-1].tool_results[:-1] if self._model.requests else []

    async def check(self, editor):
        """The session opens, takes a request that the model accepts, and holds all that was acknowledged."""
        outcome = await editor.ask("Check.", sessionId=self.session_id)
        assert outcome["text"] == "Checked.", (outcome, self._model.requests[-1].said_by("user")[-3:])
        shown = await editor.command("session.show", sessionId=self.session_id)
        texts = [message["text"] for message in shown["messages"]]
        assert [texts.count(prompt) for prompt in self.prompts] == [1] * len(self.prompts)
        assert self._model.requests[-1].tool_results[: len(self.results)] == self.results
        pending = {hunk["uri"] for hunk in await editor.command("hunks.list")}
        created = re.findall(r"^Created (\S+\.txt)", "\n".join(self.results), re.MULTILINE)
        assert pending >= set(map(editor.uri, created))
        self.hunks = len(created)
        assert (shown["waiting"], editor.received["question"]) == ([], [])

    async def _talk(self, editor):
        while True:
            await asyncio.sleep(self._random.uniform(0, 0.03))
            type_a_line(editor, "typed.txt", "x = ")
            await self._say(editor, queue=self._random.random() < 0.3)

    async def _say(self, editor, queue=False):
        prompt = f"Prompt {next(self._numbers)}"
        started = await editor.command("ask", prompt=prompt, sessionId=self.session_id, queue=queue)
        self.session_id = started["sessionId"]
        self.prompts.append(prompt)
