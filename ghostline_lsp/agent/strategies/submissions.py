"""The tools with which a model hands in a plan, a step's result or a verdict.

They are offered only within a strategy that needs them, so a plain request does not pay for their schemas.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeVar

from pydantic import Field

from ghostline_lsp.agent.agent import Agent
from ghostline_lsp.agent.plan import MAX_STEPS, Complexity, Plan, PlanStep, check_order
from ghostline_lsp.agent.state import AgentScope
from ghostline_lsp.errors import GhostlineError, RunStopped
from ghostline_lsp.messages import AssistantMessage, ToolMessage
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.tools.arguments import validated
from ghostline_lsp.tools.base import Arguments, Result, Tool
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.tools.toolbox import Toolbox
from ghostline_lsp.wording import one_line

CORRECTIONS = 2
"""How often a submission that cannot be used goes back to the model."""
SUMMARY_CHARS = 120

Verdict = Literal["done", "needs_fix", "needs_information"]


class Submission(Tool):
    """A call that changes nothing. The strategy that asked for it reads its arguments."""

    effect = "read"

    @abstractmethod
    def check(self) -> str:
        """Returns a summary for the user. Raises `GhostlineError` to say what the model must correct."""

    async def run(self, scope: Scope, permit: Permit) -> Result:
        assert isinstance(scope, AgentScope)
        if scope.awaited_tool is not type(self):
            raise GhostlineError(f"Call {self.tool_name} only when you are asked to. Go on with your task.")
        return Result("Received.", one_line(self.check(), SUMMARY_CHARS))


class StepArguments(Arguments):
    title: str = Field(min_length=1, description="What to do, and in which files")
    after: list[int] = Field([], description="The steps that must finish first, counted from 1")
    tools: list[str] = Field([], description="The tools that it will need")


class SubmitPlan(Submission):
    """Propose a plan. Steps with no `after` between them may run at the same time."""

    tool_name = "submit_plan"

    goal: str = Field(min_length=1, description="One sentence")
    complexity: Complexity
    success: list[str] = Field(min_length=1, description="Things that can be checked at the end")
    steps: list[StepArguments] = Field(min_length=1, max_length=MAX_STEPS)

    def intent(self) -> Intent:
        return Intent("Propose a plan", internal=True)

    def check(self) -> str:
        return self.plan().goal

    def plan(self) -> Plan:
        success = list(map(_unwrapped, self.success))
        return Plan(_unwrapped(self.goal), self.complexity, success, numbered(self.steps))


class ReportStep(Submission):
    """End the plan's current step: it is done, it failed, or it is too large and is split into `steps`."""

    tool_name = "report_step"

    outcome: Literal["done", "failed", "split"]
    report: str = Field("", description="What you did, or why it cannot be done, in a line or two")
    steps: list[StepArguments] = Field([], max_length=MAX_STEPS)

    def intent(self) -> Intent:
        return Intent("Report on the step", internal=True)

    def check(self) -> str:
        if self.outcome == "split" and not numbered(self.steps):
            raise GhostlineError("To split the step, give its parts in `steps`.")
        return f"{self.outcome}: {self.report}" if self.report else self.outcome


class GiveVerdict(Submission):
    """End the audit."""

    tool_name = "give_verdict"

    verdict: Verdict
    findings: str = Field("", description="What must change, or what must be found out first")

    def intent(self) -> Intent:
        return Intent("Give the verdict", internal=True)

    def check(self) -> str:
        return self.verdict.replace("_", " ")


S = TypeVar("S", bound=Submission)


async def ask_for(agent: Agent, tool: type[S], instruction: str) -> tuple[S | None, str]:
    """Have the agent work until it calls `tool`, or stops. Returns that call, if any, and its last words."""
    submitted: S | None = None
    refusals = 0

    def has_submitted(results: Sequence[ToolMessage]) -> bool:
        nonlocal submitted, refusals
        reply = next(said for said in reversed(agent.history.messages) if isinstance(said, AssistantMessage))
        mine = [pair for pair in zip(reply.calls, results, strict=True) if pair[0].name == tool.tool_name]
        for call, result in mine:
            if result.status == "ok":
                submitted = validated(tool, call.arguments)
            elif (refusals := refusals + 1) > CORRECTIONS:
                raise RunStopped(
                    f"The model could not use {tool.tool_name}. {result.text} Try the direct strategy."
                )
        # If another call in the same reply failed, the model has yet to hear of it.
        return bool(mine) and all(result.status == "ok" for result in results)

    if agent.toolbox.tools.get(tool.tool_name) is not tool:  # a tool of the user's has the name
        return None, await agent.follow(instruction)
    toolbox = Toolbox(replace(agent.scope, awaited_tool=tool), agent.toolbox.tools.values())
    agent.tell(instruction)
    words = await replace(agent, toolbox=toolbox).answer(has_submitted)
    return submitted, words


def numbered(steps: Sequence[StepArguments]) -> list[PlanStep]:
    """Raises `BadPlan` if their order is impossible."""
    made = [
        PlanStep(str(number), _unwrapped(step.title), list(map(str, step.after)), step.tools)
        for number, step in enumerate(steps, 1)
    ]
    check_order(made)
    return made


def _unwrapped(text: str) -> str:
    """The user edits a plan as text, in which each part has one line."""
    return " ".join(text.split())
