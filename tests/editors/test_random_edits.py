"""The quick share of `benchmarks/real_editors.py`: six real clients, each in one session."""

import subprocess

import pytest

from tests.editors.clients import CLIENTS
from tests.editors.clients.play import Score, play_round
from tests.editors.clients.rounds import Round
from tests.support import needs

pytestmark = pytest.mark.timeout(600)

KNOWN = [
    # A file's texts in turn. None is no file.
    [None, "import os\n\n\ndef f():\n    pass\n", None],
    ["a\nb\n", "a\nz\nb\nc\n"],
    ["", "x\n\n", "", "\n"],
    ["a", "a\n", "a\nb", "", "b"],
    [None, "a\r\nb\r\n"],
    [None, "\n"],
    ["a\r\nb\r\n", "x", "\ny\n\n"],
    ["a\nb", "z\nb\n\n", "z\nc\n\n\n", "z\nd\n"],
]


@pytest.mark.parametrize(
    ("name", "edits"),
    [
        ("neovim", 40),
        ("emacs", 30),
        pytest.param("vscode", 10, marks=pytest.mark.xdist_group("vscode")),
        ("stock-neovim", 15),
        ("eglot", 15),
        ("helix", 15),
    ],
)
def test_buffers_and_saved_bytes_are_what_was_meant_and_undo_restores_them(name, edits, project, model):
    subprocess.run([needs("git"), "init", "-q", project], check=True)
    with CLIENTS[name](project, model) as client:
        for number, texts in enumerate(KNOWN):
            Round(client, f"known{number}").go_through(*texts)
        Round(client, "rejected").go_through(None, "a\n\nb\n", reject=True)
        Round(client, "blank").go_through("a", "b", "\n", reject=True)
        Round(client, "empty").go_through("", "\n", reject=True)
        score = Score()
        while score.tally["edits"] < edits:
            play_round(client, score)
    assert not score.wrong, "\n".join(score.wrong)
    assert all(score.tally[each] for each in ("lines typed", "words typed under review", "rejects"))
