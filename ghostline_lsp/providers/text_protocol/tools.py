"""Tools for a model that has none: they are described in its prompt, and calls and results travel as text."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ghostline_lsp.messages import (
    AssistantMessage,
    Attachment,
    Message,
    Request,
    ToolCall,
    ToolSpec,
    UserMessage,
)
from ghostline_lsp.providers.fitting.schemas import portable
from ghostline_lsp.providers.text_protocol.calls import answer_start, split_calls, with_calls
from ghostline_lsp.providers.text_protocol.edit_blocks import split_edits, write_block

_EDITING = ("edit_file", "write_file")
_HOW_TO_EDIT = f"""To change a file, write its path and then an edit block:

{write_block("path/to/file.py", "lines copied exactly from the file", "the lines that replace them")}

The SEARCH lines must occur once in the file. Leave them out to create a file. Every block that you write \
is applied, so never write one as an example."""
_HOW_TO_CALL = """To use a tool, end your reply with a line like this one, and wait for the result:
<tool_call>{"name": "TOOL", "arguments": {"NAME": "VALUE"}}</tool_call>
When the work is done, answer in plain words. The tools (? marks what is optional):"""


def as_text(request: Request) -> Request:
    """The same request with no tools, calls or results in it."""
    system = "\n\n".join(filter(None, [request.system, *_instructions(request.tools)]))
    return Request(system, (), tuple(_plain(request.messages)), request.session_id)


def from_text(reply: AssistantMessage, tools: Sequence[ToolSpec]) -> AssistantMessage:
    """The reply as a model with tools would have given it."""
    if not tools or reply.stop == "refusal":
        return reply
    start = answer_start(reply.text)
    prose, edits = split_edits(reply.text[start:])
    words, calls = split_calls(prose, tools)
    return with_calls(reply, words, [*edits, *calls])


def _instructions(tools: Sequence[ToolSpec]) -> Iterator[str]:
    if any(tool.name in _EDITING for tool in tools):
        yield _HOW_TO_EDIT
    if others := [_signature(tool) for tool in tools if tool.name not in _EDITING]:
        yield "\n".join([_HOW_TO_CALL, *others])


def _signature(tool: ToolSpec) -> str:
    parameters, declared = [], portable(tool.parameters)
    required = declared.get("required", ())
    for name, schema in declared["properties"].items():
        optional = "" if name in required else "?"
        plain = schema.get("type") in ("string", "integer", "number", "boolean") and "enum" not in schema
        parameters.append(f"{name}{optional}: {schema['type'] if plain else json.dumps(schema)}")
    return f"- {tool.name}({', '.join(parameters)}): {tool.description}"


def _plain(messages: Sequence[Message]) -> list[Message]:
    plain: list[Message] = []
    results: tuple[Attachment, ...] = ()
    for message in messages:
        if message.role == "tool":
            result = Attachment("tool_result", message.text, message.name)
            if results:
                plain.pop()
            results = (*results, result)
            plain.append(UserMessage("", results))
            continue
        results = ()
        if message.role == "assistant" and message.calls:
            text = "\n\n".join(filter(None, [message.text, *map(_written, message.calls)]))
            message = replace(message, text=text, calls=(), replay=None)
        plain.append(message)
    return plain


def _written(call: ToolCall) -> str:
    match call.name, call.arguments:
        case "write_file", {"path": str(path), "content": str(content)}:
            return write_block(path, "", content)
        case "edit_file", {"path": str(path), "edits": list(edits)} if all(
            isinstance(e, dict) for e in edits
        ):
            return "\n\n".join(write_block(path, str(e.get("old")), str(e.get("new"))) for e in edits)
    written = json.dumps({"name": call.name, "arguments": call.arguments}, ensure_ascii=False)
    return f"<tool_call>{written}</tool_call>"
