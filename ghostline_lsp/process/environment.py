"""The environment that a command would have in the user's terminal, less its keys and its questions."""

import asyncio
import os
import re
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.secrets.redaction import child_environment
from ghostline_lsp.process.launch import Launch, running
from ghostline_lsp.process.output import Output
from ghostline_lsp.search.programs import trusted_folders
from ghostline_lsp.settings import Settings

UNATTENDED = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GH_PAGER": "cat",
    "MANPAGER": "cat",
    "GIT_EDITOR": "true",
    "EDITOR": "false",
    "VISUAL": "false",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PYTHONUNBUFFERED": "1",
    # Bytecode is keyed on size and whole seconds, which two quick edits can share.
    "PYTHONDONTWRITEBYTECODE": "1",
}
SHELL_HOOKS = ("BASH_ENV", "ENV", "CDPATH", "SHELLOPTS", "BASHOPTS")
"""They would change what a line means after the rules have read it."""
VIRTUAL_ENVIRONMENTS = (".venv", "venv", "env", ".env")
LOGIN_SECONDS = 5


class LoginPath:
    """The PATH of the user's shell, which an editor started from a launcher lacks. Looked up once."""

    def __init__(self) -> None:
        self._folders: list[str] | None = None
        self._looking = asyncio.Lock()

    async def folders(self, environment: Mapping[str, str]) -> list[str]:
        async with self._looking:
            if self._folders is None:
                self._folders = await _ask_login_shell(environment)
        return self._folders


async def command_environment(
    settings: Settings, login: LoginPath, venv: Path | None, *, trusts_project: bool = False
) -> dict[str, str]:
    """Without `trusts_project`, the PATH has no folder that a sandboxed command can write."""
    environment = {key: value for key, value in child_environment(settings).items() if key not in SHELL_HOOKS}
    usual = await login.folders(environment)
    # What only the editor has was activated on purpose, so it stays in front.
    own = [folder for folder in os.get_exec_path(environment) if folder not in usual]
    folders = [folder for folder in own + usual if Path(folder).is_absolute()]
    if not trusts_project:
        folders = await asyncio.to_thread(trusted_folders, folders)
    elif venv:
        environment["VIRTUAL_ENV"] = str(venv)
        folders.insert(0, str(venv / ("Scripts" if sys.platform == "win32" else "bin")))
    return environment | UNATTENDED | {"PATH": os.pathsep.join(dict.fromkeys(folders))}


def virtual_environment(cwd: Path, top: Path) -> Path | None:
    """The nearest one from `cwd` up to `top`."""
    folders = [folder for folder in (cwd, *cwd.parents) if folder.is_relative_to(top)]
    candidates = (folder / name for folder in folders for name in VIRTUAL_ENVIRONMENTS)
    return next((path for path in candidates if (path / "pyvenv.cfg").is_file()), None)


def find_program(names: tuple[str, ...], environment: Mapping[str, str]) -> str:
    for name in names:
        if found := shutil.which(name, path=environment["PATH"]):
            return found
    raise GhostlineError(f"Neither {' nor '.join(names)} is on the PATH. The user must install one.")


async def _ask_login_shell(environment: Mapping[str, str]) -> list[str]:
    if not (shell := environment.get("SHELL")) or sys.platform == "win32":
        return []
    output = Output()
    launch = Launch([shell, "-l", "-i", "-c", "echo '<path>'; printenv PATH"], Path.home(), environment)
    with suppress(GhostlineError):
        async with running(launch, output.add) as process:
            await process.wait(LOGIN_SECONDS)
    found = re.search(r"<path>\n(.+)", output.take())
    return found[1].split(os.pathsep) if found else []
