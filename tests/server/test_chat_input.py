"""What goes with a prompt, and what a chat's input can do that a program's request cannot."""

import base64
import io

import pytest
from PIL import Image
from pygls.exceptions import JsonRpcException

from tests.support import calls, eventually, says
from tests.support.editor import ITEMS_PLUGIN

FIRST_LINE = {"start": {"line": 0, "character": 0}, "end": {"line": 1, "character": 0}}


@pytest.fixture(autouse=True)
def agreeable(model):
    model.otherwise = says("Fine.")


async def test_a_shell_line_and_a_yes_count_only_when_typed(start_editor, model, project):
    editor = await start_editor(plugin=ITEMS_PLUGIN)
    await editor.ask("!touch asked")
    await editor.command("send", prompt="!touch typed", wait=True)
    assert [path.name for path in project.iterdir()] == ["typed"]

    model.script(calls("run_command", command="touch allowed"))
    started = await editor.command("send", prompt="Touch it")
    await eventually(lambda: editor.received["question"])
    while not editor.received["closed"]:
        try:
            await editor.command("send", prompt="Y", sessionId=started["sessionId"])
        except JsonRpcException as error:
            assert "only just come up" in str(error)
    await eventually(lambda: len(model.requests) == 3)
    assert (project / "allowed").exists() and model.requests[-1].said_by("user") == ["Touch it"]


async def test_images_excerpts_and_closed_files(start_editor, model, tmp_path):
    editor = await start_editor(plugin=ITEMS_PLUGIN, vision=True)
    Image.new("RGB", (2, 2)).save(picture := io.BytesIO(), "PNG")
    encoded = base64.b64encode(picture.getvalue()).decode()
    (outside := tmp_path / "Screen shot.png").write_bytes(picture.getvalue())

    await editor.ask("This?", images=[{"name": "pasted.png", "base64": encoded}])
    for written in (outside, f"'{outside}'", str(outside).replace(" ", "\\ ")):
        await editor.ask(f"/image {written} Like a.png?")
    assert [encoded in str(request.body) for request in model.requests] == [True] * 4
    await eventually(lambda: editor.screen.lines.count("Attached: Screen shot.png") == 3)
    with pytest.raises(JsonRpcException, match="not a PNG"):
        await editor.ask("This?", images=[{"name": "a.png", "base64": "AAAA"}])
    assert "No such file" in (await editor.ask("/image ~/none.png This?"))["error"]

    await editor.ask("Why?", excerpt={"name": "*compilation*", "text": "a.c:1: error\n" * 100_000})
    assert '<selection from="*compilation*">\na.c:1: error' in model.requests[-1].text
    assert len(model.requests[-1].text) < 100_000

    secret = editor.open(".env", "PASSWORD=hunter2\n")
    assert [await editor.command("readable", uri=uri) for uri in (secret, editor.uri("a.py"))] == [
        False,
        True,
    ]
    await editor.ask("Why?", uri=secret, range=FIRST_LINE)
    assert "hunter2" not in model.requests[-1].text
    await eventually(lambda: any("The selection was left out. .env" in line for line in editor.screen.lines))


async def test_a_bare_prompt_is_about_where_the_user_was_last_seen(start_editor, model):
    editor = await start_editor(name="helix")

    editor.open("a.py", "one\ntwo\nthree\n")
    editor.open("b.py", "four\n")
    await editor.ask("Why?")
    assert "Active file: b.py" in model.requests[-1].text
    editor.type("a.py", "one\ntwo!\nthree\n")
    await editor.ask("Why?")
    assert "Active file: a.py, cursor on line 2" in model.requests[-1].text
    await editor.actions("a.py", 2, 2)
    await editor.execute("ghostline.ask", ["Why is this slow?"])
    await eventually(lambda: '<selection from="a.py:3-3">\nthree' in model.requests[-1].text)
