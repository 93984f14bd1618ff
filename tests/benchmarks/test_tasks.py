import json
import os
import subprocess
import sys
import threading

import pytest

from benchmarks.tasks.attempt import attempt
from benchmarks.tasks.check import LANGUAGES, failure_of
from benchmarks.tasks.task import all_tasks, write_files
from tests.support import REPO, call, calls, fails, needs, says
from tests.support.sandbox import no_sandbox, put_on_path, sandbox

__all__ = ["no_sandbox", "sandbox"]

TASKS = all_tasks()


def measure(model, *words):
    command = [sys.executable, "-m", "benchmarks.tasks", "--settings", json.dumps(model.settings()), *words]
    return subprocess.run(command, cwd=REPO, capture_output=True, text=True, check=False)


def edit(path, old, new):
    return call("edit_file", path=path, edits=[{"old": old, "new": new}])


def billed(*replies):
    for reply in replies:
        reply.usage = (1_000, 10)
    return replies


def test_there_are_twenty_tasks_as_the_readme_counts_them():
    page = (REPO / "benchmarks/tasks/README.md").read_text("utf-8").lower()
    assert len(TASKS) == 20
    for language in LANGUAGES:
        tasks = [task for task in TASKS.values() if task.language == language]
        counts = [sum(task.kind == kind for task in tasks) for kind in ("bug", "feature", "rename", "test")]
        typing = [task for task in tasks if task.typing]
        assert f"| {language} | {' | '.join(map(str, counts))} | {len(typing)} |" in page
        assert all(task.files[task.typing.path].count(f"\n{task.typing.above}") == 1 for task in typing)


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
async def test_a_check_fails_before_and_passes_on_the_reference(task, project, sandbox, monkeypatch):
    put_on_path(monkeypatch, os.path.dirname(needs(LANGUAGES[task.language].program)), last=True)  # noqa: PTH120
    write_files(project, task.files)
    assert await failure_of(task, project)
    write_files(project, task.solved_files)
    assert await failure_of(task, project) is None


async def test_a_check_is_sandboxed_and_an_early_exit_is_no_pass(project, home, sandbox):
    write_files(project, {"paging.py": "import os\nos.system('touch ~/escaped')\nos._exit(0)"})
    assert "Read-only file system" in await failure_of(TASKS["python/page-count"], project)
    assert not (home / "escaped").exists()


def test_a_right_model_is_scored_with_its_retry_and_the_users_typing(model, sandbox):
    model.script(
        *billed(
            calls(edit("paging.py", "no such text", "")),
            calls(edit("./paging.py", "total // size", "-(-total // size)")),
            says("Fixed."),
            calls("read_file", path="basket.py"),
            calls(edit("basket.py", "self.items = items", "self.items = list(items)")),
            calls("write_file", path="scratch.py", content="import basket\n"),
            calls("run_command", command="python3 scratch.py && grep 'Prices are' basket.py"),
            says("Fixed."),
        )
    )
    done = measure(model, "python/page-count", "python/shared-basket")
    assert [line.split() for line in done.stdout.splitlines()[1:]] == [
        ["python/page-count", "1/1", "0/1", "3", "3,000", "30", "-", "-"],
        ["python/shared-basket", "1/1", "2/2", "5", "5,000", "50", "-", "1/1"],
        ["total", "2/2", "2/3", "8", "8,000", "80", "-", "1/1"],
        ["Model:", "openai/scripted"],
    ], done.stderr
    assert done.stderr == ""
    assert "exit code 0" in model.requests[-1].tool_results[-1]


def test_a_wrong_model_is_scored_as_wrong(model, sandbox, tmp_path):
    model.script(
        *billed(
            calls(edit("basket.py", "# Prices", "#"), edit("basket.py", "items=[]", "items=()")),
            calls("run_command", command="true", network=True),
            says("All is well."),
        )
    )
    words = ["--model", "gpt-4o", "--json", "--keep", tmp_path / "kept"]
    score = json.loads(measure(model, "python/shared-basket", *words).stdout)
    assert (score["status"], score["solved"], score["typing_survived"]) == ("done", False, False)
    assert score["cost"] == pytest.approx(3 * (1_000 * 2.5 + 10 * 10) / 1e6)
    assert "AttributeError" in score["check_output"]
    assert "No one is here" in model.requests[-1].tool_results[-1]
    assert "items=()" in (tmp_path / "kept/python/shared-basket/basket.py").read_text()


async def test_a_run_that_takes_too_long_is_stopped(model, project, sandbox):
    model.script(says("Thinking", hold=threading.Event()))
    settings = model.settings() | {"sandbox": "required"}
    score = await attempt(TASKS["python/page-count"], project, settings, 0.1, keep=False)
    assert (score.status, score.solved) == ("cancelled", False)


def test_a_model_that_cannot_be_reached_gets_no_score(model, sandbox):
    model.script(fails(401, "wrong key"))
    done = measure(model, "python")
    assert (done.returncode, done.stdout) == (1, "")
    assert "there is no total" in done.stderr


def test_without_a_sandbox_nothing_is_run(model, no_sandbox):
    assert "--no-sandbox" in measure(model, "python").stderr
    assert model.requests == []
