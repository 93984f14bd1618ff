"""Asking the server for inline completions. ‸ marks the cursor in a text."""

import asyncio

from lsprotocol import types

from tests.support.model import ScriptedModel, says


def request(editor, name, text):
    """Make `text` the buffer's, and send the request at once. Gives a future of the answer."""
    before, _, after = text.partition("‸")
    if editor.uri(name) not in editor.buffers:
        editor.open(name, before + after)
    elif editor.text(name) != before + after:
        editor.type(name, before + after)
    encoding = str(editor.initialized.capabilities.position_encoding).replace("utf-16", "utf-16-le")
    column = len(before.rpartition("\n")[2].encode(encoding)) // len(" ".encode(encoding))
    params = types.InlineCompletionParams(
        context=types.InlineCompletionContext(types.InlineCompletionTriggerKind.Automatic),
        text_document=types.TextDocumentIdentifier(editor.uri(name)),
        position=types.Position(before.count("\n"), column),
    )
    sent = editor.client.protocol.send_request(types.TEXT_DOCUMENT_INLINE_COMPLETION, params)
    return asyncio.wrap_future(sent)


async def complete(editor, name, text):
    return "".join(item.insert_text for item in (await request(editor, name, text)).items)


class Filler(ScriptedModel):
    """A completion service, for scenes in which completion only has to be going on."""

    def __init__(self):
        super().__init__()
        self.otherwise = says(" and more")
        self.completion = {
            "completionModel": "filler",
            "completionApi": "completions",
            "completionDelay": 0,
            "profiles": {"filler": self.settings()},
        }


def type_a_line(editor, name, line):
    """At the end of the file. It asks for a completion there, and ignores the answer."""
    answer = request(editor, name, f"{editor.text(name)}{line}‸\n")
    answer.add_done_callback(lambda done: done.cancelled() or done.exception())
