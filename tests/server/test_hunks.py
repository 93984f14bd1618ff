"""Pending hunks over stdio: for a plugin, for an editor with none, and across a restart."""

from tests.support import calls, eventually, says

BASE = "x = 1\nm\nn\ny = 1\n"
EDITED = BASE.replace("1", "2")
PLUGIN = {"hunks": True, "events": True, "questions": True}


async def edit(editor, model):
    editor.open("a.py", BASE)
    edits = [{"old": f"{name} = 1", "new": f"{name} = 2"} for name in "xy"]
    model.script(calls("edit_file", path="a.py", edits=edits), says("Done."))
    await editor.ask("Go.")


def drawn(editor):
    latest = editor.received["hunks"][-1]
    return latest["version"], [(hunk["start"], hunk["count"], hunk["removed"]) for hunk in latest["hunks"]]


async def test_a_plugin_is_sent_the_hunks_as_the_user_types_and_after_a_crash(start_editor, model, project):
    editor = await start_editor(wire="ollama", plugin=PLUGIN)
    await edit(editor, model)
    editor.type("a.py", "new\n" + EDITED)
    await eventually(lambda: drawn(editor) == (3, [(1, 1, "x = 1\n"), (4, 1, "y = 1\n")]))
    await eventually(lambda: "2 to review" in editor.received["status"][-1]["text"])
    first, _ = await editor.command("hunks.list")
    assert (await editor.command("hunks.next", uri=editor.uri("a.py"), line=4)) == first

    other = await start_editor(wire="ollama", plugin=PLUGIN)
    assert await other.command("hunks.list") == []  # They belong to the editor that holds them.

    await editor.kill()
    editor = await start_editor(wire="ollama", plugin=PLUGIN)
    await eventually(lambda: any("/recover" in event["line"] for event in editor.events))
    assert (editor.edits, (project / "a.py").read_text()) == ([], BASE)
    await editor.ask("/recover")
    assert editor.text("a.py") == EDITED
    editor.save("a.py")
    await editor.command("hunks.keep", uri=editor.uri("a.py"), line=0)

    await editor.stop()
    editor = await start_editor(wire="ollama", plugin=PLUGIN)
    await eventually(lambda: editor.received["hunks"] and drawn(editor) == (None, [(3, 1, "y = 1\n")]))
    assert await editor.command("hunks.reject") == {"text": "Rejected 1 hunk.", "problems": []}
    assert editor.text("a.py") == "x = 2\nm\nn\ny = 1\n"
    await eventually(lambda: drawn(editor)[1] == [])


async def test_with_no_plugin_each_hunk_is_a_hint_with_code_actions(start_editor, model):
    editor = await start_editor(wire="ollama", review="inline")
    await edit(editor, model)

    def hints():
        return [
            (each.range.start.line, each.message) for each in editor.client.diagnostics[editor.uri("a.py")]
        ]

    assert hints() == [(0, "Pending, was: x = 1"), (3, "Pending, was: y = 1")]
    assert "Keep this hunk" not in await editor.actions("a.py", 1)
    await editor.act("Reject this hunk", "a.py", 3)
    await editor.act("Keep this hunk", "a.py", 0)
    assert (editor.text("a.py"), hints(), editor.prompts) == ("x = 2\nm\nn\ny = 1\n", [], [])
    await editor.act("Take back", "a.py")
    assert hints() == [(0, "Pending, was: x = 1")]
