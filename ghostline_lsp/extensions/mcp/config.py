"""Which servers there are: those of the settings, and of an approved `.mcp.json`."""

import json
import os
import re

from pydantic import ValidationError

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.files import File
from ghostline_lsp.settings import Settings
from ghostline_lsp.settings.tools import McpServer

PROJECT_FILE = ".mcp.json"
MAX_FILE_CHARS = 200_000
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


Entries = dict[str, object]
"""The servers in one file by name, not yet validated."""


def parse_entries(file: File) -> Entries:
    if not file.text.strip():
        return {}
    if len(file.text) > MAX_FILE_CHARS:
        raise GhostlineError(f"It is over {MAX_FILE_CHARS:,} characters.")
    try:
        whole = json.loads(file.text)
    except (ValueError, RecursionError) as error:
        raise GhostlineError(f"It is not valid JSON: {error}.") from error
    entries = whole.get("mcpServers") if isinstance(whole, dict) else None
    if not isinstance(entries, dict):
        raise GhostlineError('Write it as {"mcpServers": {"NAME": {"command": "…"}}}.')
    return entries


def configured(settings: Settings, files: list[Entries], problems: list[str]) -> dict[str, McpServer]:
    """Sorted by name. Of two with one name, that of the settings counts. A wrong entry adds a problem."""
    servers = {}
    for name, entry in (pair for entries in files for pair in entries.items()):
        try:
            servers[name] = McpServer.model_validate(entry)
        except ValidationError as error:
            first = error.errors()[0]
            problem = ": ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])
            problems.append(f"The MCP server {name} in {PROJECT_FILE} was left out: {problem}.")
    servers |= settings.mcp_servers
    return {name: servers[name] for name in sorted(servers) if not servers[name].disabled}


def filled_in(server: McpServer) -> McpServer:
    """With `${NAME}` and `${NAME:-default}` taken from the environment."""
    return server.model_copy(
        update={
            "command": _fill(server.command),
            "args": tuple(map(_fill, server.args)),
            "env": {name: _fill(value) for name, value in server.env.items()},
            "url": _fill(server.url),
            "headers": {name: _fill(value) for name, value in server.headers.items()},
        }
    )


def _fill(text: str) -> str:
    def value(variable: re.Match[str]) -> str:
        if (found := os.environ.get(variable[1]) or variable[2]) is None:
            raise GhostlineError(f"the variable {variable[1]} is not set where the editor starts")
        return found

    return _VARIABLE.sub(value, text)
