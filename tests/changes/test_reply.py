"""The changes of one reply are put to the user together."""

import pytest

from ghostline_lsp.user import Answer, Verdict
from tests.support.model import call, calls, says


def edit(name, old="old", new="new"):
    return call("edit_file", path=name, edits=[{"old": old, "new": new}])


@pytest.fixture(autouse=True)
def files(project):
    for name in "abc":
        (project / name).write_text("old\n")


def texts(project):
    return {path.name: path.read_text().strip() for path in sorted(project.iterdir())}


async def reply(bench, *made):
    bench.model.script(calls(*made), says("Done."))
    await bench.ask("Go.")
    return bench.model.requests[-1].tool_results[-len(made) :]


async def test_the_user_steps_through_the_edits_that_can_be_made(bench, project):
    bench.user.verdict = lambda review: Verdict(frozenset({0} if review.path.name != "b" else ()))
    await reply(
        bench,
        edit("a"),
        call("read_file", path="b"),
        edit("b"),
        edit("c", "absent"),
        call("write_file", path="d", content="one\n"),
        edit("d", "one", "two"),
    )
    assert [review.title for review in bench.user.reviews] == [
        "Edit a (+1 −1), 1 of 4",
        "Edit b (+1 −1), 2 of 4",
        "Create d (+1 −0), 3 of 4",
        "Edit d (+1 −1), 4 of 4",
    ]
    assert texts(project) == {"a": "new", "b": "old", "c": "old", "d": "two"}


async def test_one_answer_applies_the_reply_and_not_the_next(bench, project):
    bench.user.verdict = lambda review: Verdict(frozenset({0}), others=True)
    bench.model.script(calls(edit("a"), edit("b")))
    await reply(bench, edit("c"))
    assert [review.title for review in bench.user.reviews] == ["Edit a (+1 −1), 1 of 2", "Edit c (+1 −1)"]
    assert set(texts(project).values()) == {"new"}


async def test_one_answer_rejects_the_reply_with_its_reason(bench, project):
    bench.user.verdict = lambda review: Verdict(reasons={0: "Keep the name."}, others=False)
    results = await reply(bench, edit("a"), edit("b"))
    assert results == [f"The user rejected the change to {name}. Keep the name." for name in "ab"]
    assert (len(bench.user.reviews), set(texts(project).values())) == (1, {"old"})


async def test_applying_all_does_not_cover_an_edit_that_a_rule_asks_about(start_bench):
    bench = await start_bench(rules={"ask": ["edit_file(b)"]})
    bench.user.verdict = lambda review: Verdict(frozenset({0}), others=True)
    await reply(bench, edit("a"), edit("b"), edit("c"))
    assert [review.title for review in bench.user.reviews] == ["Edit a (+1 −1), 1 of 2", "Edit b (+1 −1)"]


CHANGES = (
    call("delete_file", path="a"),
    call("rename_file", old_path="b", new_path="d"),
    edit("d"),
    call("write_file", path="../outside", content="x\n"),
)


async def test_changes_with_no_diff_ask_once_and_are_named(bench, project):
    bench.project.inline.display = "plugin"
    await reply(bench, *CHANGES)
    assert [question.title for question in bench.user.questions] == [
        "Make these 3 changes? Delete a; Rename b to d; "
        f"Write ../outside (outside the workspace: {project.parent / 'outside'})"
    ]
    assert (texts(project), bench.user.reviews) == ({"c": "old", "d": "new"}, [])
    assert (project.parent / "outside").exists()


@pytest.mark.parametrize(
    ("answers", "left"), [(["Reject"], "abc"), (["One by one", "Reject", "Apply", "Reject"], "acd")]
)
async def test_they_can_be_rejected_at_once_or_decided_one_by_one(bench, project, answers, left):
    waiting = iter(answers)
    bench.user.answer = lambda question: Answer(next(waiting))
    await reply(bench, *CHANGES)
    assert ("".join(texts(project)), len(bench.user.questions)) == (left, len(answers))
    assert not (project.parent / "outside").exists()


async def test_with_no_plugin_the_reply_is_one_diff(start_editor, model):
    editor = await start_editor()
    picks = iter(["Apply", "One by one", "Apply", "Reject all 2"])
    editor.choose = lambda prompt: next(picks)
    model.script(
        calls(*map(edit, "abc")), calls(*(edit(name, "new", "newer") for name in "abc")), says("Done.")
    )
    await editor.ask("Go.")
    assert [prompt.message.removeprefix("Ghostline: ") for prompt in editor.prompts] == [
        *["Make 3 edits in 3 files (+3 −3)"] * 2,
        "Edit a (+1 −1), 1 of 3",
        "Edit b (+1 −1), 2 of 3",
    ]
    whole = next(text for path, text in editor.shown if path.suffix == ".diff")
    assert whole == "".join(f"--- a/{name}\n+++ b/{name}\n@@ -1,1 +1,1 @@\n-old\n+new\n" for name in "abc")
    assert [editor.text(name) for name in "abc"] == ["newer\n", "new\n", "new\n"]
