"""How a request becomes work. Every strategy is built from the one loop."""

from collections import deque

from ghostline_lsp.agent import system_prompt
from ghostline_lsp.agent.agent import Agent
from ghostline_lsp.agent.direct import call_directly
from ghostline_lsp.agent.state import AgentScope
from ghostline_lsp.agent.strategies.audit import work_until_audited
from ghostline_lsp.agent.strategies.execution import Execution
from ghostline_lsp.agent.strategies.plan import Plan
from ghostline_lsp.agent.strategies.planning import draw_up
from ghostline_lsp.agent.subagents import Delegate
from ghostline_lsp.agent.todos import SetTodos
from ghostline_lsp.agent.toolset import tools_for
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.history import History
from ghostline_lsp.errors import LimitReached, RunStopped
from ghostline_lsp.events import Notice, Text
from ghostline_lsp.messages import Attachment, Note, Strategy, UserMessage
from ghostline_lsp.settings import Settings
from ghostline_lsp.tools.base import Tool
from ghostline_lsp.tools.toolbox import Toolbox
from ghostline_lsp.wording import one_line


def own_tools(settings: Settings) -> list[type[Tool]]:
    """Those that sub-agents do not get."""
    offered: dict[type[Tool], bool] = {Delegate: settings.delegate, SetTodos: settings.todos}
    return [tool for tool in offered if offered[tool]]


async def run_request(scope: AgentScope, history: History, inbox: deque[Ask]) -> str:
    """Do what the first request in the inbox asks, and return the last reply. Steering arrives behind it."""
    ask = inbox[0]
    tools = [*await tools_for(scope), *own_tools(scope.settings)]
    if ask.call:
        return await call_directly(scope, history, Toolbox(scope, tools), inbox)
    lead = await Agent.create(scope, history, tools, inbox)
    still_planning = scope.mode == "plan" and not history.notes.get("plan")
    unfinished = history.notes.get("plan") or history.notes.get("goal")
    if ask.prompt == system_prompt.CONTINUE and not still_planning:
        if unfinished:
            await history.note("runs", [*dict.fromkeys([*history.notes["runs"], scope.run.id])])
        return await _resume(lead)
    if unfinished:
        await history.append(Note("plan", None), Note("goal", None))

    strategy = ask.strategy or scope.settings.strategy
    if scope.mode in ("ask", "edit") or (scope.mode, strategy) == ("agent", "direct"):
        return await lead.answer()
    await history.note("runs", [scope.run.id])  # those whose changes an auditor will judge
    if (scope.mode, strategy) == ("agent", "iterative"):
        await history.note("goal", ask.prompt)
        check = scope.settings.check_command
        lead.tell(
            f"{system_prompt.AUDITED} {system_prompt.CHECKED.format(check=check)}"
            if check
            else system_prompt.AUDITED
        )
        return await _resume(lead)
    return await _plan_first(lead, strategy)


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
    lead = lead.in_mode("agent")
    if strategy != "parallel":
        lead.tell(system_prompt.APPROVED.format(plan=plan))
    return await _execute(lead, Execution(lead, plan, strategy))


def _pick(plan: Plan | str) -> tuple[Strategy, str]:
    if isinstance(plan, str):
        return "direct", "no plan was needed"
    if plan.complexity != "complex":
        return "planned", f"the task is {plan.complexity}"
    if plan.has_independent_steps:
        return "parallel", "the task is complex and has independent steps"
    return "iterative", "the task is complex and its steps build on each other"


async def _resume(lead: Agent) -> str:
    """Go on with whatever the session was in the middle of."""
    if stored := lead.history.notes.get("plan"):
        lead = lead.in_mode("agent")
        await lead.conversation.hear()
        return await _execute(lead, Execution.restore(lead, stored))
    reply = await lead.answer()
    if goal := lead.history.notes.get("goal"):
        reply = await _prove(lead, goal)
        await lead.history.note("goal", None)
    return reply


async def _execute(lead: Agent, execution: Execution) -> str:
    await execution.run()
    plan = execution.plan
    lines = [f"- Step {step.id}, {step.status}: {step.report or step.title}" for step in plan.steps]
    if execution.strategy == "parallel":
        await lead.history.append(UserMessage("", (Attachment("reports", "\n".join(lines)),)))
    failed = [step for step in plan.steps if step.status == "failed"]
    if failed:
        await lead.history.note("plan", None)
        skipped = sum(step.status == "skipped" for step in plan.steps)
        problems = " ".join(f"Step {step.id}: {one_line(step.report, 200)}" for step in failed)
        raise RunStopped(f"The plan did not finish ({len(failed)} failed, {skipped} skipped). {problems}")
    if execution.strategy == "iterative":
        reply = await _prove(lead, "\n- ".join([f"{plan.goal}\nSuccess criteria:", *plan.success]))
    else:
        reports = lines if execution.strategy == "parallel" else []
        reply = await _report(lead, "\n".join(["Every step of the plan is completed.", *reports]))
    await lead.history.note("plan", None)
    return reply


async def _prove(lead: Agent, goal: str) -> str:
    check = lead.scope.settings.check_command
    audit = await work_until_audited(lead, lead, goal, check)
    if not audit.passed:
        raise LimitReached(
            f"The goal is not reached (the maxAudits setting). {one_line(audit.findings, 400)}"
        )
    evidence = f"`{check}` passes" if check else "no `checkCommand` is set, so nothing was run to confirm it"
    return await _report(lead, f"Goal reached: the auditor accepts the diff, and {evidence}.")


async def _report(lead: Agent, text: str) -> str:
    lead.scope.emit(Text(f"\n\n{text}"))
    await lead.history.note("report", f"\n\n{text}")
    return text
