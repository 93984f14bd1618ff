"""A plan, and its text form, which the user edits and which a model may write instead of calling the tool."""

import graphlib
import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import StepStatus

MAX_STEPS = 40
Complexity = Literal["simple", "moderate", "complex"]

_BLOCK = re.compile(r"^```+[ \t]*plan[ \t]*\r?\n(.*?)(?:^```+[ \t]*\r?$|\Z)", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"\**(goal|complexity|success(?: criteria)?|steps)\**:\**(.*)", re.IGNORECASE)
_STEP = re.compile(r"(\d+(?:\.\d+)*)[.)]\s+(\S.*)")
_NOTES = re.compile(r"\((?:after|tools)\b[^()]*\)", re.IGNORECASE)
_AFTER = re.compile(r"after\b([\d\s,.:&]|and|steps?)*", re.IGNORECASE)
_TOOLS = re.compile(r"tools\b:?([^;)]*)", re.IGNORECASE)


class BadPlan(GhostlineError):
    """The message says what to correct."""


@dataclass
class PlanStep:
    id: str
    title: str
    after: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    status: StepStatus = "pending"
    report: str = ""

    def __str__(self) -> str:
        notes = [
            f"{name}: {', '.join(values)}"
            for name, values in (("after", self.after), ("tools", self.tools))
            if values
        ]
        return f"{self.id}. {self.title}" + (f" ({'; '.join(notes)})" if notes else "")


@dataclass
class Plan:
    goal: str
    complexity: str
    success: list[str]
    steps: list[PlanStep]

    @classmethod
    def parse(cls, text: str) -> "Plan":
        sections = _sections(text)
        goal, success = " ".join(sections.get("goal", ())), sections.get("success", [])
        complexity = " ".join(sections.get("complexity", ())).strip(" .").lower()
        if not goal:
            raise BadPlan("It has no `Goal:`.")
        if complexity not in get_args(Complexity):
            raise BadPlan("Its `Complexity:` must be simple, moderate or complex.")
        if not success:
            raise BadPlan("It lists nothing under `Success:`.")
        return cls(goal, complexity, [line.lstrip("-* ") for line in success], parse_steps(text))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Plan":
        return cls(**{**stored, "steps": [PlanStep(**step) for step in stored["steps"]]})

    def __str__(self) -> str:
        lines = [f"Goal: {self.goal}", f"Complexity: {self.complexity}", "Success:"]
        return "\n".join([*lines, *(f"- {each}" for each in self.success), "Steps:", *map(str, self.steps)])

    def ready(self) -> list[PlanStep]:
        completed = {step.id for step in self.steps if step.status == "completed"}
        return [step for step in self.steps if step.status == "pending" and completed.issuperset(step.after)]

    @property
    def has_independent_steps(self) -> bool:
        order = graphlib.TopologicalSorter({step.id: step.after for step in self.steps})
        order.prepare()
        while len(ready := order.get_ready()) == 1:
            order.done(*ready)
        return bool(ready)

    def fail(self, step: PlanStep, status: StepStatus = "failed") -> None:
        """Mark a step as failed, and every step that depends on it as skipped."""
        step.status = status
        for later in self.steps:
            if step.id in later.after and later.status == "pending":
                self.fail(later, "skipped")

    def split(self, step: PlanStep, parts: list[PlanStep]) -> None:
        if "." in step.id or len(self.steps) + len(parts) - 1 > MAX_STEPS:
            raise BadPlan("This step cannot be broken down any further.")
        parts = [
            replace(
                part,
                id=f"{step.id}.{part.id}",
                after=[f"{step.id}.{each}" for each in part.after] or step.after,
            )
            for part in parts
        ]
        for later in self.steps:
            if step.id in later.after:
                later.after = [each for each in later.after if each != step.id] + [part.id for part in parts]
        place = self.steps.index(step)
        self.steps[place : place + 1] = parts


def plan_block(reply: str) -> str | None:
    blocks: list[str] = _BLOCK.findall(reply)
    return blocks[-1] if blocks else None


def parse_steps(text: str) -> list[PlanStep]:
    lines: list[str] = []
    for line in _sections(text).get("steps", ()):
        if _STEP.match(line) or not lines:
            lines.append(line)
        else:
            lines[-1] += f" {line}"
    if not 0 < len(lines) <= MAX_STEPS:
        raise BadPlan(f"It must have between 1 and {MAX_STEPS} numbered lines under `Steps:`.")
    steps = [_step(line) for line in lines]
    check_order(steps)
    return steps


def _sections(text: str) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    current: list[str] = []
    for line in map(str.strip, text.split("\n")):
        if heading := _HEADING.match(line):
            current = sections.setdefault(heading[1].lower().split()[0], [])
            line = heading[2].strip()
        if line:
            current.append(line)
    return sections


def _step(line: str) -> PlanStep:
    if not (found := _STEP.match(line)):
        raise BadPlan(f"A step starts with its number, as in `1. …`, unlike: {line[:80]}")
    notes = " ".join(_NOTES.findall(found[2]))
    after, tools = _AFTER.search(notes), _TOOLS.search(notes)
    ids = re.findall(r"\d+(?:\.\d+)*", after[0]) if after else []
    if after and not ids and not tools:  # only a remark, such as "(after the import)"
        return PlanStep(found[1], found[2])
    title = _NOTES.sub("", found[2]).strip()
    return PlanStep(found[1], title, ids, re.findall(r"\w+", tools[1]) if tools else [])


def check_order(steps: list[PlanStep]) -> None:
    graph = {step.id: step.after for step in steps}
    if len(graph) < len(steps):
        raise BadPlan("Two steps have the same number.")
    for step in steps:
        if missing := [each for each in step.after if each not in graph]:
            raise BadPlan(f"Step {step.id} comes after step {missing[0]}, which does not exist.")
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        raise BadPlan(f"These steps wait for each other: {' → '.join(error.args[1])}.") from None
