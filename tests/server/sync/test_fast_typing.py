"""Typing that outruns the round trip of an edit."""

import asyncio

from tests.support import calls, says


async def test_an_edit_that_typing_keeps_overtaking_lands_at_the_next_pause(start_editor, model):
    editor = await start_editor(approval="auto")
    editor.open("a.py", "a = 1\n\n#")
    model.script(calls("edit_file", path="a.py", edits=[{"old": "1", "new": "2"}]), says("Done."))
    apply, bursts = editor.apply, []

    def press():
        editor.type("a.py", editor.text("a.py") + "x")

    async def burst():
        for _ in range(100):
            press()
            await asyncio.sleep(0.02)

    def overtaken(edit):
        if not bursts:
            bursts.append(asyncio.create_task(burst()))
        if not bursts[0].done():
            press()
        return apply(edit)

    editor.apply = overtaken
    await editor.ask("Bump it")

    assert model.requests[-1].tool_results == ["Edited a.py (+1 −1)."]
    assert editor.text("a.py").startswith("a = 2\n\n#" + "x" * 100)
