import re

from ghostline_lsp.context.ask import Selection
from ghostline_lsp.workspace.editor import Diagnostic
from tests.support import calls, says
from tests.support.trees import write_tree


async def test_the_model_is_told_where_the_user_is(start_editor, model):
    editor = await start_editor(plugin={"diagnostics": True})
    editor.open("other.py", "")
    editor.open(".env", "KEY=1\n")
    uri = editor.open("a.py", "one\ntwo\n")
    editor.type("a.py", "one\ntyped\n")
    span = {"start": {"line": 1, "character": 0}, "end": {"line": 1, "character": 5}}
    for name in ("a.py", "other.py"):
        problem = {"range": span, "message": f"wrong in {name}", "severity": 1, "source": "lint"}
        editor.client.protocol.notify(
            "ghostline/diagnostics", {"uri": editor.uri(name), "diagnostics": [problem]}
        )
    model.otherwise = says("Fine.")
    await editor.ask("Why?", uri=uri, range=span)
    assert model.requests[0].said_by("user") == [
        "<editor>\nActive file: a.py\nOpen files: other.py\n</editor>\n\n"
        '<selection from="a.py:2-2">\ntyped\n</selection>\n\n'
        "<diagnostics>\na.py:2: error: wrong in a.py (lint)\n</diagnostics>\n\nWhy?"
    ]
    await editor.ask("Fix @diagnostics")
    assert "other.py:2: error: wrong in other.py" in model.requests[1].text


async def test_a_cursor_brings_the_lines_around_it(bench, model, project):
    write_tree(project, {"a.py": "".join(f"line{number}\n" for number in range(1, 101))})
    model.script(says("Fine."))
    problem = Diagnostic(project / "a.py", 49, "unused", "warning")
    await bench.ask("Fix.", path=project / "a.py", selection=Selection(49, 49), diagnostics=(problem,))
    text = model.requests[0].text
    assert "Active file: a.py, cursor on line 50" in text
    assert "a.py:50: warning: unused" in text
    assert re.findall(r"line(\d+)", text) == [str(number) for number in range(38, 63)]


async def test_a_selection_in_a_file_of_secrets_is_not_sent(bench, model, project):
    write_tree(project, {".env": "KEY=hunter2\n"})
    model.script(says("Fine."))
    await bench.ask("Why?", path=project / ".env", selection=Selection(0, 0, "KEY=hunter2"))
    assert "hunter2" not in model.requests[0].text


async def test_mode_edit_shows_the_file_so_that_one_reply_can_rewrite_it(start_bench, model, project):
    write_tree(project, {"a.py": "x = 1\ny = 2\n"})
    model.script(calls("write_file", path="a.py", content="x = 3\ny = 2\n"), says("Done."))
    bench = await start_bench(approval="auto")
    await bench.ask("Three.", mode="edit", path=project / "a.py", selection=Selection(0, 0, "x = 1"))
    assert '<file from="a.py">\nx = 1\ny = 2\n</file>' in model.requests[0].text
    assert (project / "a.py").read_text() == "x = 3\ny = 2\n"


async def test_mode_edit_shows_a_large_file_around_the_cursor(start_bench, model, project):
    write_tree(project, {"a.py": "".join(f"line{number}\n" for number in range(1, 10_001))})
    model.script(says("Fine."))
    bench = await start_bench(attachmentTokens=500)
    await bench.ask("Here.", mode="edit", path=project / "a.py", selection=Selection(4_999, 4_999))
    text = model.requests[0].text
    first, last = map(int, re.search(r"only lines (\d+)-(\d+) of 10000", text).groups())
    assert first + 20 < 5_000 < last - 20 < 5_200
    assert re.findall(r"line(\d+)", text) == [str(number) for number in range(first, last + 1)]


async def test_errors_and_warnings_are_sent_when_they_change_and_hints_never(start_editor, model):
    editor = await start_editor(plugin={"diagnostics": True})
    uri = editor.open("a.py", "one\ntwo\n")
    model.otherwise = says("Fine.")
    session = (await editor.ask("Hello."))["sessionId"]

    async def told(line, *severities):
        span = {"start": {"line": line, "character": 0}, "end": {"line": line, "character": 1}}
        found = [{"range": span, "message": f"level {each}", "severity": each} for each in severities]
        editor.client.protocol.notify("ghostline/diagnostics", {"uri": uri, "diagnostics": found})
        await editor.ask("Why?", uri=uri, sessionId=session)
        return re.findall(r"^a\.py:.*", model.requests[-1].said_by("user")[-1], re.MULTILINE)

    assert await told(0, 3, 4) == []
    assert await told(0, 2, 4) == ["a.py:1: warning: level 2"]
    assert await told(1, 2) == []
    assert await told(1, 2, 1) == ["a.py:2: error: level 1", "a.py:2: warning: level 2"]
    assert await told(0, 4) == ["a.py: none left"]
    assert await told(0) == []


async def test_open_files_are_those_that_the_user_looked_at(start_editor, model, project):
    editor = await start_editor(wire="ollama", approval="auto")
    editor.open("mine.txt", "a\n")
    for name in ("loaded.txt", "typed.txt"):
        (project / name).write_text("a\n")
        model.script(calls("edit_file", path=name, edits=[{"old": "a", "new": "b"}]))
    model.otherwise = says("Done.")
    await editor.ask("Go.")
    editor.type("typed.txt", "b\nc\n")
    await editor.ask("Again.")

    assert "Open files: typed.txt, mine.txt\n" in model.requests[-1].text
