"""Which servers there are: those of the settings, and of the project's approved files."""

import io
import os
import re
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.files import File, Kind, Place
from ghostline_lsp.settings import Settings
from ghostline_lsp.settings.base import first_problem
from ghostline_lsp.settings.tools import McpServer
from ghostline_lsp.workspace.disk import read_text

PROJECT_FILES = (".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json")
MAX_FILE_BYTES = 200 * 1024
_VARIABLE = re.compile(
    r"\$\{(?:input:(?P<input>[\w.-]+)|(?:env:)?(?P<name>\w+|/))(?::-(?P<default>[^}]*))?\}"
)


@dataclass(frozen=True)
class ServerList:
    path: Path
    entries: dict[str, object]
    """By name, not yet validated."""


def _parse(file: File) -> ServerList:
    import json5  # VS Code allows comments and trailing commas

    if not file.text.strip():
        return ServerList(file.path, {})
    try:
        whole = json5.loads(file.text)
    except (ValueError, RecursionError) as error:
        raise GhostlineError(f"It is not valid JSON: {str(error).replace('<string>:', 'line ')}.") from error
    entries = whole.get("mcpServers", whole.get("servers")) if isinstance(whole, dict) else None
    if not isinstance(entries, dict):
        raise GhostlineError('Write it as {"mcpServers": {"NAME": {"command": "…"}}}.')
    return ServerList(file.path, entries)


MCP_SERVERS = Kind(
    "list of MCP servers",
    tuple(Place("project", name) for name in PROJECT_FILES),
    _parse,
    powers=lambda listed: "Its MCP servers will run outside the sandbox." if listed.entries else "",
    describe=lambda listed: ", ".join(listed.entries),
    max_bytes=MAX_FILE_BYTES,
)


def configured(settings: Settings, files: list[ServerList], problems: list[str]) -> dict[str, McpServer]:
    """Sorted by name. Of two with one name, that of the settings counts, then that of the earlier file."""
    servers = dict(settings.mcp_servers)
    for file in files:
        for name, entry in file.entries.items():
            try:
                servers.setdefault(name, McpServer.model_validate(entry))
            except ValidationError as error:
                problems.append(f"The MCP server {name} in {file.path} was left out: {first_problem(error)}.")
    return {name: servers[name] for name in sorted(servers) if not servers[name].disabled}


def filled_in(server: McpServer, root: Path) -> McpServer:
    """With its variables replaced, `envFile` read into `env`, and `cwd` absolute. Blocking."""
    known = {
        **os.environ,
        **dict.fromkeys(("workspaceFolder", "workspaceRoot", "CLAUDE_PROJECT_DIR"), str(root)),
        **dict.fromkeys(("pathSeparator", "/"), os.sep),
        "workspaceFolderBasename": root.name,
        "userHome": str(Path.home()),
    }

    def fill(text: str) -> str:
        return _VARIABLE.sub(lambda variable: _value(variable, known), text)

    def path(text: str) -> Path:
        return root / os.path.expanduser(fill(text))  # noqa: PTH111 (Path's can raise)

    if not (cwd := path(server.cwd)).is_dir():
        raise GhostlineError(f"its cwd, {cwd}, is not a folder")
    from_file = _read_env_file(path(server.env_file)) if server.env_file else {}
    login = {name: fill(getattr(server.oauth, name)) for name in ("client_id", "client_secret")}
    program = os.path.expanduser(fill(server.command))  # noqa: PTH111
    is_one_program = shutil.which(program) or os.path.exists(cwd / program)  # noqa: PTH110
    command, *words = [server.command] if is_one_program else _words(server.command)
    return server.model_copy(
        update={
            "command": fill(command),
            "args": tuple(map(fill, (*words, *server.args))),
            "cwd": str(cwd),
            "env": from_file | {name: fill(value) for name, value in server.env.items()},
            "url": fill(server.url),
            "headers": {name: fill(value) for name, value in server.headers.items()},
            "oauth": server.oauth.model_copy(update=login),
        }
    )


def _words(command: str) -> list[str]:
    """Cursor takes a whole line for `command`."""
    try:
        return shlex.split(command, posix=os.name != "nt") or [command]
    except ValueError:
        return [command]


def _value(variable: re.Match[str], known: Mapping[str, str]) -> str:
    # VS Code would prompt for an input. Those are mostly secrets, which a chat would store.
    name = variable["name"] or re.sub(r"\W", "_", variable["input"]).upper()
    if (found := known.get(name) or variable["default"]) is None:
        purpose = f", which stands for {variable[0]}," if variable["input"] else ""
        raise GhostlineError(f"the variable {name}{purpose} is not set where the editor starts")
    return found


def _read_env_file(path: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    try:
        values = dotenv_values(stream=io.StringIO(read_text(path)))
    except OSError as error:
        raise GhostlineError(f"cannot read its envFile, {path} ({error.strerror})") from error
    return {name: value for name, value in values.items() if value is not None}
