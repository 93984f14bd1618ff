"""The Emacs client under --batch, where no idle timer runs and nobody answers."""

import subprocess
from pathlib import Path

import pytest

from tests.editors.test_emacs import lisp
from tests.support import REPO, SERVER, calls, needs, says
from tests.support.examples import example

CLIENT = REPO / "editors" / "emacs"
ASK = """(defvar last-done nil)
(add-hook 'ghostline-event-functions
          (lambda (event) (when (equal (plist-get event :type) "done") (setq last-done event))))
(defun ask (text)
  (setq last-done nil)
  (ghostline-ask text)
  (while (not last-done) (accept-process-output nil 0.05)))"""


def emacs(folder, *arguments):
    command = [needs("emacs"), "-Q", "--batch", "-L", CLIENT, *arguments]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, encoding="utf-8", timeout=120, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def run(project, model, tmp_path):
    def run(script, command=SERVER):
        (tmp_path / "script.el").write_text(
            f""";; -*- lexical-binding: t -*-
            (require 'ghostline)
            (setq ghostline-command '{lisp(command)}
                  ghostline-settings '{lisp(model.settings() | {"approval": "auto"})})
            {ASK} {script}""",
            "utf-8",
        )
        return emacs(project, "-l", tmp_path / "script.el")

    return run


def test_the_tables_of_cases_hold(project):
    emacs(project, "-l", Path(__file__).with_name("emacs-test.el"), "-f", "ert-run-tests-batch-and-exit")


def test_the_script_in_the_manual_prints_the_answer(run, model, installed):
    model.script(says("It sells things."))
    script = example("emacs.md", "elisp", "(catch 'done")
    assert run(script) == "It sells things."


def test_the_server_follows_buffers_that_are_killed_reverted_renamed_and_overtaken(run, model, project):
    names = ["killed", "reverted", "overtaken", "moved", "kept"]
    for name in names:
        (project / name).write_text(f"{name} on disk\n")
    model.script(
        says("Hello."), calls(*(("read_file", {"path": name}) for name in [*names, "new"])), says("Read.")
    )
    run("""(dolist (name '("killed" "reverted" "moved" "kept"))
             (with-current-buffer (find-file-noselect name) (insert "typed, ")))
           (find-file-noselect "overtaken")
           (ask "hello")
           (with-current-buffer "killed" (set-buffer-modified-p nil) (kill-buffer))
           (with-current-buffer "reverted" (revert-buffer t t))
           (with-current-buffer "moved" (set-visited-file-name "new"))
           (call-process "sh" nil nil nil "-c" "echo rewritten > overtaken; touch -t 200001010000 overtaken")
           (ask "read")""")
    seen = [result.split("\n")[-1] or result for result in model.requests[-1].tool_results]
    expected = [
        "killed on disk",
        "reverted on disk",
        "rewritten",
        "moved on disk",
        "kept on disk",
        "moved on disk",
    ]
    assert all(text in result for text, result in zip(expected, seen, strict=True)), seen
    assert ["typed, " in result for result in seen] == [False, False, False, False, True, True]


def test_files_are_created_renamed_and_deleted_with_their_buffers_and_keep_their_encoding(
    run, model, project
):
    (project / "old.txt").write_bytes(b"caf\xe9\r\nn=1\r\n")
    (project / "junk.txt").write_text("junk\n")
    model.script(
        calls("write_file", path="deep/é +[1].txt", content="new\n"),
        calls("edit_file", path="old.txt", edits=[{"old": "n=1", "new": "n=2"}]),
        calls("rename_file", old_path="old.txt", new_path="renamed.txt"),
        calls("delete_file", path="junk.txt"),
        says("Done."),
    )
    buffers = run("""(find-file-noselect "junk.txt")
           (run-with-timer 0 0.05 (lambda () (ignore-error user-error (ghostline-accept))))
           (ask "tidy up")
           (princ (sort (mapcar #'buffer-name (seq-filter #'buffer-file-name (buffer-list))) #'string<))""")
    assert buffers.startswith("(renamed.txt ")
    assert sorted(path.name for path in project.iterdir()) == ["deep", "renamed.txt"]
    assert (project / "renamed.txt").read_bytes() == b"caf\xe9\r\nn=2\r\n"
    assert (project / "deep" / "é +[1].txt").read_text() == "new\n"


def test_a_server_that_dies_at_its_start_shows_why_and_gives_the_prompt_back(run):
    chat = run(
        """(ghostline-ask "a long thought")
           (while (ghostline-workspace-connection (car ghostline-workspaces))
             (accept-process-output nil 0.05))
           (princ (with-current-buffer "*ghostline: project*" (buffer-string)))""",
        command=["sh", "-c", "read line; echo 'No module named pygls' >&2; exit 3"],
    )
    assert "status 3" in chat
    assert "No module named pygls" in chat
    assert chat.endswith("a long thought")


def test_asking_from_a_file_in_the_home_folder_shares_that_file_alone(run, model, home):
    (home / "work").mkdir()
    for name in ("notes.txt", "diary.txt", "work/plan.txt"):
        (home / name).write_text(f"one line of {name}\n")
    model.script(
        calls(("search_code", {"query": "line of"}), ("read_file", {"path": "notes.txt"})), says("Read.")
    )
    run("""(mapc #'find-file '("~/diary.txt" "~/work/plan.txt" "~/notes.txt")) (ask "look")""")
    seen = model.requests[-1].text
    assert "one line of notes.txt" in seen
    assert "diary" not in seen and "plan.txt" not in seen
