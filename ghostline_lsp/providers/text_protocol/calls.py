"""Tool calls that a model wrote into its text. What it only quotes or explains is left alone."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ghostline_lsp.messages import AssistantMessage, Stop, ToolCall, ToolSpec
from ghostline_lsp.providers.wires.draft import CUT_OFF, MALFORMED, new_call_id

_OPENING = re.compile(r"^(?:<tool_call>|<function=|\[TOOL_CALLS\]|<\|python_tag\|>)", re.MULTILINE)
_FENCE = re.compile(r"^ {0,3}(?:```|~~~)", re.MULTILINE)
_ONLY_A_FENCE = re.compile(r"```(?:json|xml|tool_call|tool_code)?\s*\n(.*)\n```", re.DOTALL)
_WRAPPING = re.compile(r"(?:\s|[,;]|</?tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>)*")
_FUNCTION = re.compile(r"<function=([\w.-]+)>(.*?)</function>", re.DOTALL)
_PARAMETER = re.compile(r"<parameter=([\w.-]+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_NAME = re.compile(r'(?:"name"\s*:\s*"|<function=)([\w.-]+)')
_CALL_KEYS = {"name", "arguments", "parameters", "id", "type"}
_DECODER = json.JSONDecoder(strict=False, parse_constant=str)


def with_written_calls(reply: AssistantMessage, tools: Sequence[ToolSpec]) -> AssistantMessage:
    """The reply with its written calls made real, if it consists of them or ends with tagged ones."""
    if reply.calls or reply.stop == "refusal" or not tools:
        return reply
    prose, calls = split_calls(reply.text, tools)
    return with_calls(reply, prose, calls)


def with_calls(reply: AssistantMessage, prose: str, calls: Sequence[ToolCall]) -> AssistantMessage:
    if not calls:
        return reply
    stop: Stop = "length" if reply.stop == "length" else "tools"
    # The replay holds the calls as text, and results would then answer nothing.
    return replace(reply, text=prose.strip(), calls=tuple(calls), stop=stop, replay=None)


def split_calls(text: str, tools: Sequence[ToolSpec]) -> tuple[str, list[ToolCall]]:
    """The words before the calls, and the calls."""
    specs = {tool.name: tool for tool in tools}
    start = answer_start(text)
    answer = text[start:].strip()
    fenced = _ONLY_A_FENCE.fullmatch(answer)
    calls = _parse(fenced[1] if fenced else answer, specs)
    if calls and all(call.name in specs for call in calls):
        return text[:start], calls
    opening = _OPENING.search(answer)
    if not opening or len(_FENCE.findall(answer, 0, opening.start())) % 2:
        return text, []
    written = answer[opening.start() :]
    calls = _parse(written, specs) or _broken(written, specs)
    return text[:start] + answer[: opening.start()] if calls else text, calls


def answer_start(text: str) -> int:
    """Where the answer begins, after any reasoning that leaked into the text."""
    closing = re.search(r"</think>\s*?(?:\n|$)", text) or re.match(r"(?s)\s*<think>.*?</think>", text)
    if closing:
        return closing.end()
    return len(text) if text.lstrip().startswith("<think>") else 0


def _parse(text: str, specs: dict[str, ToolSpec]) -> list[ToolCall]:
    """Empty unless the text is calls and nothing else."""
    calls: list[ToolCall] = []
    position = _skip_wrapping(text, 0)
    while position < len(text):
        try:
            if tagged := _FUNCTION.match(text, position):
                position = tagged.end()
                value: Any = {"name": tagged[1], "arguments": _parameters(tagged[2], specs.get(tagged[1]))}
            else:
                value, position = _DECODER.raw_decode(text, position)
            calls.extend(_call(entry) for entry in (value if isinstance(value, list) else [value]))
        except (ValueError, RecursionError):
            return []
        position = _skip_wrapping(text, position)
    return calls


def _skip_wrapping(text: str, position: int) -> int:
    wrapping = _WRAPPING.match(text, position)
    return wrapping.end() if wrapping else position


def _call(value: Any) -> ToolCall:
    if isinstance(value, dict) and isinstance(value.get("function"), dict):
        value = value["function"]
    match value:
        case {"name": str(name), "arguments": given} | {"name": str(name), "parameters": given}:
            arguments = _DECODER.decode(given) if isinstance(given, str) else given
            if isinstance(arguments, dict) and value.keys() <= _CALL_KEYS:
                return ToolCall(new_call_id(), name, arguments)
    raise ValueError("not a call")


def _parameters(body: str, spec: ToolSpec | None) -> Any:
    """In Qwen's form every value is bare text, so the schema says which ones are JSON."""
    if body.lstrip().startswith("{"):
        return body
    schemas = spec.parameters.get("properties", {}) if spec else {}
    # Past the last closing tag, each opening one would scan to the end.
    closed = "".join(body.rpartition("</parameter>")[:2])
    return {
        name: text if schemas.get(name, {}).get("type", "string") == "string" else _DECODER.decode(text)
        for name, text in _PARAMETER.findall(closed)
    }


def _broken(written: str, specs: dict[str, ToolSpec]) -> list[ToolCall]:
    """A call that was meant but cannot be read, so that the model is told. Words after it make it a quote."""
    name = _NAME.search(written)
    _, closed, after = written.rpartition("</tool_call>")
    if not name or name[1] not in specs or not written.startswith("<tool_call>"):
        return []
    if closed and after.strip() and not after.lstrip().startswith("<tool_call>"):
        return []
    problem = MALFORMED.format("in <tool_call>") if closed and not after.strip() else CUT_OFF
    return [ToolCall(new_call_id(), name[1], {}, problem)]
