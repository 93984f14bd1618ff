import subprocess

from tests.support import needs, says
from tests.support.trees import write_tree


async def test_the_diff_has_changed_new_deleted_and_unsaved_files_but_no_secrets(
    start_editor, model, project
):
    write_tree(project, dict.fromkeys(["changed", "deleted", "typed", "same", ".env"], "old\n"))
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git = [needs("git"), "-c", "user.name=Test", "-c", "user.email=test@localhost", *arguments]
        subprocess.run(git, cwd=project, check=True, capture_output=True)
    write_tree(project, {"changed": "on disk\n", "new": "brand new\n", ".env": "KEY=hunter2\n"})
    (project / "deleted").unlink()
    editor = await start_editor()
    editor.open("typed")
    editor.type("typed", "in a buffer\n")
    model.script(says("Fine."))
    await editor.ask("Review @diff")
    diff = model.requests[0].text.partition("<diff>")[2]
    changes = [line for line in diff.split("\n") if line[:1] in "+-" and line[:3] not in ("", "+++", "---")]
    assert sorted(changes) == ["+brand new", "+in a buffer", "+on disk", "-old", "-old", "-old"]
