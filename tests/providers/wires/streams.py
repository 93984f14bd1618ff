"""The shapes in which services stream a reply, each with what must be read from it.

These are the project's own cases. The recordings in ../shared/streams have the same fields.
"""

import json

from tests.providers.service import Raw, chat, ndjson, sse

READ = {"name": "read_file", "arguments": {"path": "kiln.py"}}
EDIT = {"name": "edit_file", "arguments": {"path": "café/glaze.py"}}
BOTH = [READ, EDIT]
HALF = '{"path": "kil'
CUT = [{"name": "edit_file"}]
THOUGHT, WORDS, SEAL = "Cone 6 is 1222 °C.", "Fire it to 1222.", "c2VhbGVkIGJ5IHRoZSBraWxu"


def pieces(text, size=4):
    return [text[at : at + size] for at in range(0, len(text), size)]


def written(call):
    return json.dumps(call["arguments"], ensure_ascii=False)


def case(name, raw, stop, text="", calls=(), **more):
    api = name.partition("-")[0]
    return {"file": name, "api": api, "raw": raw, "stop": stop, "text": text, "calls": list(calls), **more}


def anthropic(*blocks, stop):
    """Each block is its start and its deltas. One that the limit cuts is never closed."""
    events = [{"type": "message_start", "message": {"usage": {"input_tokens": 9}}}, {"type": "ping"}]
    for index, (start, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        if stop != "max_tokens" or index < len(blocks) - 1:
            events.append({"type": "content_block_stop", "index": index})
    ending = {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 7}}
    raw = sse(*events, ending, {"type": "message_stop"})
    return Raw(raw.body.replace(b"}\n\n", b"}   \n\n").rstrip())


def tool_use(name, fragments):
    deltas = [{"type": "input_json_delta", "partial_json": each} for each in ["", *fragments]]
    return {"type": "tool_use", "id": f"toolu_{name}", "name": name, "input": {}}, deltas


TEXT_BLOCK = {"type": "text", "text": ""}, [{"type": "text_delta", "text": bit} for bit in pieces(WORDS)]
THINKING_BLOCK = (
    {"type": "thinking", "thinking": "", "signature": ""},
    [
        *({"type": "thinking_delta", "thinking": bit} for bit in pieces(THOUGHT)),
        {"type": "signature_delta", "signature": SEAL},
    ],
)


def spelt(field, text):
    return [{field: bit} for bit in pieces(text)]


def fragments(index, name, arguments):
    first = {"index": index, "id": f"call_{index}", "function": {"name": name, "arguments": ""}}
    rest = [{"index": index, "function": {"arguments": bit}} for bit in pieces(arguments)]
    return [{"tool_calls": [each]} for each in (first, *rest)]


def whole(index, call):
    function = {"name": call["name"], "arguments": written(call)}
    return {"tool_calls": [{"index": index, "id": f"whole000{index}", "function": function}]}


def chunk(delta, **choice):
    return {"choices": [{"index": 0, "delta": delta, **choice}]}


def detail(kind, **fields):
    return {"reasoning_details": [{"type": f"reasoning.{kind}", "index": 0, **fields}]}


def responses(*items, status="completed"):
    """Each item is itself and its deltas. What is sealed is whole only when the item is done."""
    events = [{"type": "response.created", "response": {"status": "in_progress"}}]
    for item, deltas in items:
        begun = {key: value[:3] if key == "encrypted_content" else value for key, value in item.items()}
        events.append({"type": "response.output_item.added", "item": begun})
        events += [{"type": f"response.{kind}.delta", "delta": bit} for kind, bit in deltas]
        events.append({"type": "response.output_item.done", "item": item})
    details = {"reason": "max_output_tokens"} if status == "incomplete" else None
    response = {"status": status, "incomplete_details": details, "output": [item for item, _ in items]}
    return sse(*events, {"type": f"response.{status}", "response": response})


def function_call(name, arguments, **more):
    item = {"type": "function_call", "id": f"fc_{name}", "call_id": f"call_{name}", "name": name}
    deltas = [("function_call_arguments", bit) for bit in pieces(arguments)]
    return {**item, "arguments": arguments, **more}, deltas


COMMENTARY = (
    {
        "type": "message",
        "role": "assistant",
        "phase": "commentary",
        "content": [{"type": "output_text", "text": WORDS}],
    },
    [("output_text", bit) for bit in pieces(WORDS)],
)
REASONING = (
    {"type": "reasoning", "summary": [{"type": "summary_text", "text": THOUGHT}], "encrypted_content": SEAL},
    [("reasoning_summary_text", bit) for bit in pieces(THOUGHT)],
)


def ollama(*messages, reason="stop"):
    lines = [{"message": {"role": "assistant", "content": "", **each}} for each in messages]
    return ndjson(*lines, {"message": {"role": "assistant"}, "done": True, "done_reason": reason})


