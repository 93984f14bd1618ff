"""Tools beyond the default ones."""

import re
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from ghostline_lsp.settings.base import Section

OptionalTool = Literal["fetch_page", "http_request", "web_search", "sql_query", "calculate", "propose_tool"]


class McpLogin(Section):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    client_id: str = ""
    """For a service that takes only clients that are registered with it."""
    client_secret: str = ""
    """That client's secret, if it has one. It needs `issuer`."""
    issuer: str = ""
    """The authorization server with which that client is registered."""
    callback_port: int = Field(0, ge=0, le=65535)
    """Has the login return to `http://localhost:PORT/callback`, in place of any free port."""
    scopes: tuple[str, ...] = ()
    """The scopes to ask for, in place of those that the server suggests."""


class McpServer(Section):
    # An entry that was written for another agent has keys of that agent's own.
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    command: str = ""
    """The program of a server that speaks over stdio."""
    args: tuple[str, ...] = ()
    """Its arguments."""
    env: dict[str, str] = Field(default_factory=dict)
    """Variables to add to its environment, which has none of the models' keys."""
    env_file: str = ""
    """A `.env` file with more of them."""
    cwd: str = ""
    """The folder that it starts in, from the workspace's."""
    url: str = ""
    """The address of a server that speaks streamable HTTP or SSE."""
    type: str = ""
    """`sse` goes straight to that older transport, which is otherwise tried second."""
    headers: dict[str, str] = Field(default_factory=dict)
    """Sent with each request to `url`."""
    oauth: McpLogin = Field(default_factory=McpLogin)
    """For `/mcp login`. Most servers need none of it."""
    tools: tuple[str, ...] = ("*",)
    """Which of its tools to offer, as globs."""
    read_only: tuple[str, ...] = ()
    """Which of its tools only read, as globs. They run unasked, and in modes `ask` and `plan`."""
    call_timeout: float = Field(120, gt=0)
    """Seconds after which a call is given up."""
    disabled: bool = False
    """Do not start it."""

    @property
    def can_log_in(self) -> bool:
        """Not if the user has given it credentials."""
        has_own = "authorization" in map(str.lower, self.headers) or re.match(r"\w+://[^/]*@", self.url)
        return bool(self.url) and not has_own

    @model_validator(mode="before")
    @classmethod
    def _read_other_agents_forms(cls, entry: Any) -> Any:
        if not isinstance(entry, dict):
            return entry
        entry = {key: value for key, value in entry.items() if value is not None}
        login = entry.get("oauth") or entry.get("auth")  # Cursor has auth.CLIENT_ID
        names = {"CLIENT_ID": "clientId", "CLIENT_SECRET": "clientSecret"}
        login = {names.get(key, key): login[key] for key in login} if isinstance(login, dict) else {}
        if isinstance(login.get("scopes"), str):
            login["scopes"] = login["scopes"].split()
        if isinstance(env := entry.get("env"), dict):
            flags = {name: str(value).lower() for name, value in env.items() if isinstance(value, bool)}
            entry["env"] = {name: value for name, value in env.items() if value is not None} | flags
        url = entry.get("serverUrl") or entry.get("httpUrl") or ""
        return {"url": url, "disabled": entry.get("enabled") is False} | entry | {"oauth": login}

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
    mcp_on_demand: Literal["auto", "always", "never"] = "auto"
    """Whether the model looks up MCP tools as it needs them. `auto` does so once there are many."""
    extra_tools: tuple[OptionalTool, ...] = ()
    """The optional built-in tools to offer."""
    search_url: str = ""
    """The SearXNG instance that `web_search` asks, such as `http://localhost:8888`."""
    tool_timeout: float = Field(30, gt=0)
    """Seconds after which a user's tool, a web request or an SQL query is ended."""
    tool_memory_mb: int = Field(512, ge=64)
    """The address space that each process of a user's tool may take."""
    hooks: dict[str, Any] = Field(default_factory=dict)
    """Events mapped to lists of `{matcher, command, timeout}`. See [Hooks](hooks.md)."""
    unsandboxed_hooks: tuple[str, ...] = ()
    """The commands of hooks that run outside the sandbox, as globs."""
    after_run: str = ""
    """A shell line to run when a run ends by itself. It gets `GHOSTLINE_STATUS` and `GHOSTLINE_CHANGED`."""
    after_run_sandbox: bool = True
    """Run `afterRun` in the sandbox. A desktop notification needs `false`."""
