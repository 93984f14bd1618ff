"""How the agent goes about a task."""

from typing import Annotated

from pydantic import Field

from ghostline_lsp.messages import Mode, Strategy
from ghostline_lsp.settings.base import Harmless, Section


class AgentSettings(Section):
    mode: Mode = "agent"
    """The mode of a request that names none."""
    max_rounds: Annotated[int, Harmless] = Field(50, ge=1)
    """Model calls after which a run stops and offers to go on."""
    strategy: Annotated[Strategy, Harmless] = "direct"
    """How a request that names no strategy is worked on."""
    check_command: str | None = None
    """A shell line, such as `pytest -q`, that the agent is reminded to run, and that an audit requires."""
    max_audits: Annotated[int, Harmless] = Field(3, ge=1)
    """Audits after which `iterative` stops short of its goal."""
    audit_steps: Annotated[bool, Harmless] = False
    """Audit each step of a `parallel` plan."""
    max_parallel: int = Field(4, ge=1)
    """Sub-agents that work at once."""
    reflect: Annotated[bool, Harmless] = False
    """After a failed step, work out why, keep the lesson in memory, and try the alternative once."""
    delegate: Annotated[bool, Harmless] = True
    """Offer the `delegate` tool."""
    todos: Annotated[bool, Harmless] = True
    """Offer the `set_todos` tool."""
