"""How far a session's task has come, so that `/continue` can go on after a stop or a restart.

It is stored as notes in the history. Only this module knows their keys, which are the first release's.
"""

from dataclasses import asdict, dataclass, field

from ghostline_lsp.agent.plan import Plan
from ghostline_lsp.context.history import History
from ghostline_lsp.messages import Mode, Note, Strategy


@dataclass
class ApprovedPlan:
    plan: Plan
    strategy: Strategy
    steering: list[str] = field(default_factory=list)
    """What the user said to a parallel plan's workers. Those that start after a restart must hear it too."""


@dataclass
class Progress:
    approved: ApprovedPlan | None = None
    """The plan that is being carried out."""
    goal: str | None = None
    """What an iterative run must get past the auditor."""
    run_ids: list[str] = field(default_factory=list)
    """The runs that have worked on the task. The auditor judges all of their changes."""

    @property
    def unfinished(self) -> bool:
        return bool(self.approved or self.goal)

    @classmethod
    def load(cls, history: History) -> "Progress":
        progress = cls(goal=history.notes.get("goal"), run_ids=list(history.notes.get("runs") or ()))
        if stored := history.notes.get("plan"):
            progress.approved = ApprovedPlan(**{**stored, "plan": Plan.from_json(stored["plan"])})
        return progress

    async def save(self, history: History) -> None:
        """Store the parts that have changed."""
        values = {
            "plan": asdict(self.approved) if self.approved else None,
            "goal": self.goal,
            "runs": list(self.run_ids) or None,
        }
        if notes := [Note(key, value) for key, value in values.items() if value != history.notes.get(key)]:
            await history.append(*notes)


def last_mode(history: History) -> Mode:
    """The mode that this conversation was last in."""
    mode: Mode = history.notes.get("mode", "agent")
    return mode


def mode_change(mode: Mode) -> Note:
    return Note("mode", mode)
