"""The next edit and `ghostline.finish`, through the real server."""

from pathlib import Path

import pytest
from pygls.exceptions import JsonRpcException

from ghostline_lsp.predict.next_edit import reverses
from ghostline_lsp.workspace.recent import Edit
from tests.support import calls, eventually, says

FILLER = "".join(f"ROW_{number} = {number}\n" for number in range(2000))
CART = f"def total(prices):\n    return 0\n{FILLER}print(total(prices=[1]))\n"
RENAMED = CART.replace("total(prices)", "total(costs)")


def block(old, new):
    return says(f"```\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n```")


async def test_a_far_edit_is_suggested_but_no_reversal_and_nothing_dismissed(start, model):
    editor = await start(plugin={"suggestions": True}, nextEditModel="chatty")
    offers, follow_up = (
        editor.received["nextEdit"],
        block("print(total(prices=[1]))", "print(total(costs=[1]))"),
    )

    async def type_for(reply, text):
        asked = len(model.requests)
        model.script(reply)
        editor.type("cart.py", text)
        await eventually(lambda: len(model.requests) > asked)

    editor.open("cart.py", CART)
    await editor.command("completion.pause", minutes=0)
    await type_for(block("def total(costs):", "def total(prices):"), RENAMED)
    assert model.requests[0].body["model"] == "chatty"
    assert "-def total(prices):\n+def total(costs):\n" in model.requests[0].text
    assert "print(total(prices=[1]))\n" in model.requests[0].text
    assert len(model.requests[0].text) < len(CART) / 2
    await type_for(follow_up, RENAMED.replace("return 0", "return 1"))
    await eventually(lambda: offers)
    lines = ["print(total(costs=[1]))"]
    assert offers == [{"uri": editor.uri("cart.py"), "version": 3, "start": 2002, "count": 1, "lines": lines}]

    await editor.command("nextEdit.dismiss")
    await type_for(follow_up, RENAMED.replace("return 0", "return 2"))
    await type_for(block("ROW_7 = 7", "ROW_7 = 7\nMORE = 0"), RENAMED.replace("return 0", "return 3"))
    await eventually(lambda: offers[1:])
    assert [(each["start"], each["count"], each["lines"]) for each in offers[1:]] == [(10, 0, ["MORE = 0"])]


@pytest.mark.parametrize(
    ("made", "offered", "is_reversal"),
    [
        ((3, "f(a)\n", "f(a, b)\n"), (3, "f(a, b)\n", "g(a)\n"), True),
        ((3, "f(a)\n", "f(a, b)\n"), (4, "f(c)\n", "f(c, b)\n"), False),
        ((3, "", "x = 1\n"), (3, "x = 1\n", ""), True),
        ((3, "x = 1\n", ""), (3, "", "x = 2\n"), True),
        ((3, "x\n", "    x\n"), (3, "    x\n", "x\n"), True),
        ((3, "old = 1\n", "new = 1\n"), (40, "print(new)\n", "print(old)\n"), True),
        ((3, "old = 1\n", "new = 1\n"), (40, "print(old)\n", "print(new)\n"), False),
        ((3, "old = 1\n", "new = 1\n"), (4, "print(old)\n", "print(new)\n"), False),
    ],
)
def test_what_counts_as_a_reversal(made, offered, is_reversal):
    def edit(start, old, new):
        return Edit(Path("a.py"), start, *(tuple(text.splitlines(True)) for text in (old, new)), 0)

    assert reverses(edit(*offered), edit(*made)) == is_reversal


async def test_finish_carries_an_edit_through_as_pending_hunks(start_editor, model, project):
    editor = await start_editor(plugin={"hunks": True})
    (project / "shop.py").write_text("total(prices=[2])\n")
    editor.open("cart.py", CART)
    editor.open(".env", "TOKEN=old\n")
    editor.type(".env", "TOKEN=CLASSIFIED\n")
    with pytest.raises(JsonRpcException, match="Nothing to finish"):
        await editor.command("finish")

    editor.type("cart.py", RENAMED)
    model.script(calls("edit_file", path="shop.py", edits=[{"old": "prices", "new": "costs"}]), says("Done."))
    outcome = await editor.command("finish", uri=editor.uri("cart.py"), wait=True)
    assert (outcome["status"], outcome["text"]) == ("done", "Done.")
    assert "-def total(prices):\n+def total(costs):\n" in model.requests[0].text
    assert "CLASSIFIED" not in model.requests[0].text
    assert [hunk["removed"] for hunk in await editor.command("hunks.list")] == ["total(prices=[2])\n"]

    model.script(says("Nothing is left."))
    await editor.act("Finish what I started", "cart.py")
    await eventually(lambda: model.requests[2:])
    edits = model.requests[2].said_by("user")[-1].partition("<recent_edits")[2]
    assert "--- cart.py" in edits
    assert "--- shop.py" not in edits
