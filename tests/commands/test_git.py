import pytest

from ghostline_lsp.commands.changes.git import CANCEL, LEAVE_OUT, SAVE_AND_COMMIT
from ghostline_lsp.events import Notice
from ghostline_lsp.server.sync.editor import LspEditor
from ghostline_lsp.user import Answer
from tests.simulation.editors import PLUGIN, SimulatedEditor
from tests.support import fails, says
from tests.support.inline import InlineDesk
from tests.support.sandbox import git, repository


@pytest.fixture(autouse=True)
def committed_once(project):
    repository(project, {"a.py": "x = 1\n", "old.py": "x = 1\n"})


@pytest.fixture
async def desk(start_bench, project):
    editor = SimulatedEditor(PLUGIN)
    return InlineDesk(await start_bench(editor=LspEditor(editor), diagnosticsWait=0), editor, project)


def last_commit(project):
    return git(project, "show", "--format=%B", "--name-status", "--no-renames").split()


def agree(question):
    return Answer(text=question.detail) if question.kind == "text" else Answer(question.options[1])


async def test_diff_shows_every_change_or_those_of_a_path(bench, project):
    await bench.ask("/diff")
    assert bench.events(Notice)[-1].text == "Nothing has changed since the last commit."
    (project / "a.py").write_text("x = 2\n")
    (project / "new.py").write_text("y = 1\n")

    await bench.ask("/diff")
    await bench.ask("/diff new.py")

    (name, everything), (_, one) = bench.user.shown
    assert name.endswith(".diff") and "-x = 1\n+x = 2\n" in everything and "+y = 1" in everything
    assert "+y = 1" in one and "x = 2" not in one


async def test_a_drafted_commit_has_every_change_but_new_secrets(bench, model, project):
    (project / "a.py").write_text("x = 2\n")
    (project / "old.py").unlink()
    (project / "né w.py").write_text("y = 1\n")
    (project / ".env").write_text("PASSWORD=hunter2\n")
    model.script(says("```\nBump `x`, don't $(touch run)\n\n#12 asks\n```"))
    bench.user.answer = agree

    assert (await bench.ask("/commit")).status == "done"

    [question], sent = bench.user.questions, model.requests[0].text
    assert question.title.startswith("Commit 3 files") and "# né w.py" in question.detail
    assert "+x = 2" in sent and "Start" in sent and "hunter2" not in sent
    assert git(project, "log", "-1", "--format=%B").strip() == "Bump `x`, don't $(touch run)\n\n#12 asks"
    assert git(project, "status", "--short").strip() == "?? .env"
    assert any(".env" in notice.text for notice in bench.events(Notice))


async def test_only_what_is_staged_is_committed_if_anything_is(bench, model, project):
    (project / "a.py").write_text("x = 2\n")
    git(project, "add", "a.py")
    (project / "a.py").write_text("x = 3\n")
    (project / "new.py").write_text("y = 1\n")
    model.script(says("Bump"))
    bench.user.answer = agree

    await bench.ask("/commit")

    assert "+x = 2" in model.requests[0].text and "x = 3" not in model.requests[0].text
    assert (last_commit(project), git(project, "show", "HEAD:a.py").strip()) == (
        ["Bump", "M", "a.py"],
        "x = 2",
    )


async def test_nothing_is_committed_without_changes_or_a_message(bench, model, project):
    assert (await bench.ask("/commit")).error == "There is nothing to commit."
    (project / "a.py").write_text("x = 2\n")
    model.script(fails(400))
    bench.user.answer = agree

    assert (await bench.ask("/commit")).status == "cancelled"
    assert last_commit(project)[0] == "Start"


async def test_a_hook_that_refuses_is_shown_and_leaves_nothing_staged(bench, project):
    (hook := project / ".git" / "hooks" / "pre-commit").write_text("#!/bin/sh\necho Not so fast\nexit 1\n")
    hook.chmod(0o755)
    (project / "new.py").write_text("y = 1\n")
    (project / "old.py").unlink()

    assert (await bench.ask("/commit Move it")).status == "failed"
    assert "Not so fast" in bench.screen.items("call")[0]["text"]
    assert not git(project, "diff", "--cached")
    await bench.ask("/retry")
    hook.unlink()
    await bench.type(bench.screen.input)

    assert last_commit(project) == ["Move", "it", "A", "new.py", "D", "old.py"]


@pytest.mark.parametrize(
    ("choice", "committed", "pending"),
    [(SAVE_AND_COMMIT, ["M", "a.py", "A", "b.py"], 0), (LEAVE_OUT, ["A", "b.py"], 1), (CANCEL, None, 1)],
)
async def test_unsaved_hunks_are_asked_about(desk, project, choice, committed, pending):
    desk.open("a.py", "x = 1\n")
    await desk.edit("a.py", "x = 1", "x = 2")
    (project / "b.py").write_text("y = 1\n")
    await desk.bench.ask("/diff")
    assert "+x = 2" in desk.bench.user.shown[0][1]
    desk.bench.user.answer = lambda question: Answer(
        choice if choice in question.options else question.options[1]
    )

    await desk.bench.ask("/commit Bump")

    first, *more = (question.title for question in desk.bench.user.questions)
    assert first == "A commit would miss the unsaved text in a.py. That has 1 pending hunk."
    assert more == ["Commit 2 files, which keeps 1 pending hunk?"] * (not pending)
    assert last_commit(project) == ["Bump", *committed] if committed else last_commit(project)[0] == "Start"
    assert len(await desk.hunks()) == pending
