"""Finding programs, and waiting for conditions."""

import asyncio
import os
import shutil
import sys
import time
from pathlib import Path

import psutil
import pytest

REPO = Path(__file__).parents[2]
SHARED = REPO.parent / "shared"
SERVER = [sys.executable, "-m", "ghostline_lsp"]
PATIENCE = 60

TOOLS = Path(os.environ.get("GHOSTLINE_DEV_TOOLS") or Path.home() / ".cache" / "ghostline-dev")
"""Where scripts/check.py installs editors and other programs, an environment to a folder."""


def needs(program):
    """The program's path. Without it the test is skipped, or fails in CI."""
    folders = [*sorted(TOOLS.glob("*/bin")), Path(sys.executable).parent, os.environ["PATH"]]
    if found := shutil.which(program, path=os.pathsep.join(map(str, folders))):
        return found
    reason = f"{program} is not installed (scripts/check.py installs it where it can)"
    return pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def until(condition, describe=None, seconds=PATIENCE):
    """The first true value of `condition`. `describe` says, on failure, what was there instead."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting\n{describe() if describe else ''}"
        time.sleep(0.03)
    return value


async def eventually(condition, describe=None, seconds=PATIENCE):
    """`until`, for a test with an event loop."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting\n{describe() if describe else ''}"
        await asyncio.sleep(0.01)
    return value
