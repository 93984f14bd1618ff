"""A reply while it streams."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ghostline_lsp.events import Emit, Text, Thinking
from ghostline_lsp.messages import AssistantMessage, Replay, Stop, ToolCall, Usage
from ghostline_lsp.providers.base import ModelInfo

CUT_OFF = (
    "This call was cut off before its arguments were complete, so it did not run. "
    "Send it again, in smaller parts if it is long."
)
MALFORMED = (
    "This call did not run: its arguments were cut off or are not a valid JSON object ({}). Send it again."
)
REFUSED = "The model declined to answer."


class Draft:
    def __init__(self, info: ModelInfo, emit: Emit) -> None:
        self.usage = Usage()
        self._info = info
        self._emit = emit
        self._text: list[str] = []
        self._thinking: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self._text)

    @property
    def thinking(self) -> str:
        return "".join(self._thinking)

    def say(self, text: str | None) -> None:
        if text:
            self._text.append(text)
            self._emit(Text(text))

    def think(self, text: str | None) -> None:
        if text:
            self._thinking.append(text)
            self._emit(Thinking(text))

    def finish(self, stop: Stop, calls: Sequence[ToolCall], replay: Any) -> AssistantMessage:
        """Whether there are calls decides, since services report `stop` with them too."""
        if stop == "refusal":
            calls, replay = (), None
            self.say(None if self._text else REFUSED)
        elif stop == "end" and calls:
            stop = "tools"
        kept = Replay(self._info.service, replay) if replay else None
        return AssistantMessage(
            self.text, _with_distinct_ids(calls), self.thinking, stop, self._info.name, self.usage, kept
        )


def new_call_id() -> str:
    """Nine letters or digits, the one form that every service takes."""
    return secrets.token_hex(5)[:9]


def parse_call(call_id: str | None, name: str | None, arguments: str, *, cut: bool = False) -> ToolCall:
    """Arguments are never repaired. `cut` says that the output limit came during or right after them."""
    call = ToolCall(call_id or new_call_id(), name or "unnamed", {})
    if not arguments.strip() and not cut:
        return call
    try:
        value = json.loads(arguments, strict=False, parse_constant=str)
    except (ValueError, RecursionError) as error:
        return replace(call, problem=CUT_OFF if cut else MALFORMED.format(error))
    if not isinstance(value, dict | None):
        return replace(call, problem=MALFORMED.format(f"found {type(value).__name__}"))
    return replace(call, arguments=value or {})


def _with_distinct_ids(calls: Sequence[ToolCall]) -> tuple[ToolCall, ...]:
    distinct: dict[str, ToolCall] = {}
    for call in calls:
        call = replace(call, id=new_call_id()) if call.id in distinct else call
        distinct[call.id] = call
    return tuple(distinct.values())
