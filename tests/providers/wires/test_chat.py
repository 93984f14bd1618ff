import pytest

from ghostline_lsp.events import Notice, Text
from ghostline_lsp.messages import ToolMessage, UserMessage
from ghostline_lsp.providers.wires.think_tags import ThinkTags
from tests.providers.service import chat, says, sse

A, B = '{"path": "a"}', '{"path": "b"}'


def part(arguments="", name=None, **rest):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **rest}]}


def start(arguments="", **rest):
    return part(arguments, "read_file", **rest)


TWO_CALLS = {
    "no index": [start(A[:5], id="1"), part(A[5:]), start(B[:5], id="2"), part(B[5:])],
    "shared index": [start(A, id="1", index=0), start(B, id="2", index=0)],
    "no id": [start(A, index=0), start(B, index=1)],
    "no id and no index": [start(A, id=""), start(B, id="")],
    "shared id": [start(A, id="1", index=0), start(B, id="1", index=1)],
    "interleaved": [start(id="1", index=0), start(id="2", index=1), part(A, index=0), part(B, index=1)],
    "interleaved by id": [start(id="1"), start(id="2"), part(A, id="1"), part(B, id="2")],
    "empty fillers": [
        {"content": None, "tool_calls": None, "refusal": ""},
        *(start(id="1", index=0), part(A, "", id="", index=0, type="")),
        *(start(B, id="2", index=1), part(None, "", id=None, index=2), {"tool_calls": []}),
    ],
    "name in every fragment": [
        start(A[:5], id="1", index=0),
        start(A[5:], id="1", index=0),
        start(B, index=1),
    ],
    "name in pieces": [part("", "read_", id="1", index=0), part(A, "file", index=0), start(B, index=1)],
    "new id in every fragment": [
        start(A[:5], id="1", index=0),
        start(A[5:], id="2", index=0),
        start(B, index=1),
    ],
    "placeholder arguments": [start("{}", index=0), part(A, index=0), start(B, index=1), part("{}", index=1)],
    "null as a word": [
        *(start(A[:5], id="1", index=0), part(A[5:], "null", id="null", index=0)),
        *(start(id="2", index=1), part(B, "null", index=1)),
    ],
    "arguments as objects": [start({"path": "a"}, index=0), start({"path": "b"}, index=1)],
}


@pytest.mark.parametrize("deltas", TWO_CALLS.values(), ids=TWO_CALLS)
async def test_two_calls_stay_two_even_when_the_reason_is_stop(deltas, service, connect):
    service.script(chat(*deltas, finish="stop"))
    reply = await connect("chat").ask()
    assert [(call.arguments, call.problem) for call in reply.calls] == [
        ({"path": "a"}, None),
        ({"path": "b"}, None),
    ]
    assert len({call.id for call in reply.calls if call.id}) == 2
    assert (reply.stop, {call.name for call in reply.calls}) == ("tools", {"read_file"})


async def test_an_empty_object_inside_arguments_survives(service, connect):
    service.script(
        chat(start('{"a": {"b": 1}', index=0), *(part(bit, index=0) for bit in (', "c": "}', "{}", '"}')))
    )
    assert (await connect("chat").ask()).calls[0].arguments == {"a": {"b": 1}, "c": "}{}"}


@pytest.mark.parametrize(
    ("arguments", "finish"),
    [('{"path": "a', "length"), ('{"path": "a', "stop"), ("", "length"), ("[1]", "stop")],
)
async def test_a_cut_off_call_is_not_repaired(arguments, finish, service, connect):
    service.script(chat(start(arguments, id="1", index=0), finish=finish))
    [call] = (await connect("chat").ask()).calls
    assert call.arguments == {}
    assert "cut off" in call.problem


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
async def test_reasoning_and_signatures_are_echoed_as_they_came(field, service, connect):
    extra = {"google": {"thought_signature": "c2ln"}}
    service.script(
        chat({field: "Hm"}, {field: "m."}, start(A, id="f.x:0", extra_content=extra)), says("chat", ".")
    )
    asker = connect("chat")
    reply = await asker.ask()
    await asker.ask(UserMessage("Hi"), reply, ToolMessage("f.x:0", "read_file", "ok"))
    function = {"name": "read_file", "arguments": A}
    assert service.bodies[-1]["messages"][2] == {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"id": "f.x:0", "type": "function", "function": function, "extra_content": extra}],
        field: "Hmm.",
    }


@pytest.mark.parametrize(
    ("reason", "stop"), [("MAX_TOKENS", "length"), ("sensitive", "refusal"), ("end_turn", "end")]
)
async def test_a_vendors_own_finish_reason_is_understood(reason, stop, service, connect):
    service.script(chat({"content": "4"}, finish=reason))
    assert (await connect("chat").ask()).stop == stop


