import json

import pytest

from ghostline_lsp.errors import ModelChanged, RunStopped
from ghostline_lsp.events import Notice
from ghostline_lsp.messages import (
    AssistantMessage,
    Attachment,
    Image,
    ToolCall,
    ToolMessage,
    UserMessage,
)
from ghostline_lsp.providers.routing import find_endpoint
from ghostline_lsp.settings import Settings
from tests.providers.service import WIRES, chat, error, says

HISTORY = (
    UserMessage("Hi", (Attachment("image", "", image=Image("image/png", "ZHVjaw==")),)),
    AssistantMessage("", (ToolCall("toolu_01", "read_file", {"path": "a.py"}),)),
    ToolMessage("toolu_01", "read_file", "x = 1"),
    UserMessage("And now?"),
)


@pytest.mark.parametrize(
    ("wire", "refusal", "sign", "afterwards"),
    [
        ("responses", "Unsupported parameter: 'temperature'", "temperature", False),
        ("responses", "Unsupported parameter: 'reasoning.effort'", "effort", False),
        ("responses", "Your organization must be verified to generate reasoning summaries", "summary", False),
        ("anthropic", "cache_control: Extra inputs are not permitted", "cache_control", False),
        ("anthropic", "This model does not support the effort parameter.", "output_config", False),
        ("anthropic", "tools.0.custom.eager_input_streaming: Extra inputs are not permitted", "eager", False),
        ("chat", "Unknown parameter: 'stream_options'", "stream_options", False),
        ("chat", "Use 'max_completion_tokens' instead.", "max_completion_tokens", True),
        ("chat", "Tool call id must be a-z, A-Z, 0-9, with a length of 9.", "toolu_01", False),
        ("chat", "Unexpected role 'user' after role 'tool'", "(no reply)", True),
        ("chat", "The reasoning_content in the thinking mode must be passed back", "reasoning_content", True),
        ("chat", "Function call is missing a thought_signature", "thought_signature", True),
        ("chat", "This model does not support image input", "ZHVjaw==", False),
    ],
)
async def test_a_refused_detail_is_mended_once_and_for_good(
    wire, refusal, sign, afterwards, service, connect
):
    service.script(error(400, refusal), says(wire, "One"), says(wire, "Two"))
    asker = connect(wire, temperature=0.2, reasoningEffort="high", outputTokens=99)
    assert [(await asker.ask(*HISTORY)).text for _ in range(2)] == ["One", "Two"]
    assert [sign in json.dumps(body) for body in service.bodies] == [not afterwards, afterwards, afterwards]


async def test_a_refusal_that_persists_is_reported(service, connect):
    service.script(*[error(400, "Bad temperature")] * 9)
    with pytest.raises(RunStopped, match="Bad temperature"):
        await connect("chat", temperature=1).ask()
    assert len(service.bodies) == 2


@pytest.mark.parametrize(
    "refusal",
    [
        "registry.ollama.ai/library/tiny:latest does not support tools",
        '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set',
        "tools param requires --jinja flag",
        "No endpoints found that support tool use.",
        "Function calling is not enabled for models/gemma",
        "`tool calling` is not supported with this model",
        "Unrecognized request argument supplied: tools",
        "tools: Extra inputs are not permitted",
        "This server cannot use tools.",
    ],
)
async def test_a_refusal_of_tools_is_recognised(refusal, service, connect):
    service.script(error(400, refusal))
    with pytest.raises(ModelChanged):
        await connect("chat").ask()


@pytest.mark.parametrize(
    "refusal",
    [
        "Invalid schema for function 'read_file': 'format' is not supported in tools[0]",
        "An assistant message with 'tool_calls' must be followed by tool messages",
        "tools.0.name: String should match pattern",
    ],
)
async def test_other_complaints_about_tools_leave_them_on(refusal, service, connect):
    service.script(error(400, refusal))
    asker = connect("chat")
    with pytest.raises(RunStopped):
        await asker.ask()
    assert (await asker.models.info()).tools


