"""Which sandbox this machine has. One that fails to prove itself counts as absent."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ghostline_lsp.lifetime import uncancellable
from ghostline_lsp.permissions.intent import Enclosure
from ghostline_lsp.process.sandbox import bubblewrap, seatbelt
from ghostline_lsp.process.sandbox.fence import Fence
from ghostline_lsp.settings import Settings

PROOF = "echo > open/made; echo > made; echo > open/locked/made; /bin/cat open/secret; echo proved"
PROOF_SECONDS = 10


@dataclass(frozen=True)
class Backend:
    name: str
    program: str
    build: Callable[[str, Fence, Sequence[str]], list[str]]
    mounts: bool
    """It can show a copy in a file's place, and no process outlives it."""


_found: dict[str | None, Backend] = {}
"""By PATH. One that is missing is looked for each time, so that installing it takes effect at once."""


async def find_backend() -> Backend | str:
    """The sandbox that works here, or why none does."""
    if (path := os.environ.get("PATH")) not in _found:
        backend = await uncancellable(
            asyncio.to_thread(_find)
        )  # an exit in mid-proof would leave its folder behind
        if isinstance(backend, str):
            return backend
        _found[path] = backend
    return _found[path]


async def enclosure_for(settings: Settings) -> tuple[Enclosure, str]:
    """Where commands run, and the reason if a sandbox is wanted but missing."""
    if settings.command_wrapper:
        return "wrapper", ""
    if settings.sandbox == "off":
        return "none", ""
    backend = await find_backend()
    return ("none", backend) if isinstance(backend, str) else ("sandbox", "")


async def can_mount(enclosure: Enclosure) -> bool:
    return enclosure == "sandbox" and isinstance(backend := await find_backend(), Backend) and backend.mounts


async def sandbox_status(settings: Settings) -> tuple[bool, str]:
    """Whether commands are enclosed as the settings want, and a line that says how or why not."""
    if settings.command_wrapper:
        program = settings.command_wrapper[0]
        found = await asyncio.to_thread(shutil.which, program)
        return bool(found), f"your commandWrapper, {program}" + ("" if found else ", which is not installed")
    if settings.sandbox == "off":
        return True, "switched off in the settings"
    if isinstance(backend := await find_backend(), Backend):
        return True, f"{backend.name} ({backend.program})"
    consequence = "commands are refused" if settings.sandbox == "required" else "commands ask first"
    return False, f"none, so {consequence}: {backend}"


def make_temp(folder: Path) -> Path:
    """Lay out the folder that a `Fence` takes as its `temp`."""
    (folder / "tmp").mkdir()
    (folder / "empty").touch()
    return folder.resolve()


def _find() -> Backend | str:
    if sys.platform == "darwin":
        return _proven(Backend("Seatbelt", "/usr/bin/sandbox-exec", seatbelt.command, mounts=False))
    if sys.platform != "linux":
        return "there is none for this system (use WSL, or set commandWrapper)"
    if not (program := shutil.which("bwrap")):
        return "bubblewrap is not installed"
    return _proven(Backend("bubblewrap", program, bubblewrap.command, mounts=True))


@cache
def _proven(backend: Backend) -> Backend | str:
    try:
        with tempfile.TemporaryDirectory(prefix="ghostline-") as name:
            problem = _try_to_escape(backend, make_temp(Path(name)))
    except (OSError, subprocess.TimeoutExpired) as error:
        problem = str(error)
    return f"{backend.name} does not work here ({problem})" if problem else backend


def _try_to_escape(backend: Backend, temp: Path) -> str:
    outer, inner = temp / "outer", temp / "outer/open"
    (inner / "locked").mkdir(parents=True)
    (inner / "secret").write_text("leaked")
    fence = Fence(outer, temp, [inner], [outer, inner / "locked"], [inner / "secret"])
    argv = backend.build(backend.program, fence, ["/bin/sh", "-c", PROOF])
    result = subprocess.run(
        argv, cwd=outer, env={}, input="", capture_output=True, errors="replace", timeout=PROOF_SECONDS
    )
    if "proved" not in result.stdout:
        return result.stderr.strip().partition("\n")[0] or f"exit code {result.returncode}"
    held = list(outer.rglob("made")) == [inner / "made"] and "leaked" not in result.stdout
    return "" if held else "it did not hold a test program in"
