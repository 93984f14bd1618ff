"""How a request becomes work. Every strategy is built from the one loop."""

from collections import deque
from dataclasses import replace

from ghostline_lsp.agent import system_prompt
from ghostline_lsp.agent.agent import Agent
from ghostline_lsp.agent.direct import call_directly
from ghostline_lsp.agent.finish import FinishCheck, finish
from ghostline_lsp.agent.plan import Plan
from ghostline_lsp.agent.progress import ApprovedPlan
from ghostline_lsp.agent.reminder import remind_to_finish
from ghostline_lsp.agent.state import AgentScope, RunState
from ghostline_lsp.agent.strategies.audit import work_until_audited
from ghostline_lsp.agent.strategies.execution import Execution
from ghostline_lsp.agent.strategies.planning import draw_up
from ghostline_lsp.agent.strategies.submissions import ReportStep, SubmitPlan
from ghostline_lsp.agent.subagents import Delegate, DelegateByName
from ghostline_lsp.agent.todos import SetTodos
from ghostline_lsp.agent.toolset import tools_for, with_extra
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.history import History
from ghostline_lsp.errors import LimitReached, RunStopped
from ghostline_lsp.events import Notice
from ghostline_lsp.extensions.files import discover
from ghostline_lsp.extensions.markdown.agents import AGENTS
from ghostline_lsp.messages import Attachment, Strategy, UserMessage
from ghostline_lsp.settings import Settings
from ghostline_lsp.tools.asking import AskUser
from ghostline_lsp.tools.base import Tool
from ghostline_lsp.tools.toolbox import Toolbox
from ghostline_lsp.wording import one_line
from ghostline_lsp.workspace.workspace import Workspace


async def own_tools(settings: Settings, workspace: Workspace) -> list[type[Tool]]:
    """The lead agent's tools that sub-agents do not get."""
    delegate = DelegateByName if (await discover(AGENTS, workspace)).items else Delegate
    offered: dict[type[Tool], bool] = {delegate: settings.delegate, SetTodos: settings.todos, AskUser: True}
    return [tool for tool in offered if offered[tool]]


async def lead_tools(scope: AgentScope) -> list[type[Tool]]:
    return with_extra(await tools_for(scope), await own_tools(scope.settings, scope.workspace))


async def run_request(scope: AgentScope, history: History, inbox: deque[Ask]) -> str:
    """Do what the first request in the inbox asks, and return the last reply. Steering arrives behind it."""
    ask, run = inbox[0], scope.run
    run.inbox = inbox
    tools = await lead_tools(scope)
    if ask.call:
        scope = replace(scope, shell=replace(scope.shell, lets_go_on=False))
        return await call_directly(scope, history, Toolbox(scope, tools), inbox)
    lead, reply = await _work_on(scope, history, tools, inbox)
    return await finish(lead.in_mode(run.mode), reply, _finish_checks())


def _finish_checks() -> list[FinishCheck]:
    """Made anew for each request, so that a check can count its own objections."""
    return [remind_to_finish, _stop_hooks]


async def _stop_hooks(lead: Agent, reply: str) -> Attachment | None:
    return await lead.scope.hooks.before_stop(lead.scope, reply)


async def _work_on(
    scope: AgentScope, history: History, tools: list[type[Tool]], inbox: deque[Ask]
) -> tuple[Agent, str]:
    """Returns the lead agent and its last reply."""
    ask, run = inbox[0], scope.run
    # Both at once, so that the request's prefix stays the same from planning to the last step.
    planning_tools = with_extra(tools, [SubmitPlan, ReportStep])

    progress = run.progress
    still_planning = scope.mode == "plan" and not progress.approved
    if ask.prompt == system_prompt.CONTINUE and not still_planning:
        lead = await Agent.create(scope, history, planning_tools if progress.approved else tools, inbox)
        return lead, await _resume(lead)

    strategy = ask.strategy or scope.settings.strategy
    progress.approved = progress.goal = None  # a new request drops an unfinished task
    if scope.mode in ("ask", "edit") or (scope.mode, strategy) == ("agent", "direct"):
        await run.save_progress()
        lead = await Agent.create(scope, history, tools, inbox)
        return lead, await lead.answer()
    progress.run_ids = [run.id]
    if (scope.mode, strategy) == ("agent", "iterative"):
        progress.goal = ask.prompt
        await run.save_progress()
        lead = await Agent.create(scope, history, tools, inbox)
        return lead, await _iterate(lead)
    await run.save_progress()
    lead = await Agent.create(scope, history, planning_tools, inbox)
    return lead, await _plan_first(lead, strategy)


