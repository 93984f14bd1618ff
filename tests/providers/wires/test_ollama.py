import pytest

from ghostline_lsp.errors import RunStopped
from ghostline_lsp.messages import ToolSpec, UserMessage
from tests.providers.service import ndjson, says


def shown(*capabilities, ceiling=131_072, parameters=""):
    return {
        "capabilities": capabilities,
        "model_info": {"llama.context_length": ceiling},
        "parameters": parameters,
    }


async def test_the_installed_model_that_can_call_tools_is_chosen(service, connect):
    installed = {
        "embedder": shown("embedding"),
        "talker": shown("completion"),
        "doer": shown("completion", "tools"),
    }
    service.lookups = {
        "/api/tags": {"models": [{"model": name} for name in installed]},
        "/api/show": lambda body: installed[body["model"]],
    }
    info = await connect().models.info()
    assert (info.name, info.tools, info.images) == ("ollama/doer", True, False)
    assert not (await connect(provider="ollama", model="talker").models.info()).tools


async def test_with_nothing_installed_it_says_what_to_pull(service, connect):
    service.lookups["/api/tags"] = {"models": []}
    with pytest.raises(RunStopped, match="ollama pull"):
        await connect().ask()


@pytest.mark.parametrize(
    ("facts", "values", "window"),
    [
        (None, {}, 32_768),
        (shown(), {}, 32_768),
        (shown(ceiling=8192), {}, 8192),
        (shown(parameters="stop x\nnum_ctx    65536"), {}, 65_536),
        (shown(), {"contextTokens": 100_000}, 100_000),
        (shown(ceiling=8192), {"contextTokens": 100_000}, 8192),
    ],
)
async def test_the_window_is_always_sent_and_never_cut(facts, values, window, service, connect):
    service.lookups["/api/show"] = facts
    service.script(says("ollama", "Hi"))
    asker = connect("ollama", **values)
    await asker.ask()
    [body] = service.bodies
    assert (body["options"], body["truncate"], body["shift"]) == ({"num_ctx": window}, False, False)
    assert (await asker.models.info()).context_tokens == window


async def test_schemas_arrive_whole_and_thinking_goes_back(service, connect):
    service.lookups["/api/show"] = shown("tools", "thinking")
    thought = {"message": {"role": "assistant", "thinking": "Hmm.", "content": "Yes"}, "done": True}
    service.script(ndjson(thought), says("ollama", "Done"))
    schema = {"type": "object", "properties": {"a": {"type": "object", "properties": {"b": {"default": 1}}}}}
    asker = connect("ollama", reasoningEffort="none")
    await asker.ask(
        UserMessage("Hi"), await asker.ask(), UserMessage("So?"), tools=(ToolSpec("t", "", schema),)
    )
    body = service.bodies[1]
    assert body["messages"][2] == {"role": "assistant", "content": "Yes", "thinking": "Hmm."}
    assert (body["tools"][0]["function"]["parameters"], body["think"]) == (schema, False)
