"""Carrying out a plan: step by step in the conversation, or side by side in sub-agents."""

import asyncio
from dataclasses import dataclass

from ghostline_lsp.agent import system_prompt
from ghostline_lsp.agent.agent import Agent
from ghostline_lsp.agent.plan import BadPlan, PlanStep, parse_steps, plan_block
from ghostline_lsp.agent.progress import ApprovedPlan
from ghostline_lsp.agent.strategies.audit import work_until_audited
from ghostline_lsp.agent.strategies.submissions import ReportStep, ask_for, numbered
from ghostline_lsp.agent.subagents import subagent, under_heading
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.errors import LimitReached
from ghostline_lsp.events import Step
from ghostline_lsp.wording import one_line


@dataclass(frozen=True)
class StepResult:
    report: str
    failed: bool = False
    parts: tuple[PlanStep, ...] = ()
    """The smaller steps that replace one that was too large."""


class Execution:
    """Progress is stored with the session at every change, so the plan can go on after a restart."""

    def __init__(self, lead: Agent, approved: ApprovedPlan) -> None:
        self._lead, self._approved, self._plan = lead, approved, approved.plan
        self._settings = lead.scope.settings
        self._parallel = approved.strategy == "parallel"
        self._earlier_steering = list(approved.steering)

    async def run(self) -> None:
        for step in self._plan.steps:
            if step.status == "in_progress":  # an earlier run was interrupted in it
                step.status = "pending"
        do_step = self._do_in_worker if self._parallel else self._do_in_conversation
        running: set[asyncio.Task[None]] = set()
        try:
            while True:
                free = (self._settings.max_parallel if self._parallel else 1) - len(running)
                starting = self._plan.ready()[:free]
                for step in starting:
                    step.status = "in_progress"
                await self._record()
                running |= {asyncio.create_task(do_step(step)) for step in starting}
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

    async def _do_in_conversation(self, step: PlanStep) -> None:
        self._settle(step, await self._attempt(self._lead, step))

    async def _do_in_worker(self, step: PlanStep) -> None:
        background = [
            *(
                f"Report of step {each.id}: {each.report}"
                for each in self._plan.steps
                if each.id in step.after
            ),
            *(system_prompt.EARLIER_STEERING.format(said=said) for said in self._earlier_steering),
        ]
        ask = Ask(system_prompt.WORKER.format(plan=self._plan, background="\n".join(background)))
        async with under_heading(self._lead, f"Step {step.id}: {one_line(step.title, 80)}") as heading:
            worker = await subagent(heading.scope, ask, extra_tools=[ReportStep])
            try:
                result = await self._attempt(worker, step)
                if self._settings.audit_steps and not (result.failed or result.parts):
                    # The check command waits for the whole plan, because other steps are still half done.
                    task = system_prompt.AUDIT_STEP.format(title=step.title, goal=self._plan.goal)
                    audit = await work_until_audited(self._lead, worker, task, None)
                    if not audit.passed:
                        result = StepResult(f"The audit found: {audit.findings}", failed=True)
            except LimitReached as limit:
                self._lead.scope.meter.check()  # a spent budget stops the run, and leaves the step to do
                result = StepResult(str(limit), failed=True)
            self._settle(step, result)
            heading.status = "error" if step.status == "failed" else "ok"

    async def _attempt(self, worker: Agent, step: PlanStep) -> StepResult:
        result = await _work_on(worker, system_prompt.STEP.format(id=step.id, title=step.title))
        if result.failed and self._settings.reflect:
            from ghostline_lsp.context.sources.memory import remember

            lesson = await worker.follow(system_prompt.REFLECT)
            await remember(worker.scope, f"{one_line(step.title, 120)}: {lesson}", "failed")
            return await _work_on(worker, system_prompt.TRY_AGAIN)
        return result

    def _settle(self, step: PlanStep, result: StepResult) -> None:
        step.report = result.report
        if result.failed:
            self._plan.fail(step)
        elif not result.parts:
            step.status = "completed"
        else:
            try:
                self._plan.split(step, list(result.parts))
            except BadPlan as error:
                self._settle(step, StepResult(str(error), failed=True))

    async def _record(self) -> None:
        run = self._lead.scope.run
        if self._parallel:
            self._approved.steering = [*self._earlier_steering, *(ask.prompt for ask in run.inbox)]
        await run.save_progress()
        await run.show_steps(Step(each.id, each.title, each.status) for each in self._plan.steps)


async def _work_on(worker: Agent, instruction: str) -> StepResult:
    """Only the tool can say that a step failed: a reply may well quote a failure that the step has fixed."""
    call, words = await ask_for(worker, ReportStep, instruction)
    if call:
        parts = numbered(call.steps) if call.outcome == "split" else []
        return StepResult(call.report or words, call.outcome == "failed", tuple(parts))
    if (block := plan_block(words)) is None:
        return StepResult(words)
    try:
        return StepResult(words, parts=tuple(parse_steps(block)))
    except BadPlan as error:
        return StepResult(f"It could not be split. {error}", failed=True)
