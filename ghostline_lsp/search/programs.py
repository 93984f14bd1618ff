"""Runs the programs that Ghostline itself reads the workspace with: ripgrep and git."""

import asyncio
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.errors import GhostlineError


@dataclass(frozen=True)
class Finished:
    succeeded: bool
    output: bytes
    errors: str


async def output_of(argv: Sequence[str], folder: Path) -> Finished:
    """Cancelling this ends the program."""
    try:
        process = await asyncio.create_subprocess_exec(
            *argv, cwd=folder, stdin=DEVNULL, stdout=PIPE, stderr=PIPE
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
