"""What is counted of an attempt, and how it is printed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

EDIT_TOOLS = ("edit_file", "write_file")
ROW = "{:<28}{:>7}{:>11}{:>8}{:>11}{:>9}{:>10}{:>8}  {}"
HEADING = ROW.format(
    "task", "solved", "first try", "rounds", "tokens in", "out", "cost", "typing", ""
).rstrip()


@dataclass
class Score:
    task: str
    model: str = ""
    status: str = ""
    """How the run ended."""
    error: str | None = None
    solved: bool = False
    check_output: str | None = None
    edits: int = 0
    """Those that did not repeat a failed one."""
    edits_accepted: int = 0
    rounds: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    typing_survived: bool | None = None


@dataclass
class Tally:
    """Fills in a score from the events of its run."""

    score: Score
    _paths: dict[str, str] = field(default_factory=dict)
    _just_failed: set[str] = field(default_factory=set)

    def count(self, event: Any) -> None:
        score = self.score
        if event.type == "usage":
            score.rounds += 1
            score.model = score.model or event.model
            used = event.run
            score.input_tokens, score.output_tokens, score.cost = (
                used.inputTokens,
                used.outputTokens,
                used.cost,
            )
        elif event.type == "tool_call" and event.name in EDIT_TOOLS:
            self._paths[event.callId] = os.path.normpath(str(getattr(event.arguments, "path", "")))
        elif event.type == "tool_result" and event.name in EDIT_TOOLS:
            path, accepted = self._paths.pop(event.callId, ""), event.status == "ok"
            if path not in self._just_failed:
                score.edits += 1
                score.edits_accepted += accepted
            (self._just_failed.discard if accepted else self._just_failed.add)(path)


def row(name: str, scores: Sequence[Score]) -> str:
    """One task, or the total of several."""

    def total(figure: str) -> int:
        return sum(getattr(score, figure) for score in scores)

    costs = [score.cost for score in scores if score.cost is not None]
    typing = [score.typing_survived for score in scores if score.typing_survived is not None]
    return ROW.format(
        name,
        f"{total('solved')}/{len(scores)}",
        f"{total('edits_accepted')}/{total('edits')}",
        total("rounds"),
        f"{total('input_tokens'):,}",
        f"{total('output_tokens'):,}",
        f"${sum(costs):.4f}" if costs else "-",
        f"{sum(typing)}/{len(typing)}" if typing else "-",
        " ".join(sorted({score.status for score in scores} - {"done"})),
    ).rstrip()
