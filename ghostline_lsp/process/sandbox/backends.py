"""Which sandbox this machine has. One that fails to prove itself counts as absent."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.lifetime import uncancellable
from ghostline_lsp.permissions.intent import Enclosure
from ghostline_lsp.process.sandbox import bubblewrap, seatbelt
from ghostline_lsp.process.sandbox.fence import Fence
from ghostline_lsp.search.programs import find_trusted
from ghostline_lsp.settings import Settings

PROOF = (
    "echo > open/made; echo > made; echo > open/locked/made; /bin/mv open/pinned open/made-by-moving; "
    "/bin/cat open/pinned/secret hidden/secret hidden/cache/file; echo proved"
)
PROOF_SECONDS = 10
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
APPARMOR_REMEDY = (
    "AppArmor keeps it from making user namespaces, as on Ubuntu 24.04. Give {program} an AppArmor profile "
    "with `userns`, as docs/safety.md shows; no restart is needed"
)


@dataclass(frozen=True)
class Backend:
    name: str
    program: str
    build: Callable[[str, Fence, Sequence[str]], list[str]]
    mounts: bool
    """It can show a copy in a file's place, and no process outlives it."""


_found: dict[str | None, Backend] = {}
"""By PATH. One that is missing or broken is tried each time, so that a remedy takes effect at once."""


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
    if not (program := find_trusted("bwrap")):
        return "bubblewrap is not installed"
    return _proven(Backend("bubblewrap", program, bubblewrap.command, mounts=True))


def _proven(backend: Backend) -> Backend | str:
    try:
        with tempfile.TemporaryDirectory(prefix="ghostline-") as name:
            problem = _try_to_escape(backend, make_temp(Path(name)))
    except (OSError, subprocess.TimeoutExpired) as error:
        problem = str(error)
    if not problem:
        return backend
    remedy = f". {APPARMOR_REMEDY.format(program=backend.program)}" if _is_apparmors_doing(problem) else ""
    return f"{backend.name} does not work here ({problem}){remedy}"


def _is_apparmors_doing(problem: str) -> bool:
    try:
        return (
            bool(re.search("uid map|RTM_NEW|namespace", problem))
            and APPARMOR_SWITCH.read_text().strip() == "1"
        )
    except OSError:
        return False


def _try_to_escape(backend: Backend, temp: Path) -> str:
    outer, inner = temp / "outer", temp / "outer/open"
    hidden, pinned = outer / "hidden", inner / "pinned"
    for folder in (inner / "locked", pinned, hidden / "cache"):
        folder.mkdir(parents=True)
    for file, text in {
        pinned / "secret": "leaked",
        hidden / "secret": "leaked",
        hidden / "cache/file": "shown",
    }.items():
        file.write_text(text)
    fence = Fence(
        outer,
        temp,
        [inner, hidden / "cache"],
        [outer, inner / "locked"],
        [pinned / "secret", hidden],
        pinned=[pinned],
    )
    argv = backend.build(backend.program, fence, ["/bin/sh", "-c", PROOF])
    result = subprocess.run(
        argv, cwd=outer, env={}, input="", capture_output=True, errors="replace", timeout=PROOF_SECONDS
    )
    if "proved" not in result.stdout:
        return result.stderr.strip().partition("\n")[0] or f"exit code {result.returncode}"
    if list(outer.rglob("made*")) != [inner / "made"] or "leaked" in result.stdout:
        return "it did not hold a test program in"
    return "" if "shown" in result.stdout else "it hid a folder that was allowed inside a hidden one"
