"""Ghostline's own use of git. It runs unasked and unsandboxed, so it starts no configured program."""

import asyncio
import os
import re
from collections.abc import Mapping
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.search.programs import Finished, find_trusted, output_of

NO_HOOKS = {"core.fsmonitor": "false", "core.hooksPath": os.devnull}
NO_FILTER = {"clean": "", "smudge": "", "process": "", "required": "false"}
STARTS_A_PROGRAM = re.compile(
    r"filter\..*|diff\.(?:external|.*\.(?:command|textconv))|gpg\.(?:.*\.)?program|merge\..*\.driver"
    r"|hook\..*|lfs\.extension\..*",
    re.DOTALL,
)
"""Settings that a reading command acts on."""
MAX_NESTING = 4

_SUBMODULE = re.compile(rb"\x00160000 \w+ \d\t([^\x00]+)")


class Git:
    """Reads one repository. `diff` must be given `--ignore-submodules`, as they have filters of their own."""

    def __init__(self, program: str, folder: Path, environment: Mapping[str, str]) -> None:
        self._program, self._folder, self._environment = program, folder, environment

    @classmethod
    async def open(cls, folder: Path) -> "Git":
        if not (program := await asyncio.to_thread(find_trusted, "git")):
            raise GhostlineError("git is not installed.")
        environment = without_hooks(os.environ)
        names = await cls(program, folder, environment).run("config", "--list", "--name-only", "-z")
        # The user's own filters go too: Git LFS runs what the repository names as its extensions.
        keys = os.fsdecode(names.output).split("\0")
        filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
        off = {f"{name}.{key}": value for name in filters for key, value in NO_FILTER.items()}
        return cls(program, folder, with_settings(environment, off))

    async def run(self, *arguments: str) -> Finished:
        return await output_of([self._program, *arguments], self._folder, self._environment)


async def configures_programs(folder: Path, depth: int = 0) -> bool:
    """Whether a repository or its submodule names a program that `git status` or `git diff` may start."""
    try:
        git = await Git.open(folder)
        listed = await git.run("config", "--list", "--name-only", "--show-scope", "-z")
    except GhostlineError:
        return False  # There is no git, or no such folder.
    fields = os.fsdecode(listed.output).split("\0")
    settings = zip(fields[::2], fields[1::2], strict=False)
    own = [key for scope, key in settings if scope in ("local", "worktree")]
    if not listed.succeeded or depth > MAX_NESTING or any(map(STARTS_A_PROGRAM.fullmatch, own)):
        return True
    index = await git.run("ls-files", "--stage", "-z", ":/")
    submodules = [folder / os.fsdecode(name) for name in _SUBMODULE.findall(b"\0" + index.output)]
    return any(
        [
            await configures_programs(each, depth + 1)
            for each in submodules
            if os.access(each / ".git", os.F_OK)
        ]
    )


def without_hooks(environment: Mapping[str, str]) -> dict[str, str]:
    """Git then runs no hook, and fetches nothing: a partial clone would, by a program that it names."""
    return with_settings(environment, NO_HOOKS) | {"GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0"}


def with_settings(environment: Mapping[str, str], settings: Mapping[str, str]) -> dict[str, str]:
    """Settings that overrule every file of git's. Unlike `-c`, this form takes any name."""
    first = int(environment.get("GIT_CONFIG_COUNT") or 0)
    variables = {**environment, "GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings.items(), first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables
