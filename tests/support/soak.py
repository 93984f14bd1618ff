"""Seeded runs in which one thing goes wrong while the user types, and what must hold after each."""

import asyncio
import json
import random
from collections import Counter
from threading import Event

import psutil

from ghostline_lsp.locations import state_folder
from tests.support.completion import Filler, type_a_line
from tests.support.editor import Editor
from tests.support.machine import eventually, is_running
from tests.support.model import call, calls, says

FAULTS = ["none", "cancel", "dropped stream", "unanswered prompt", "editor crash", "full disk"]
FILE, EMPTY = "notes.txt", "top\n\nbottom\n"
MAX_LINES = 60
"""Typed in one run. With no bound, a slow machine would fill the model's window."""
FORMATTER = f"text=$(sed s/^agent/Agent/ {FILE}); printf '%s\\n' \"$text\" > {FILE}"
HOOKS = {
    "PreToolUse": [{"command": "cat >/dev/null"}],
    "PostToolUse": [{"matcher": "Edit", "command": FORMATTER}],
}
HALF_A_REPLY = json.dumps({"message": {"role": "assistant", "content": "Half"}, "done": False}) + "\n"


class Soak:
    def __init__(self, project, model, seed):
        self.project, self.model, self.chance = project, model, random.Random(seed)
        self.temp = project.with_name("temp")
        self.temp.mkdir()
        self.outcomes = Counter()
        self._typed, self._prompts, self._session, self._number = [], [], None, 0
        self._text, self._review, self.filler = EMPTY, "before", Filler()
        (project / FILE).write_text(self._text)

    async def run(self, faults):
        await self._start()
        try:
            for fault in faults:
                self._number += 1
                self.outcomes[fault, await self._round(fault)] += 1
                await self._check()
        except AssertionError as failure:
            failure.add_note(f"in run {self._number} ({fault}), after {self.editor.messages[-3:]}")
            raise
        finally:
            await self.editor.stop()
            self.filler.close()
        self._check_leftovers()

    async def _start(self):
        self._review = "inline" if self._review == "before" else "before"
        settings = self.model.settings("ollama") | self.filler.completion | {"hooks": HOOKS}
        settings |= {
            "review": self._review,
            "rules": {"allow": ["run_command"], "ask": ["run_command(echo)"]},
        }
        self.editor = await Editor(self.project).start(settings, env={"TMPDIR": str(self.temp)})
        self.server = psutil.Process(self.editor.process.pid)
        self.editor.open(FILE)
        self.editor.type(FILE, self._text)

    async def _round(self, fault):
        """How the run ended. The fault strikes a random time after one of its three requests."""
        editor, strike_at = self.editor, self.chance.randrange(3)
        steps = [
            calls(call("read_file", path=FILE), call("run_command", command=f"sleep 600 & cat {FILE}")),
            calls("edit_file", path=FILE, edits=[{"old": "top\n", "new": f"top\nagent{self._number}.\n"}]),
            says("Done.", hold=Event() if fault in ("cancel", "editor crash") else None),
        ]
        if fault == "unanswered prompt" and self._review == "inline":  # where an edit does not ask
            steps.insert(2, calls("run_command", command="echo"))
        if fault == "dropped stream":
            steps.insert(strike_at, says("", body=HALF_A_REPLY))
        self.model.requests.clear()
        self.model.otherwise = lambda _: steps.pop(0)
        too_late = asyncio.Future()
        editor.choose = lambda _: too_late if fault == "unanswered prompt" else "Apply"
        asked = len(editor.prompts)

        self._prompts.append(prompt := f"prompt{self._number}.")
        started = await editor.command("ask", prompt=prompt, sessionId=self._session)
        self._session, reports = started["sessionId"], editor.client.progress_reports
        typing = asyncio.create_task(self._keep_typing())
        try:
            await eventually(lambda: len(self.model.requests) > strike_at or fault == "unanswered prompt")
            await asyncio.sleep(self.chance.expovariate(50))
            if fault == "unanswered prompt":
                await eventually(lambda: len(editor.prompts) > asked)
            if fault in ("cancel", "unanswered prompt"):
                await editor.command("cancel")
            elif fault == "full disk":  # no file can grow
                self.server.rlimit(psutil.RLIMIT_FSIZE, (0, psutil.RLIM_INFINITY))
            if fault != "editor crash":
                await eventually(
                    lambda: any(each.kind == "end" for each in reports.get(started["runId"], ()))
                )
        finally:
            typing.cancel()
            too_late.set_result("Apply")
        if fault == "editor crash":
            return await self._crash()
        self.server.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
        ending = reports[started["runId"]][-1].message
        assert "unexpected" not in ending, ending
        return "done" if "Done." in ending else "cancelled" if "Stopped." in ending else "failed"

    async def _keep_typing(self):
        for _ in range(MAX_LINES):
            self._typed.append(word := f"typed{len(self._typed)}.")
            type_a_line(self.editor, FILE, word)
            await asyncio.sleep(self.chance.expovariate(20))

    async def _crash(self):
        """The editor comes back with its unsaved text, as from a swap file."""
        children, self._text = self.server.children(recursive=True), self.editor.text(FILE)
        self.editor.process.stdin.close()
        await self.editor.process.wait()
        await self.editor.stop()
        await eventually(lambda: not any(map(is_running, children)))
        self._check_leftovers()
        await self._start()
        return "ended"

    async def _check(self):
        self.model.otherwise = says("Still here.")
        assert (await self.editor.ask("Are you there?", sessionId=self._session))["text"] == "Still here."
        if decision := self.chance.choice(["hunks.keep", "hunks.reject", None]):
            assert not (await self.editor.command(decision))["problems"]
            assert not await self.editor.command("hunks.list")
        words, history = self.editor.text(FILE).lower().split(), self.model.requests[-1].text
        assert [word for word in words if word.startswith("typed")] == self._typed
        assert len(set(words)) == len(words)
        counts = {prompt: history.count(prompt) for prompt in self._prompts}
        assert set(counts.values()) == {1}, counts
        await eventually(lambda: not self.server.children(), self.server.children)
        if len(self._prompts) == 6:  # before a request for a summary would take the script's replies
            self._session, self._prompts, self._typed = None, [], []
            self.editor.type(FILE, EMPTY)

    def _check_leftovers(self):
        left = [*self.temp.iterdir(), *state_folder().glob("views/*"), *self.project.iterdir()]
        assert left == [self.project / FILE], left
