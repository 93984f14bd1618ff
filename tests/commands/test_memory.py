import pytest

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice
from ghostline_lsp.user import Answer
from tests.support import says


async def test_memories_are_listed_edited_and_forgotten_by_command(bench):
    await bench.command("memory.edit", text="Use make", tags=["build"])
    edited = await bench.command("memory.edit", id=1, importance=5)
    assert edited == {"id": 1, "text": "Use make", "kind": "fact", "tags": ["build"], "importance": 5}
    assert await bench.command("memory.list") == [edited]
    await bench.command("memory.forget", id=1)
    assert await bench.command("memory.list") == []
    with pytest.raises(GhostlineError, match="no memory #1"):
        await bench.command("memory.forget", id=1)


async def test_the_slash_command_does_the_same_with_questions(bench, model):
    bench.user.answer = lambda question: Answer(*question.choices[:1] or [None], text="Use ninja")
    for typed in ("on", "add Use make", "add Use tabs", "edit", "forget #2", ""):
        assert (await bench.ask(f"/memory {typed}")).status == "done"
    assert bench.events(Notice)[-1].text == "#1 Use ninja (fact, importance 3)"
    model.script(says("Fine."))
    await bench.ask("make tabs")
    assert "<memory>" not in model.requests[0].text
    assert "remember" in model.requests[0].tool_names


@pytest.mark.parametrize(
    ("typed", "error"),
    [("shout", "Use /memory"), ("forget one", "Use /memory"), ("add", "1 to 1,000"), ("edit", "Nothing is")],
)
async def test_a_mistyped_slash_command_is_explained(bench, typed, error):
    assert error in (await bench.ask(f"/memory {typed}")).error
