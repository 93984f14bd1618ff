from ghostline_lsp.messages import Usage, UserMessage
from tests.providers.service import says, sse


def done(item):
    return {"type": "response.output_item.done", "item": item}


async def test_nothing_is_stored_and_no_tool_is_strict(service, connect):
    service.script(says("responses", "Hi"))
    await connect("responses", reasoningEffort="low", outputTokens=50).ask()
    [body] = service.bodies
    assert [(tool["name"], tool["strict"]) for tool in body.pop("tools")] == [
        ("read_file", False),
        ("edit_file", False),
    ]
    assert body == {
        "model": "tiny",
        "stream": True,
        "store": False,
        "instructions": "Be brief.",
        "include": ["reasoning.encrypted_content"],
        "reasoning": {"summary": "auto", "effort": "low"},
        "prompt_cache_key": "session",
        "max_output_tokens": 50,
        "input": [{"role": "user", "content": "Hi"}],
    }


async def test_reasoning_that_nothing_followed_does_not_go_back(service, connect):
    usage = {"input_tokens": 30, "input_tokens_details": {"cached_tokens": 20}, "output_tokens": 5}
    cut = {"type": "response.incomplete", "response": {"usage": usage}}
    service.script(sse(done({"type": "reasoning", "encrypted_content": "c2ln"}), cut), says("responses", "."))
    asker = connect("responses")
    reply = await asker.ask()
    await asker.ask(UserMessage("Hi"), reply, UserMessage("Go on"))
    assert (reply.stop, reply.usage) == ("length", Usage(30, 5, 20))
    assert "c2ln" not in str(service.bodies[1])


async def test_a_refusal_has_its_words(service, connect):
    message = {"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}
    service.script(sse(done(message), {"type": "response.completed", "response": {}}))
    reply = await connect("responses").ask()
    assert (reply.stop, reply.text) == ("refusal", "No.")


async def test_a_call_that_was_only_begun_does_not_run(service, connect):
    item = {"type": "function_call", "call_id": "1", "name": "read_file", "arguments": ""}
    events = [
        {"type": "response.output_item.added", "item": item},
        {"type": "response.incomplete", "response": {}},
    ]
    service.script(sse(*events))
    [call] = (await connect("responses").ask()).calls
    assert "cut off" in call.problem
