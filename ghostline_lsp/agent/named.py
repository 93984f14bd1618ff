"""What a sub-agent's own file changes: its prompt, tools, model and limits."""

import re
from contextlib import suppress
from dataclasses import replace

from ghostline_lsp.agent import system_prompt
from ghostline_lsp.agent.state import AgentScope
from ghostline_lsp.context.sources import skills
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice
from ghostline_lsp.extensions.markdown.agents import NamedAgent
from ghostline_lsp.messages import Attachment
from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.providers.routing import chosen, find_endpoint

FAMILY = re.compile(r"(sonnet|opus|haiku|fable|fast)(?:\[1m])?")
"""Claude Code's and Cursor's short names, which no service knows."""


async def find_agent(scope: AgentScope, name: str) -> NamedAgent:
    agents = {agent.name: agent for agent in await skills.agents_for_model(scope)}
    if name not in agents:
        raise GhostlineError(f"There is no such agent. Leave it out, or use one of: {', '.join(agents)}.")
    return agents[name]


async def scope_for(scope: AgentScope, agent: NamedAgent) -> AgentScope:
    settings = scope.settings.model_copy(
        update={
            "system_prompt": f"{agent.prompt}\n\n{system_prompt.SURROUNDINGS}",
            "max_rounds": min(agent.max_rounds or scope.settings.max_rounds, scope.settings.max_rounds),
        }
    )
    if agent.tools.only and not any(agent.tools.offers(tool.tool_name) for tool in scope.run.tools):
        _warn(scope, f"The sub-agent {agent.name} has no tools, as there are none such as {agent.tools}.")
    model = await _model(scope, agent)
    models = scope.models.using(model) if model else scope.models
    return replace(
        scope,
        settings=settings,
        mode="ask" if agent.read_only else scope.mode,
        gate=scope.gate.limited_to(agent.tools),
        models=models,
        model_info=lambda: models.info("subagent"),
    )


async def first_skills(scope: AgentScope, agent: NamedAgent) -> tuple[Attachment, ...]:
    known = {skill.name: skill for skill in await skills.skills_for_model(scope)} if agent.skills else {}
    if missing := [name for name in agent.skills if name not in known]:
        _warn(
            scope, f"The sub-agent {agent.name} starts without {', '.join(missing)}: there is no such skill."
        )
    return tuple([await skills.load(scope, known[name]) for name in agent.skills if name in known])


async def _model(scope: AgentScope, agent: NamedAgent) -> str | None:
    """A file can choose a profile or a model at the usual service, but cannot send the work elsewhere."""
    settings, wanted = scope.settings, agent.model
    if not wanted or wanted in settings.profiles:
        return wanted
    usual, name = (
        find_endpoint(settings, chosen(settings, "subagent")),
        (await scope.models.info("subagent")).name,
    )
    if family := FAMILY.fullmatch(wanted):
        if family[1] in name:
            return None
        with suppress(GhostlineError):
            listed = await scope.models.names("subagent") if usual.provider == "anthropic" else []
            wanted = next((each for each in listed if family[1] in each), wanted)  # the newest comes first
    with suppress(GhostlineError):
        is_served = not FAMILY.fullmatch(wanted) and ("claude" not in wanted or "claude" in name)
        if is_served and find_endpoint(settings, wanted).url == usual.url:
            return wanted
    remedy = f"To choose its model, add a profile named {agent.model}."
    _warn(scope, f"The sub-agent {agent.name} runs on {name}, as your service has no {agent.model}. {remedy}")
    return None


def _warn(scope: AgentScope, text: str) -> None:
    scope.emit(Notice(visible(text), "warning"))
