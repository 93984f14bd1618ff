"""Tools beyond the default ones."""

from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from ghostline_lsp.settings.base import Section

OptionalTool = Literal["fetch_page", "http_request", "web_search", "sql_query", "calculate", "propose_tool"]


class McpServer(Section):
    # An entry that was written for another agent has keys of that agent's own.
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    command: str = ""
    """The program of a server that speaks over stdio."""
    args: tuple[str, ...] = ()
    """Its arguments."""
    env: dict[str, str] = Field(default_factory=dict)
    """Variables to add to its environment, which has none of the models' keys."""
    url: str = ""
    """The address of a server that speaks streamable HTTP."""
    headers: dict[str, str] = Field(default_factory=dict)
    """Sent with each request to `url`."""
    tools: tuple[str, ...] = ("*",)
    """Which of its tools to offer, as globs."""
    read_only: tuple[str, ...] = ()
    """Which of its tools only read, as globs. They run unasked, and in modes `ask` and `plan`."""
    call_timeout: float = Field(120, gt=0)
    """Seconds after which a call is given up."""
    disabled: bool = False
    """Do not start it."""

    @model_validator(mode="after")
    def _check_transport(self) -> Self:
        if not self.disabled and bool(self.command) == bool(self.url):
            raise ValueError("give either command or url")
        return self


class ToolSettings(Section):
    mcp_servers: dict[str, McpServer] = Field(default_factory=dict)
    """Names mapped to `{command, args, env}` or `{url, headers}`. `${VARIABLE}` is filled in."""
    mcp_wait: float = Field(10, ge=0)
    """Seconds that a run waits for MCP servers to start. A slower one joins a later run."""
    extra_tools: tuple[OptionalTool, ...] = ()
    """The optional built-in tools to offer."""
    search_url: str = ""
    """The SearXNG instance that `web_search` asks, such as `http://localhost:8888`."""
    tool_timeout: float = Field(30, gt=0)
    """Seconds after which a user's tool, a web request or an SQL query is ended."""
    tool_memory_mb: int = Field(512, ge=64)
    """The address space that each process of a user's tool may take."""
    after_run: str = ""
    """A shell line to run when a run ends by itself. It gets `GHOSTLINE_STATUS` and `GHOSTLINE_CHANGED`."""
    after_run_sandbox: bool = True
    """Run `afterRun` in the sandbox. A desktop notification needs `false`."""
