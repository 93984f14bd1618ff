import pytest

from ghostline_lsp.process.project_checks import find_check, runs_a_check
from ghostline_lsp.user import Answer
from tests.support import calls, says
from tests.support.trees import write_tree

CHECK = calls("run_command", command="echo passes --verbose")


def edit(old, new, path="a.py"):
    return calls("edit_file", path=path, edits=[{"old": old, "new": new}])


async def reminders(bench, *replies, **ask):
    """What the model is reminded of in a run that makes these replies, and then only wants to stop."""
    bench.model.script(*replies)
    bench.model.otherwise = says("Done.")
    known = bench.model.requests[-1].text.count("<reminder>") if bench.model.requests else 0
    assert (await bench.ask("Go.", **ask)).status == "done"
    return bench.model.requests[-1].text.split("<reminder>")[known + 1 :]


@pytest.fixture(autouse=True)
def files(project):
    write_tree(project, {"a.py": "x = 1\n", "old.py": "def broken(:\ny = 1\n", "README.md": "a\n"})


async def test_an_edit_with_no_check_after_it_gets_one_reminder(start_bench):
    bench = await start_bench(wire="ollama", approval="auto", sandbox="off", checkCommand="echo passes -q")

    [told] = await reminders(bench, edit("1", "2"), CHECK, edit("2", "3"))
    assert "Run `echo passes -q`" in told
    assert not await reminders(bench, edit("3", "4"), CHECK, edit("a", "b", "README.md"))
    assert not await reminders(bench, edit("4", "5"), mode="edit")
    assert not await reminders(bench)


async def test_a_check_that_the_user_refused_is_not_asked_for_again(start_bench):
    bench = await start_bench(wire="ollama", checkCommand="make test")
    bench.user.answer = lambda question: Answer("Reject")
    assert not await reminders(bench, edit("1", "2"), calls("run_command", command="make test"))


async def test_only_errors_that_the_run_added_and_left_are_named(start_bench):
    bench = await start_bench(wire="ollama", approval="auto")

    assert not await reminders(bench, edit("1", "(1"), edit("(1", "2"), edit("1", "2", "old.py"))
    [told] = await reminders(bench, edit("2", "(2"))
    assert "a.py: " in told and "syntax error at line 1" in told and "No check" not in told


@pytest.mark.parametrize(
    ("files", "check"),
    [
        ({"package.json": '\ufeff{"scripts": {\r\n"test": "mocha"}}'}, "npm test"),
        ({"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'}, None),
        ({"Makefile": "all:\ncheck: all\n", "go.mod": ""}, "make check"),
        ({"tests/test_a.py": "import unittest\n"}, "python -m unittest"),
        ({"pyproject.toml": "[tool.pytest.ini_options]\n"}, "pytest"),
    ],
)
def test_a_projects_check_is_told_by_its_files(project, files, check):
    write_tree(project, files)
    assert find_check(project) == check


@pytest.mark.parametrize(
    ("line", "own", "counts"),
    [
        ("cd web && CI=1 npm run test:unit 2>&1 | tail", None, True),
        ("uv run pytest -x", None, True),
        ("./run_tests.sh", None, True),
        ("pip install pytest", None, False),
        ("cat pytest.ini; grep test a.py; test -e a", None, False),
        (".venv/bin/python -m pytest tests/a.py", "pytest -q", True),
        ("ruff check", "ruff check && pytest", False),
        ("make docs", "make test", False),
    ],
)
def test_what_counts_as_running_it(line, own, counts):
    assert runs_a_check(line, own) is counts
