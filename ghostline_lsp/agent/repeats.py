"""Noticing a model that goes round in circles."""

import json
import re
from collections import deque
from collections.abc import Sequence

from ghostline_lsp.errors import LimitReached
from ghostline_lsp.messages import Attachment, ToolCall, ToolMessage
from ghostline_lsp.tools.toolbox import Toolbox

NUDGE_AT = 3
STOP_AT = 5
WINDOW_ROUNDS = 15
SLEEPS = re.compile(r"\bsleep \d")


class Repeats:
    def __init__(self, toolbox: Toolbox) -> None:
        self._edits = {name for name, tool in toolbox.tools.items() if tool.effect == "edit"}
        self._rounds: deque[set[int]] = deque(maxlen=WINDOW_ROUNDS)
        self._nudged: set[int] = set()

    def watch(self, calls: Sequence[ToolCall], results: Sequence[ToolMessage]) -> list[Attachment]:
        """Warn the model when a call keeps getting the same result. If it still goes on, stop the run."""
        this_round = {
            hash((call.name, json.dumps(call.arguments, sort_keys=True), result.text)): result
            for call, result in zip(calls, results, strict=True)
            if not _waits(call, result)
        }
        if any(self._is_progress(mark, result) for mark, result in this_round.items()):
            self._rounds.clear()
        self._rounds.append(set(this_round))
        nudges = []
        for mark, result in this_round.items():
            times = self._times(mark)
            if times >= STOP_AT:
                raise LimitReached(
                    f"Stopped: the model repeated “{result.title}” {times} times with the same result."
                )
            if times >= NUDGE_AT and mark not in self._nudged:
                self._nudged.add(mark)
                text = (
                    f"You have repeated this {result.name} call {times} times with the same result. "
                    "Do something different, or tell the user what blocks you."
                )
                nudges.append(Attachment("notice", text))
        return nudges

    def _is_progress(self, mark: int, result: ToolMessage) -> bool:
        return result.name in self._edits and result.status == "ok" and not self._times(mark)

    def _times(self, mark: int) -> int:
        return sum(mark in marks for marks in self._rounds)


def _waits(call: ToolCall, result: ToolMessage) -> bool:
    """Time has passed, so the same call is a new question. `maxRounds` still ends a wait for nothing."""
    if call.name == "check_job":
        return result.summary.endswith("is running")
    return (
        call.name == "run_command"
        and result.summary.startswith("exit code")
        and bool(SLEEPS.search(result.title))
    )
