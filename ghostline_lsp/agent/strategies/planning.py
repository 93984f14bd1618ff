"""Getting a plan from the model, and the user's approval of it."""

from ghostline_lsp.agent import system_prompt
from ghostline_lsp.agent.agent import Agent
from ghostline_lsp.agent.plan import BadPlan, Plan, plan_block
from ghostline_lsp.agent.strategies.submissions import CORRECTIONS, SubmitPlan, ask_for
from ghostline_lsp.errors import RunStopped
from ghostline_lsp.events import Notice
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.user import ALLOW, REJECT, Option, Question
from ghostline_lsp.wording import one_line

EDIT = Option("edit", "Edit the plan")


async def draw_up(agent: Agent, instruction: str, *, ask_user: bool) -> Plan | str:
    """An approved plan, or else the model's last reply."""
    while isinstance(proposal := await _propose(agent, instruction), tuple):
        plan, reply = proposal
        match await _approval(agent.scope, plan) if ask_user else plan:
            case Plan() as approved:
                return approved
            case "":
                agent.scope.emit(Notice("The plan was not approved, so nothing was changed."))
                return reply
            case reason:
                instruction = f"The user rejected that plan: {reason}\nSubmit a new one."
    return proposal


async def _propose(agent: Agent, instruction: str) -> tuple[Plan, str] | str:
    for _ in range(CORRECTIONS + 1):
        call, reply = await ask_for(agent, SubmitPlan, instruction)
        if call:
            plan = call.plan()
            shown = f"```plan\n{plan}\n```\n"
            await agent.scope.run.report(shown)
            return plan, f"{reply}\n\n{shown}".strip()
        if (block := plan_block(reply)) is None:
            return reply
        try:
            return Plan.parse(block), reply
        except BadPlan as error:
            problem = str(error)
            instruction = system_prompt.BAD_PLAN.format(problem=problem)
    raise RunStopped(f"The model could not write a usable plan. {problem} Try the direct strategy.")


async def _approval(scope: Scope, plan: Plan) -> Plan | str:
    """The plan as the user left it, or their reason for rejecting it."""
    title = (
        f"Run this plan of {len(plan.steps)} step{'s' * (len(plan.steps) > 1)}? {one_line(plan.goal, 100)}"
    )
    answer = await scope.user.ask(Question(title, (REJECT, ALLOW, EDIT), str(plan)))
    if answer.choice != EDIT:
        return plan if answer.approved else answer.text or ""
    title, draft = "Edit the plan, and it will run.", str(plan)
    while draft := (await scope.user.ask(Question(title, (), draft, "text"))).text or "":
        try:
            return Plan.parse(draft)
        except BadPlan as error:
            title = f"{error} Correct the plan."
    return ""