@pytest.mark.parametrize("reason", ["network_error", "function_call_filter: MALFORMED_FUNCTION_CALL"])
async def test_a_failure_given_as_a_finish_reason_is_retried(reason, service, connect):
    service.script(chat({"content": "Half"}, finish=reason), says("chat", "Whole"))
    assert (await connect("chat").ask()).text == "Whole"


async def test_done_alone_ends_a_reply(service, connect):
    service.script(sse({"choices": [{"delta": {"content": "4"}}]}, done=True))
    assert (await connect("chat").ask()).text == "4"


@pytest.mark.parametrize(
    "entry",
    [{"max_model_len": 9000}, {"meta": {"n_ctx": 9000}}, {"context_length": 9000}, {"context_window": 9000}],
)
async def test_the_window_and_the_name_come_from_the_server(entry, service, connect):
    service.lookups["/models"] = {"data": [{"id": "served", **entry}]}
    info = await connect(baseUrl=service.url).models.info()
    assert (info.name, info.context_tokens) == ("openai/served", 9000)


@pytest.mark.parametrize(
    ("owner", "counted", "warnings"), [("library", 10_000, 1), ("vllm", 4096, 1), ("vllm", 10_000, 0)]
)
async def test_ollama_behind_v1_earns_one_warning(owner, counted, warnings, service, connect):
    service.lookups["/models"] = {"data": [{"id": "tiny", "owned_by": owner}]}
    asker = connect("chat")
    for _ in range(2):
        service.script(chat({"content": "Hi"}, usage={"prompt_tokens": counted}))
        await asker.ask(UserMessage("word " * 10_000))
    assert ["num_ctx" in notice.text for notice in asker.seen(Notice)] == [True] * warnings


@pytest.mark.parametrize(
    "reason", ["content_filter: RECITATION", "SAFETY", "PROHIBITED_CONTENT", "guardrail_intervened"]
)
async def test_a_filter_is_named_and_no_call_of_its_reply_runs(reason, service, connect):
    service.script(chat({"content": "Half"}, start(A), finish=reason))
    reply = await connect("chat").ask()
    assert (reply.stop, reply.calls, reason in reply.text) == ("refusal", (), True)


async def test_an_unknown_finish_reason_is_shown(service, connect):
    service.script(chat({"content": "Half"}, finish="OTHER"))
    await (asker := connect("chat")).ask()
    assert "'OTHER'" in asker.seen(Notice)[0].text


async def test_reasoning_that_is_only_in_the_total_counts_as_output(service, connect):
    service.script(
        chat({"content": "4"}, usage={"prompt_tokens": 35, "completion_tokens": 12, "total_tokens": 109})
    )
    assert (await connect("chat").ask()).usage.output_tokens == 74


async def test_think_tags_are_thinking_and_go_back_as_they_came(service, connect):
    pieces = ["<th", "ink>Hm", "m.</", "think>\n\n", "Yes"]
    service.script(chat(*({"content": piece} for piece in pieces)), says("chat", "."))
    asker = connect("chat")
    reply = await asker.ask()
    assert (reply.thinking, reply.text, asker.seen(Text)) == ("Hmm.", "Yes", [Text("Yes")])
    await asker.ask(UserMessage("Hi"), reply, UserMessage("So?"))
    assert service.bodies[1]["messages"][2]["content"] == "".join(pieces)


@pytest.mark.parametrize(
    ("written", "thinking", "text"),
    [
        ("\n<think>a < b </t</think>\n\nYes <think>", "a < b </t", "Yes <think>"),
        ("<thought>Never closed </tho", "Never closed </tho", ""),
        ("Write <think>a</think>", "", "Write <think>a</think>"),
        (" <things>", "", " <things>"),
        ("<thi", "", "<thi"),
    ],
)
def test_think_tags_are_read_alike_wherever_they_are_split(written, thinking, text):
    for size in range(1, len(written) + 1):
        said, thought = [], []
        tags = ThinkTags(said.append, thought.append)
        for at in range(0, len(written), size):
            tags.feed(written[at : at + size])
        tags.close()
        assert ("".join(thought), "".join(said)) == (thinking, text)


@pytest.mark.parametrize("wire", ["chat", "anthropic"])
@pytest.mark.parametrize("tools", [True, False])
async def test_llama_cpp_is_asked_whether_its_template_has_tools(wire, tools, service, connect):
    service.lookups["/models"] = {"data": [{"id": "tiny", "owned_by": "llamacpp"}]}
    service.lookups["/props"] = {
        "chat_template_caps": {"supports_tools": tools},
        "modalities": {"vision": False},
    }
    info = await connect(wire).models.info()
    assert (info.tools, info.images) == (tools, False)
