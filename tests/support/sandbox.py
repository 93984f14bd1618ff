"""Machines with and without a sandbox, and repositories to run commands in."""

import os
import subprocess

import psutil
import pytest

from ghostline_lsp.process.sandbox.backends import find_backend
from tests.support.machine import needs


@pytest.fixture
async def sandbox(monkeypatch):
    put_on_path(monkeypatch, os.path.dirname(needs("bwrap")), last=True)  # noqa: PTH120
    if isinstance(problem := await find_backend(), str):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(problem)


@pytest.fixture
def no_sandbox(tmp_path, monkeypatch):
    """A bubblewrap that fails as it does where user namespaces are switched off."""
    script(tmp_path / "broken/bwrap", "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1")
    put_on_path(monkeypatch, tmp_path / "broken")


def put_on_path(monkeypatch, folder, *, last=False):
    folders = [str(folder), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(reversed(folders) if last else folders))


def script(path, body):
    write(path.parent, {path.name: f"#!/bin/sh\n{body}\n"})
    path.chmod(0o755)
    return path


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)


def tree(folder):
    """Every path under the folder, with a file's bytes."""
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


def git(folder, *arguments):
    return subprocess.run(
        [needs("git"), *arguments], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def repository(folder, files):
    write(folder, files)
    git(folder, "init", "-q")
    git(folder, "config", "user.name", "Test")
    git(folder, "config", "user.email", "test@example.com")
    git(folder, "config", "gc.auto", "0")  # It would go on in the background, while the folder is removed.
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Start")


def sleepers(folder):
    """The `sleep` processes that run in this folder, in a sandbox or not."""
    processes = psutil.process_iter(["name", "cwd"])
    return [each for each in processes if each.info == {"name": "sleep", "cwd": str(folder)}]
