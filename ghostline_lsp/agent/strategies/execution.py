"""Carrying out a plan: step by step in the conversation, or side by side in sub-agents."""

import asyncio
import re
from dataclasses import asdict
from typing import Any

from ghostline_lsp.agent import system_prompt
from ghostline_lsp.agent.agent import Agent
from ghostline_lsp.agent.strategies.audit import work_until_audited
from ghostline_lsp.agent.strategies.plan import BadPlan, Plan, PlanStep, parse_steps, plan_block
from ghostline_lsp.agent.subagents import subagent, under_heading
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.errors import LimitReached
from ghostline_lsp.events import Step
from ghostline_lsp.messages import Strategy
from ghostline_lsp.wording import one_line

_FAILED = re.compile(r"^[ *#]*FAILED[* ]*:", re.MULTILINE)


class Execution:
    """Its progress is stored with the session at every change, so it can go on after a restart."""

    def __init__(self, lead: Agent, plan: Plan, strategy: Strategy) -> None:
        self.plan, self.strategy = plan, strategy
        self._lead = lead
        self._settings = lead.scope.settings

    @classmethod
    def restore(cls, lead: Agent, stored: dict[str, Any]) -> "Execution":
        plan = Plan.from_json(stored["plan"])
        for step in plan.steps:
            if step.status == "in_progress":
                step.status = "pending"
        return cls(lead, plan, stored["strategy"])

    async def run(self) -> None:
        parallel = self.strategy == "parallel"
        running: set[asyncio.Task[None]] = set()
        try:
            while True:
                free = (self._settings.max_parallel if parallel else 1) - len(running)
                starting = self.plan.ready()[:free]
                for step in starting:
                    step.status = "in_progress"
                await self._record()
                running |= {
                    asyncio.create_task((self._alone if parallel else self._here)(step)) for step in starting
                }
                if not running:
                    return
                finished, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                for task in finished:
                    task.result()
                running -= finished
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
            if running:
                await self._record()

    async def _here(self, step: PlanStep) -> None:
        self._settle(step, await self._attempt(self._lead, step))

    async def _alone(self, step: PlanStep) -> None:
        reports = "".join(
            f"\nReport of step {each.id}: {each.report}" for each in self.plan.steps if each.id in step.after
        )
        async with under_heading(self._lead, f"Step {step.id}: {one_line(step.title, 80)}") as heading:
            worker = await subagent(
                heading.scope, Ask(system_prompt.STEP_ALONE.format(plan=self.plan, reports=reports))
            )
            try:
                report = await self._attempt(worker, step)
                if self._settings.audit_steps and not _FAILED.search(report) and not plan_block(report):
                    # The check command waits for the whole plan: other steps are still half done.
                    task = system_prompt.AUDIT_STEP.format(title=step.title, goal=self.plan.goal)
                    audit = await work_until_audited(self._lead, worker, task, None)
                    report = report if audit.passed else f"FAILED: the audit found: {audit.findings}"
            except LimitReached as limit:
                self._lead.scope.meter.check()  # a spent budget stops the run, and leaves the step to do
                report = f"FAILED: {limit}"
            self._settle(step, report)
            heading.status = "error" if step.status == "failed" else "ok"

    async def _attempt(self, worker: Agent, step: PlanStep) -> str:
        report = await worker.follow(system_prompt.STEP.format(id=step.id, title=step.title))
        if _FAILED.search(report) and self._settings.reflect:
            from ghostline_lsp.context.sources.memory import remember

            lesson = await worker.follow(system_prompt.REFLECT)
            await remember(worker.scope, f"{one_line(step.title, 120)}: {lesson}", "failed")
            return await worker.follow(system_prompt.TRY_AGAIN)
        return report

    def _settle(self, step: PlanStep, report: str) -> None:
        step.report = report
        if (block := plan_block(report)) is not None:
            try:
                self.plan.split(step, parse_steps(block))
            except BadPlan as error:
                step.report = f"FAILED: it could not be broken down. {error}"
                self.plan.fail(step)
        elif _FAILED.search(report):
            self.plan.fail(step)
        else:
            step.status = "completed"

    async def _record(self) -> None:
        await self._lead.history.note("plan", {"plan": asdict(self.plan), "strategy": self.strategy})
        await self._lead.scope.run.show_steps(
            Step(each.id, each.title, each.status) for each in self.plan.steps
        )
