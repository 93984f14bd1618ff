"""How the agent goes about a task."""

from typing import Annotated

from pydantic import Field

from ghostline_lsp.messages import Mode
from ghostline_lsp.settings.base import Harmless, Section


class AgentSettings(Section):
    mode: Mode = "agent"
    """The mode of a request that names none."""
    max_rounds: Annotated[int, Harmless] = Field(50, ge=1)
    """Model calls after which a run stops and offers to go on."""
