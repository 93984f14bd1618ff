import pytest

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice
from ghostline_lsp.user import Answer
from tests.support import calls, says

PATHS = {
    "anthropic": "/v1/messages",
    "responses": "/v1/responses",
    "ollama": "/api/chat",
    "chat": "/v1/chat/completions",
}


async def test_a_session_goes_on_across_all_four_wire_formats(start_bench, model):
    bench = await start_bench(profiles={wire: model.settings(wire) for wire in PATHS})
    for count, (wire, path) in enumerate(PATHS.items(), 1):
        await bench.ask(f"/model {wire}")
        model.script(calls("list_directory", path=".", thinking=f"thought on {wire}"), says("Done."))
        assert (await bench.ask("Go.")).status == "done"
        request = model.requests[-1]
        assert (request.path, len(request.tool_results)) == (path, count)
        assert not any(f"thought on {other}" in str(request.body) for other in PATHS if other != wire)


async def test_the_list_has_profiles_and_served_models_and_marks_the_current_one(start_bench, model):
    model.ollama_models = ["scripted", "other"]
    bench = await start_bench(wire="ollama", profiles={"quick": {"model": "other"}})
    assert [(each["name"], each["current"]) for each in await bench.command("model.list")] == [
        ("quick", False),
        ("ollama:scripted", True),
        ("ollama:other", False),
    ]
    bench.user.answer = lambda question: Answer(question.choices[-1])
    await bench.ask("/model")
    assert bench.events(Notice)[-1].text.startswith("The model is now ollama/other")


async def test_a_role_is_switched_alone_and_a_model_with_no_key_is_refused(bench):
    await bench.command("model.set", model="small", role="summary")
    with pytest.raises(GhostlineError, match="ANTHROPIC_API_KEY"):
        await bench.command("model.set", model="anthropic:claude-haiku-5-5")
    names = [(await bench.project.models.info(role)).model for role in ("main", "summary")]
    assert names == ["scripted", "small"]
