import pytest

WIRES = {
    "ollama": ("", {"provider": "ollama"}),
    "chat": ("/v1", {"provider": "openai"}),
    "responses": ("/v1", {"provider": "openai", "api": "responses"}),
    "anthropic": ("", {"provider": "anthropic"}),
}


async def edit_with(start_editor, ollama, wire, model):
    path, settings = WIRES[wire]
    settings = settings | {"temperature": 0}  # Ollama's imitations of other services default to 1
    editor = await start_editor(
        wire=None, plugin={"events": True}, baseUrl=ollama + path, model=model, outputTokens=64, **settings
    )
    editor.open("a.py", "x = 'one'\n")
    editor.type("a.py", "x = 'one'\n# unsaved\n")
    result = await editor.ask("Change a.py.")
    assert (result["status"], result["error"], result["text"]) == ("done", None, "Done.")
    assert editor.text("a.py") == "x = 'two'\n# unsaved\n"
    assert (editor.root / "a.py").read_text() == "x = 'one'\n"
    assert len(editor.prompts) == 1
    return editor.events


@pytest.mark.parametrize("wire", WIRES)
async def test_a_real_call_ends_as_an_edit_in_the_buffer(wire, ollama, start_editor):
    events = await edit_with(start_editor, ollama, wire, "caller")
    assert not any("edit_file" in event["text"] for event in events if event["type"] == "text")
    assert [event["reply"]["outputTokens"] > 0 for event in events if event["type"] == "usage"] == [True] * 2


@pytest.mark.parametrize("wire", ["ollama", "chat"], ids=["detected", "met as a 400"])
async def test_a_model_without_tools_edits_all_the_same(wire, ollama, start_editor):
    await edit_with(start_editor, ollama, wire, "talker")


async def test_a_prompt_beyond_the_window_is_refused_not_cut(ollama, start_bench):
    from ghostline_lsp.errors import ContextOverflow
    from ghostline_lsp.messages import Request, UserMessage
    from ghostline_lsp.providers.meter import Meter

    bench = await start_bench(wire="ollama", baseUrl=ollama, model="smol", contextTokens=256)
    runtime = bench.project
    meter = Meter(runtime.database, runtime.settings, "session", "run")
    request = Request("", (), (UserMessage("word " * 1000),))
    with pytest.raises(ContextOverflow):
        await runtime.models.respond(request, role="main", meter=meter, emit=lambda event: None)


async def test_schemas_that_it_cannot_parse_are_mended(ollama, start_bench):
    from ghostline_lsp.messages import Request, ToolSpec, UserMessage
    from ghostline_lsp.providers.meter import Meter
    from tests.providers.odd_mcp_server import SCHEMAS

    bench = await start_bench(wire="ollama", baseUrl=ollama, model="caller", outputTokens=1)
    project, events = bench.project, []
    tools = tuple(ToolSpec(name, "", schema) for name, schema in SCHEMAS.items())
    meter = Meter(project.database, project.settings, "session", "run")
    request = Request("", tools, (UserMessage("Hi"),))
    await project.models.respond(request, role="main", meter=meter, emit=events.append)
    assert not [event for event in events if event.type in ("notice", "retry")]