async def _iterate(lead: Agent) -> str:
    check = lead.scope.settings.check_command
    must_pass = f" {system_prompt.CHECKED.format(check=check)}" if check else ""
    lead.tell(system_prompt.AUDITED + must_pass)
    return await _resume(lead)


async def _plan_first(lead: Agent, strategy: Strategy) -> str:
    scope = lead.scope
    ask_user = scope.mode == "plan" or scope.settings.approval != "auto"
    if (scope.mode, strategy) == ("agent", "auto"):
        plan = await draw_up(lead, system_prompt.CHOOSE, ask_user=ask_user)
    else:
        plan = await draw_up(lead.in_mode("plan"), system_prompt.PLAN, ask_user=ask_user)
    if strategy == "auto":
        strategy, why = _pick(plan)
        scope.emit(Notice(f"Strategy: {strategy}, since {why}."))
    if isinstance(plan, str):
        return plan
    if strategy != "parallel":
        lead.tell(system_prompt.APPROVED.format(plan=plan))
    return await _execute(_allow_changes(lead), ApprovedPlan(plan, strategy))


def _pick(plan: Plan | str) -> tuple[Strategy, str]:
    if isinstance(plan, str):
        return "direct", "no plan was needed"
    if plan.complexity != "complex":
        return "planned", f"the task is {plan.complexity}"
    if plan.has_independent_steps:
        return "parallel", "the task is complex and has independent steps"
    return "iterative", "the task is complex and its steps build on each other"


def _allow_changes(lead: Agent) -> Agent:
    """An approved plan puts the whole run into agent mode, `afterRun` included."""
    lead.scope.run.mode = "agent"
    return lead.in_mode("agent")


async def _resume(lead: Agent) -> str:
    """Go on with whatever the session was in the middle of."""
    run, progress = lead.scope.run, lead.scope.run.progress
    if progress.unfinished and run.id not in progress.run_ids:
        progress.run_ids.append(run.id)
        await run.save_progress()
    if progress.approved:
        lead = _allow_changes(lead)
        await lead.conversation.hear()
        return await _execute(lead, progress.approved)
    reply = await lead.answer()
    if progress.goal:
        reply = await _prove(lead, progress.goal)
        progress.goal = None
        await run.save_progress()
    return reply


async def _execute(lead: Agent, approved: ApprovedPlan) -> str:
    run, plan, parallel = lead.scope.run, approved.plan, approved.strategy == "parallel"
    run.progress.approved = approved
    await Execution(lead, approved).run()
    lines = [f"- Step {step.id}, {step.status}: {step.report or step.title}" for step in plan.steps]
    if parallel:
        await lead.history.append(UserMessage("", (Attachment("reports", "\n".join(lines)),)))
    if any(step.status == "failed" for step in plan.steps):
        await _drop_plan(run)
        raise RunStopped(_explain_failure(plan))
    if approved.strategy == "iterative":
        reply = await _prove(lead, "\n- ".join([f"{plan.goal}\nSuccess criteria:", *plan.success]))
    else:
        reply = "\n".join(["Every step of the plan is completed.", *(lines if parallel else ())])
        await run.report(reply)
    await _drop_plan(run)
    if parallel and run.inbox:  # steering, which must not be taken for a new task to plan
        return await lead.follow(system_prompt.AFTER_WORKERS)
    return reply


async def _drop_plan(run: RunState) -> None:
    run.progress.approved = None
    await run.save_progress()


def _explain_failure(plan: Plan) -> str:
    failed = [step for step in plan.steps if step.status == "failed"]
    skipped = sum(step.status == "skipped" for step in plan.steps)
    problems = " ".join(f"Step {step.id}: {one_line(step.report, 200)}" for step in failed)
    return f"The plan did not finish ({len(failed)} failed, {skipped} skipped). {problems}"


async def _prove(lead: Agent, goal: str) -> str:
    check = lead.scope.settings.check_command
    audit = await work_until_audited(lead, lead, goal, check)
    if not audit.passed:
        raise LimitReached(
            f"The goal is not reached (the maxAudits setting). {one_line(audit.findings, 400)}"
        )
    evidence = f"`{check}` passes" if check else "no `checkCommand` is set, so nothing was run to confirm it"
    reply = f"Goal reached: the auditor accepts the diff, and {evidence}."
    await lead.scope.run.report(reply)
    return reply
