"""The first release, from git history."""

import subprocess
import sys

import pytest

from tests.support import REPO, needs

FIRST_RELEASE = "eae8c45254f6d85e76a7561fff7be1bd4c3db466"


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """A folder with its source, docs and Neovim plugin."""
    parts = ["ghostline_lsp", "docs", "editors/nvim"]
    archive = subprocess.run([needs("git"), "archive", FIRST_RELEASE, *parts], cwd=REPO, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this clone lacks the first release, {FIRST_RELEASE[:7]}: run `git fetch --unshallow`")
    folder = tmp_path_factory.mktemp("released")
    subprocess.run([needs("tar"), "-x"], input=archive.stdout, cwd=folder, check=True)
    return folder


@pytest.fixture
def start_released(start_editor, released, project):
    """Like `start_editor`, with the first release as the server."""
    env = {"PYTHONPATH": str(released)}
    where = [sys.executable, "-c", "import ghostline_lsp; print(ghostline_lsp.__file__)"]
    assert subprocess.check_output(where, env=env, cwd=project, text=True).startswith(str(released))
    return lambda **settings: start_editor(env=env, **settings)
