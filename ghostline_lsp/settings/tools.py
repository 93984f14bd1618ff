"""Tools beyond the built-in ones."""

from typing import Any

from pydantic import Field

from ghostline_lsp.settings.base import Section


class ToolSettings(Section):
    mcp_servers: dict[str, Any] = Field(default_factory=dict)
    """Names mapped to `{command, args, env}` or `{url, headers}`."""
    after_run: str = ""
    """A shell line to run when a run ends."""
