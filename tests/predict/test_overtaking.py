"""In the test's own process, where the reading of the settings can be held up."""

import asyncio
from unittest.mock import patch

from lsprotocol import types

from ghostline_lsp.server.predict.suggestions import Suggestions
from ghostline_lsp.server.sync.editor import LspEditor
from tests.simulation.editors import PLUGIN, SimulatedEditor
from tests.support import eventually, says


async def test_a_request_that_was_overtaken_does_not_cancel_the_newer_one(start_bench, model, project):
    (path := project / "a.py").write_text("x = \n")
    editor = LspEditor(connection := SimulatedEditor(PLUGIN))
    bench = await start_bench(editor=editor, completionModel="filler", completionApi="completions")
    connection.spawn, connection.language_of = bench.project.lifetime.spawn, lambda _: "python"
    connection.position_encoding = "utf-16"
    suggestions = Suggestions(connection, editor, bench.project, lambda _: False, lambda: None)
    await suggestions.refresh()
    connection.open(path)
    await eventually(lambda: editor.buffer(path))
    model.otherwise = says("1 + 2")

    def request():
        context = types.InlineCompletionContext(types.InlineCompletionTriggerKind.Automatic)
        place = types.TextDocumentIdentifier(path.as_uri()), types.Position(0, 4)
        return suggestions.complete(types.InlineCompletionParams(context, *place))

    # The first waits for one turn of the loop, in which the second goes past it.
    waits = iter([lambda: asyncio.sleep(0), suggestions.refresh])
    with patch.object(suggestions, "refresh", lambda: next(waits)()):
        older, newer = await asyncio.gather(request(), request())
    await suggestions.aclose()

    assert (older.items, [item.insert_text for item in newer.items]) == ([], ["1 + 2"])
