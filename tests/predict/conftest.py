import asyncio

import pytest
from lsprotocol import types

CURSOR = "‸"


@pytest.fixture
async def start(start_editor):
    """An editor with completion on, and `await editor.complete(name, text)` at the text's ‸."""

    async def start(**settings):
        usual = {"completionModel": "filler", "completionApi": "completions", "completionDelay": 0}
        editor = await start_editor(**usual | settings)

        def request(name, text):
            before, _, after = text.partition(CURSOR)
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

        async def complete(name, text):
            return "".join(item.insert_text for item in (await request(name, text)).items)

        editor.request, editor.complete = request, complete
        return editor

    return start
