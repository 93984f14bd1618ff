"""A scripted reply in each of the four wire formats, and each format's request in one shape."""

import itertools
import json

_ids = itertools.count(1)
USAGE = (100, 10)


def _sse(events, named=True):
    return [
        (f"event: {event['type']}\n" if named else "") + f"data: {json.dumps(event)}\n\n" for event in events
    ]


def _halves(text):
    return [part for part in (text[: len(text) // 2], text[len(text) // 2 :]) if part]


def _raw(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def chat(reply):
    deltas = [{"role": "assistant"}]
    deltas += [{"reasoning_content": part} for part in _halves(reply.thinking)]
    deltas += [{"content": part} for part in _halves(reply.text)]
    for index, (name, arguments) in enumerate(reply.calls):
        function = {"name": name, "arguments": _raw(arguments)}
        deltas.append(
            {
                "tool_calls": [
                    {"index": index, "id": f"call_{next(_ids)}", "type": "function", "function": function}
                ]
            }
        )
    head = {"id": "chat", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    finish = "length" if reply.cut else "tool_calls" if reply.calls else "stop"
    usage = dict(zip(("prompt_tokens", "completion_tokens"), reply.usage or USAGE, strict=True))
    chunks = [{**head, "choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append({**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage})
    *body, last = _sse(chunks, named=False)
    return [*body, last + "data: [DONE]\n\n"]


def responses(reply):
    events, items = [{"type": "response.created", "response": {"id": "resp"}}], []
    if reply.thinking:
        events.append({"type": "response.reasoning_summary_text.delta", "delta": reply.thinking})
        summary = [{"type": "summary_text", "text": reply.thinking}]
        items.append(
            {"type": "reasoning", "id": f"rs_{next(_ids)}", "summary": summary, "encrypted_content": "sealed"}
        )
    if reply.text:
        events += [{"type": "response.output_text.delta", "delta": part} for part in _halves(reply.text)]
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        items.append({"type": "message", "id": f"msg_{next(_ids)}", "role": "assistant", "content": content})
    for name, arguments in reply.calls:
        number = next(_ids)
        items.append(
            {
                "type": "function_call",
                "id": f"fc_{number}",
                "call_id": f"call_{number}",
                "name": name,
                "arguments": _raw(arguments),
            }
        )
    events += [
        {"type": "response.output_item.done", "output_index": i, "item": item} for i, item in enumerate(items)
    ]
    status = "incomplete" if reply.cut else "completed"
    usage = dict(zip(("input_tokens", "output_tokens"), reply.usage or USAGE, strict=True))
    details = {"reason": "max_output_tokens"} if reply.cut else None
    response = {
        "id": "resp",
        "status": status,
        "output": items,
        "usage": usage,
        "incomplete_details": details,
    }
    return _sse([*events, {"type": f"response.{status}", "response": response}])


def anthropic(reply):
    blocks = []
    if reply.thinking:
        deltas = [
            {"type": "thinking_delta", "thinking": reply.thinking},
            {"type": "signature_delta", "signature": "signed"},
        ]
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if reply.text:
        blocks.append(
            (
                {"type": "text", "text": ""},
                [{"type": "text_delta", "text": part} for part in _halves(reply.text)],
            )
        )
    for name, arguments in reply.calls:
        deltas = [{"type": "input_json_delta", "partial_json": part} for part in _halves(_raw(arguments))]
        blocks.append(({"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name, "input": {}}, deltas))
    prompt, output = reply.usage or USAGE
    message = {"id": "msg", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    events = [
        {
            "type": "message_start",
            "message": {**message, "usage": {"input_tokens": prompt, "output_tokens": 0}},
        }
    ]
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    stop = "max_tokens" if reply.cut else "tool_use" if reply.calls else "end_turn"
    ending = [
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": output}},
        {"type": "message_stop"},
    ]
    return [*_sse(events), "".join(_sse(ending))]


def ollama(reply):
    parts = [{"thinking": part} for part in _halves(reply.thinking)] + [
        {"content": part} for part in _halves(reply.text)
    ]
    parts += [
        {"tool_calls": [{"function": {"name": name, "arguments": arguments}}]}
        for name, arguments in reply.calls
    ]
    lines = [
        {"model": "scripted", "message": {"role": "assistant", "content": "", **part}, "done": False}
        for part in parts
    ]
    usage = dict(zip(("prompt_eval_count", "eval_count"), reply.usage or USAGE, strict=True))
    last = {"model": "scripted", "message": {"role": "assistant", "content": ""}, "done": True, **usage}
    return [
        json.dumps(line) + "\n"
        for line in [*lines, last | {"done_reason": "length" if reply.cut else "stop"}]
    ]


def completions(reply):
    usage = dict(zip(("prompt_tokens", "completion_tokens"), reply.usage or USAGE, strict=True))
    choice = {"text": reply.text, "finish_reason": "length" if reply.cut else "stop"}
    return [json.dumps({"choices": [choice], "usage": usage})]


def infill(reply):
    usage = dict(zip(("tokens_evaluated", "tokens_predicted"), reply.usage or USAGE, strict=True))
    return [json.dumps({"content": reply.text, **usage})]


def generate(reply):
    usage = dict(zip(("prompt_eval_count", "eval_count"), reply.usage or USAGE, strict=True))
    return [json.dumps({"response": reply.text, "done_reason": "length" if reply.cut else "stop", **usage})]


FILL_IN = {"/completions": completions, "/infill": infill, "/api/generate": generate}
"""These answer with one JSON object."""
WIRES = {"/chat/completions": chat, "/responses": responses, "/messages": anthropic, "/api/chat": ollama}
WIRES |= FILL_IN


def turns(body):
    """A request's history as `(role, text)`: system, user, assistant, call (its id) and tool."""
    found = [("system", _text(body[key])) for key in ("system", "instructions") if body.get(key)]
    for item in body.get("messages") or body.get("input") or ():
        if item.get("type") == "function_call":
            found.append(("call", item["call_id"]))
        elif item.get("type") == "function_call_output":
            found.append(("tool", _text(item["output"])))
        elif "role" in item:
            blocks = item["content"] if isinstance(item.get("content"), list) else []
            found += [
                ("tool", _text(block.get("content"))) for block in blocks if block["type"] == "tool_result"
            ]
            if (text := _text(item.get("content"))) or item["role"] == "tool":
                found.append((item["role"], text))
            found += [("call", block["id"]) for block in blocks if block["type"] == "tool_use"]
            found += [("call", each.get("id")) for each in item.get("tool_calls") or ()]
    return found


def _text(content):
    if isinstance(content, list):
        return "\n\n".join(block["text"] for block in content if "text" in block)
    return content or ""