CASES = [
    case(
        "anthropic-signed-thinking",
        anthropic(THINKING_BLOCK, TEXT_BLOCK, stop="end_turn"),
        *("end_turn", WORDS),
        thinking=THOUGHT,
        signed="signature",
    ),
    case(
        "anthropic-redacted",
        anthropic(({"type": "redacted_thinking", "data": SEAL}, []), TEXT_BLOCK, stop="end_turn"),
        *("end_turn", WORDS),
        signed="data",
    ),
    case(
        "anthropic-two-calls",
        anthropic(TEXT_BLOCK, *(tool_use(c["name"], pieces(written(c))) for c in BOTH), stop="tool_use"),
        *("tool_use", WORDS, BOTH),
    ),
    case(
        "anthropic-call-without-arguments",
        anthropic(THINKING_BLOCK, tool_use("read_file", []), stop="tool_use"),
        *("tool_use", "", [{"name": "read_file", "arguments": {}}]),
        thinking=THOUGHT,
        signed="signature",
    ),
    case(
        "anthropic-cut-call",
        anthropic(TEXT_BLOCK, tool_use("edit_file", pieces(HALF)), stop="max_tokens"),
        *("max_tokens", WORDS),
        cut_calls=CUT,
    ),
    case(
        "chat-usage-without-choices",
        sse(
            *map(chunk, spelt("content", WORDS)),
            chunk({}, finish_reason="stop"),
            {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 7}},
            done=True,
        ),
        *("stop", WORDS),
    ),
    case(
        "chat-calls-in-fragments",
        chat(
            *(d for i, c in enumerate(BOTH) for d in fragments(i, c["name"], written(c))), finish="tool_calls"
        ),
        *("tool_calls", "", BOTH),
    ),
    case("chat-refusal", chat(*spelt("refusal", "I won't do that.")), "stop", refusal="I won't do that."),
    case(
        "chat-second-call-cut",
        chat(*fragments(0, "read_file", written(READ)), *fragments(1, "edit_file", HALF), finish="length"),
        *("length", "", [READ]),
        cut_calls=CUT,
    ),
    *(
        case(
            f"chat-{field}-then-whole-calls",
            chat(*spelt(field, THOUGHT), whole(0, READ), whole(1, EDIT), finish="tool_calls"),
            *("tool_calls", "", BOTH),
            thinking=THOUGHT,
        )
        for field in ("reasoning", "reasoning_content")
    ),
    case(
        "chat-error-event",
        Raw(
            sse(chunk({"reasoning": THOUGHT})).body
            + b'event: error\ndata: {"error": {"message": "No such tool", "code": "tool_use_failed"}}\n\n'
        ),
        None,
        error="No such tool",
    ),
    case(
        "chat-all-in-one-chunk",
        sse(chunk(whole(0, READ), finish_reason="tool_calls") | {"usage": {"prompt_tokens": 9}}, done=True),
        *("tool_calls", "", [READ]),
    ),
    case(
        "chat-content-as-parts",
        chat(
            {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": THOUGHT}]}]},
            {"content": [{"type": "thinking", "thinking": []}, {"type": "text", "text": WORDS[:12]}]},
            *spelt("content", WORDS[12:]),
        ),
        *("stop", WORDS),
        thinking=THOUGHT,
    ),
    case(
        "chat-comments-and-two-endings",
        Raw(
            b": working\n\n"
            + sse(
                *map(chunk, [detail("encrypted", data=SEAL), whole(0, READ), whole(1, EDIT)]),
                *[chunk({"content": ""}, finish_reason="tool_calls")] * 2,
                done=True,
            ).body
        ),
        *("tool_calls", "", BOTH),
        signed="data",
    ),
    case(
        "chat-signature-in-its-own-fragment",
        chat(
            *({"reasoning": bit} | detail("text", text=bit) for bit in pieces(THOUGHT)),
            *(detail("text", signature=SEAL), whole(0, READ)),
            finish="tool_calls",
        ),
        *("tool_calls", "", [READ]),
        thinking=THOUGHT,
        signed="signature",
    ),
    case("chat-no-finish-reason", sse(*map(chunk, spelt("content", WORDS)), done=True), None, WORDS),
    case(
        "responses-commentary",
        responses(COMMENTARY, function_call("read_file", written(READ))),
        *("completed", WORDS, [READ]),
        phase="commentary",
    ),
    case(
        "responses-two-calls",
        responses(*(function_call(call["name"], written(call)) for call in BOTH)),
        *("completed", "", BOTH),
    ),
    case(
        "responses-sealed-reasoning",
        responses(REASONING, function_call("read_file", written(READ))),
        *("completed", "", [READ]),
        thinking=THOUGHT,
        signed="encrypted_content",
    ),
    case(
        "responses-cut-call",
        responses(function_call("edit_file", HALF, status="incomplete"), status="incomplete"),
        "incomplete",
        cut_calls=CUT,
    ),
    case(
        "ollama-thinking-and-text",
        ollama(*spelt("thinking", THOUGHT), *spelt("content", WORDS)),
        *("stop", WORDS),
        thinking=THOUGHT,
    ),
    case("ollama-call", ollama({"tool_calls": [{"function": READ}]}), "stop", calls=[READ]),
    case(
        "ollama-cut-call-as-text",
        ollama(*spelt("content", '{"name": "edit_file", "argu'), reason="length"),
        *("length", '{"name": "edit_file", "argu'),
    ),
    case(
        "ollama-reasoning-in-the-text",
        ollama(
            *spelt("content", f"{THOUGHT}\n</think>\n\n"), *({"tool_calls": [{"function": c}]} for c in BOTH)
        ),
        *("stop", f"{THOUGHT}\n</think>\n\n", BOTH),
    ),
]
