"""`ghostline:` comments: finding them, running them, and their going away."""

from threading import Event

import pytest
from lsprotocol import types

from ghostline_lsp.server.stock.comments import comments_in
from tests.support import calls, eventually, says


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a\n  # ghostline: do it\nb\n", "a\nb\n"),
        ("a  // Ghostline: do it  \r\nb\r\n", "a\r\nb\r\n"),
        ("f(/* ghostline: do it */ 1)\n", "f(1)\n"),
        ("a\f\n<!-- ghostline: do it -->", "a\f\n"),
        ("  {/* ghostline: do it */}\n", ""),
        (";; ghostline: do it\n", ""),
        ("-- ghostline:do it\n", ""),
        ('" ghostline: do it\n', ""),
        ("(* ghostline: do it *) let a = 1\n", "let a = 1\n"),
    ],
)
def test_a_comment_is_found_in_any_syntax_and_leaves_the_code(text, left):
    [comment] = comments_in(text)
    assert (comment.prompt, comment.removed_from(text)) == ("do it", left)


@pytest.mark.parametrize(
    "line",
    [
        "ghostline: a YAML key",
        'x = "# ghostline: a string"',
        "x = '# ghostline: a string'",
        "Write `# ghostline: this`",
        "# ghostline:",
        "/* ghostline: */",
        "# ask ghostline: later",
    ],
)
def test_what_only_looks_like_a_prompt_is_none(line):
    assert comments_in(line) == []


ASKED = """\
def one():
    # ghostline: double it
    return 1


def two():
    # ghostline: double it
    return 2
"""


def edit(old, new, path="a.py", **more):
    return calls("edit_file", path=path, edits=[{"old": old, "new": new}], **more)


async def run_lens(editor, index):
    document = types.TextDocumentIdentifier(editor.uri("a.py"))
    lens = (await editor.client.text_document_code_lens_async(types.CodeLensParams(document)))[index]
    return await editor.execute(lens.command.command, [lens.command.arguments[0] | {"wait": True}])


async def test_a_comment_goes_with_the_edit_and_comes_back_with_undo(start_editor, model):
    editor = await start_editor()
    editor.open("a.py", ASKED)
    model.script(edit("return 2", "return 4"), says("Doubled."))

    await run_lens(editor, 1)

    assert editor.text("a.py") == ASKED.replace("# ghostline: double it\n    return 2", "return 4")
    assert len(editor.edits) == 1, "one step for the editor's undo"
    assert "double it" in model.requests[0].text and "cursor on line 7" in model.requests[0].text
    assert "comment went with it" in model.requests[1].tool_results[0]
    await editor.act("Undo the last run", "a.py")
    assert editor.text("a.py") == ASKED

    editor.open("b.py", "b = 1\n")
    model.script(edit("1", "2", "b.py"), says("It was elsewhere."))
    await run_lens(editor, 0)
    assert editor.text("a.py") == ASKED.replace("    # ghostline: double it\n", "", 1)


async def test_a_comment_stays_without_an_edit_or_once_it_is_rewritten(start_editor, model):
    editor = await start_editor()
    editor.open("a.py", ASKED)
    editor.choose = lambda prompt: "Reject"
    model.script(edit("return 1", "return 0"), says("As you wish."))
    await run_lens(editor, 0)
    assert editor.text("a.py") == ASKED

    editor.choose = lambda prompt: "Apply"
    model.script(edit("return 2", "return 4", hold=(typing := Event())), says("Doubled."))
    await editor.act("Run “double it”", "a.py", 6)
    editor.type("a.py", rewritten := ASKED.replace("it\n    return 2", "it, then halve it\n    return 2"))
    await editor.actions("a.py")  # The typing has arrived.
    typing.set()
    await eventually(lambda: "return 4" in editor.text("a.py"))
    assert editor.text("a.py") == rewritten.replace("return 2", "return 4")


async def test_mentions_complete_in_a_comment_and_nowhere_else(start_editor):
    editor = await start_editor(profile="visual-studio-code")
    editor.open("money.py", "")
    document = types.TextDocumentIdentifier(editor.open("a.py", "# ghostline: 🙂 as @mon\n@mon\n"))

    async def complete(line, column):
        params = types.CompletionParams(document, types.Position(line, column))
        return (await editor.client.text_document_completion_async(params)).items

    [item] = await complete(0, 23)
    assert (item.text_edit.range.start.character, item.text_edit.new_text.strip()) == (19, "@money.py")
    assert not await complete(1, 4)
