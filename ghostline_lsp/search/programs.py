"""Finds and runs programs outside the sandbox, such as the ripgrep and git that Ghostline reads with."""

import asyncio
import os
import shutil
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.workspace.paths import within

_writable: set[Path] = set()
"""Folders that sandboxed commands may write. What they left there stays, so none is ever taken out."""


@dataclass(frozen=True)
class Finished:
    succeeded: bool
    output: bytes
    errors: str


def distrust(folders: Iterable[Path]) -> None:
    """From now on, take no program from these folders: sandboxed commands can write them."""
    _writable.update(folder for folder in folders if folder != folder.parent)


def trusted_folders(path: Iterable[str]) -> list[str]:
    """Blocking. The folders of a PATH in which no sandboxed command can have left a program."""
    return [folder for folder in path if Path(folder).is_absolute() and not _is_writable(folder)]


def find_trusted(name: str, path: Iterable[str] | None = None) -> str | None:
    """Blocking. Like `shutil.which`, for a program that will run outside the sandbox."""
    found = (shutil.which(name, path=folder) for folder in trusted_folders(path or os.get_exec_path()))
    return next((program for program in found if program and not _is_writable(program)), None)


def _is_writable(path: str) -> bool:
    return any(within(name, folder) for name in (path, os.path.realpath(path)) for folder in tuple(_writable))


async def output_of(
    argv: Sequence[str], folder: Path, environment: Mapping[str, str] | None = None
) -> Finished:
    """Cancelling this ends the program."""
    try:
        process = await asyncio.create_subprocess_exec(
            *argv, cwd=folder, env=environment, stdin=DEVNULL, stdout=PIPE, stderr=PIPE
        )
    except OSError as error:
        raise GhostlineError(f"Cannot run {argv[0]} in {folder}: {error.strerror}.") from error
    try:
        output, errors = await process.communicate()
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()
    return Finished(process.returncode == 0, output, errors.decode(errors="replace").strip())