@pytest.mark.parametrize("wire", WIRES)
async def test_a_model_without_tools_gets_text_and_gives_calls(wire, service, connect):
    block = "Bumping.\n\na.py\n```\n<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE\n```"
    service.script(error(400, "tiny does not support tools"), says(wire, block), says(wire, "Done"))
    asker = connect(wire)
    with pytest.raises(ModelChanged):
        await asker.ask(*HISTORY)
    assert not (await asker.models.info()).tools
    assert "cannot call tools" in asker.seen(Notice)[0].text

    reply = await asker.ask(*HISTORY)
    [call] = reply.calls
    assert (reply.text, call.name) == ("Bumping.", "edit_file")
    assert call.arguments == {"path": "a.py", "edits": [{"old": "x = 1", "new": "x = 2"}]}

    await asker.ask(*HISTORY, reply, ToolMessage(call.id, call.name, "Applied."))
    sent = json.dumps(service.bodies[-1])
    assert all(part in sent for part in (json.dumps(block), "Applied.", "read_file(path?: string)"))
    assert not any(f'"{key}"' in sent for key in ("tools", "tool_calls", "tool_use", "function_call", "tool"))


async def test_a_model_that_needs_responses_is_switched_to_it(service, connect):
    refusal = (
        "Function tools with reasoning_effort are not supported for gpt-5.6-sol in /v1/chat/completions. "
        "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
    )
    service.script(error(400, refusal), says("responses", "One"), says("responses", "Two"))
    asker = connect("chat", reasoningEffort="high")
    assert [(await asker.ask(*HISTORY)).text for _ in range(2)] == ["One", "Two"]
    assert service.bodies[-1]["reasoning"]["effort"] == "high"
    assert ["`api`" in notice.text for notice in asker.seen(Notice)] == [True]


@pytest.mark.parametrize(
    ("values", "prompt", "limits"),
    [
        ({}, 900, [None, 16_000, 32_000]),
        ({"outputTokens": 2048}, 900, [2048] * 3),
        ({"contextTokens": 40_000}, 38_000, [None] * 3),
    ],
    ids=["the service's limit", "the user's", "a full window"],
)
async def test_after_a_cut_a_higher_limit_is_sent(values, prompt, limits, service, connect):
    usage = {"prompt_tokens": prompt, "completion_tokens": 2048}
    service.script(*[chat({"content": "Half"}, finish="length", usage=usage)] * 3)
    asker = connect("chat", **values)
    for _ in range(3):
        await asker.ask()
    assert [body.get("max_tokens") for body in service.bodies] == limits


@pytest.mark.parametrize(
    ("refusal", "limit"),
    [
        ("max_tokens: 16000 > 8192, which is the maximum allowed for claude-3-5-haiku-20241022", 8192),
        ("`max_tokens` must be at most `8192`, the maximum value is less than the `context_window`", 8192),
        ("max_tokens is too large", 8000),
    ],
)
async def test_a_limit_that_is_too_high_is_lowered(refusal, limit, service, connect):
    service.script(error(400, refusal), says("anthropic", "Hi"))
    await connect("anthropic").ask()
    assert [body["max_tokens"] for body in service.bodies] == [16_000, limit]


async def test_the_user_hears_of_a_setting_that_is_left_out(service, connect):
    service.script(error(400, "Unsupported parameter: 'temperature'"), says("chat", "Hi"))
    await (asker := connect("chat", temperature=0)).ask()
    assert [notice.text for notice in asker.seen(Notice)] == [
        "openai/tiny refused `temperature`, so it is left out."
    ]


@pytest.mark.parametrize(
    ("url", "model", "rows"),
    [
        ("https://api.mistral.ai/v1", "devstral", ["Mistral"]),
        ("https://api.mistral.ai.example.com/v1", "devstral", []),
        (
            "https://openrouter.ai/api/v1",
            "anthropic/claude-x",
            ["Claude, anywhere", "Claude, at a gateway", "Closed models"],
        ),
    ],
)
def test_a_row_applies_by_host_or_by_model(url, model, rows):
    assert [row.name for row in find_endpoint(Settings(baseUrl=url), model).rows(model)] == rows
