"""The Markdown chat file."""

from threading import Event

import pytest
from pygls.exceptions import JsonRpcException

from ghostline_lsp.server.stock.chats import YOUR_TURN
from tests.support import calls, eventually, says


async def open_chat(editor):
    editor.open("a.py", "a = 1\n")
    await editor.act("Open the chat", "a.py")
    [(path, _)] = await eventually(lambda: editor.shown)
    editor.open(path)
    return path


def type_at_end(editor, chat, text):
    editor.type(chat, editor.text(chat).removesuffix("\n") + text + "\n")


async def test_replies_are_inserted_above_a_draft_that_keeps_growing(start_editor, model, project):
    editor = await start_editor()
    chat = await open_chat(editor)
    assert not chat.is_relative_to(project)
    with pytest.raises(JsonRpcException, match="nothing to send"):
        await editor.act("Send", chat)

    held = Event()
    model.script(calls("read_file", path="a.py", text="One.\n\nTwo.", hold=held), says("Three."))
    type_at_end(editor, chat, "What is @a.py?")
    await editor.act("Send", chat)
    await eventually(lambda: "One." in editor.text(chat))
    assert "Two." not in editor.text(chat), "an unfinished paragraph waits"
    held.set()
    typed = []

    def type_on():
        if len(typed) < 40:
            typed.append(f"{len(typed)},")
            type_at_end(editor, chat, typed[-1])
        return "*Done." in editor.text(chat)

    await eventually(type_on)

    assert editor.text(chat) == (
        f"{YOUR_TURN}What is @a.py?\n\n## Ghostline\n\nOne.\n\nTwo.\n\n- Read a.py (1 line)\n\nThree.\n\n"
        f"*Done. 200 in · 20 out*\n\n{YOUR_TURN}{''.join(typed)}\n"
    )
    _, *replies = [edit for each in editor.edits for edit in each.document_changes[0].edits]
    assert all(edit.range.start == edit.range.end for edit in replies)

    model.script(says("Numbers."))
    await editor.act("Send", chat)
    await eventually(lambda: "Numbers." in editor.text(chat))
    assert "Three." in model.requests[-1].text and "".join(typed) in model.requests[-1].text


async def test_a_slash_command_answers_in_the_chat_and_a_closed_chat_goes_on_on_disk(start_editor, model):
    editor = await start_editor()
    chat = await open_chat(editor)
    type_at_end(editor, chat, "/help")
    await editor.act("Send", chat)
    await eventually(lambda: "/undo: " in editor.text(chat), lambda: editor.text(chat))
    assert not editor.messages

    await editor.act("New chat", chat)
    await eventually(lambda: editor.shown[-1][0] != chat)
    assert editor.shown[-1][1] == f"{YOUR_TURN}\n"

    type_at_end(editor, chat, "my draft")
    editor.save(chat)
    editor.close(chat)
    model.script(says("An answer."))
    await editor.ask("A question", sessionId=chat.stem)
    assert chat.read_text("utf-8").endswith(f"An answer.\n\n*Done. 100 in · 10 out*\n\n{YOUR_TURN}my draft\n")


async def test_a_server_that_was_started_for_the_chat_alone_sends_nothing(start_editor, model):
    chat = await open_chat(await start_editor())
    second = await start_editor(folders=[])
    second.open(chat)
    type_at_end(second, chat, "Edit my files")
    with pytest.raises(JsonRpcException, match="second server"):
        await second.act("Send", chat)
    assert not model.requests


async def test_a_shell_line_runs_from_the_chat_and_a_prompt_returns_to_it(start_editor, model, project):
    editor = await start_editor()
    chat = await open_chat(editor)
    type_at_end(editor, chat, "!touch made; false")
    await editor.act("Send", chat)
    await eventually(lambda: "Failed: exit code 1" in editor.text(chat))
    assert (project / "made").exists() and not model.requests

    await editor.act("Retry", "a.py")

    await eventually(lambda: editor.text(chat).endswith(f"{YOUR_TURN}\n!touch made; false\n"))
