"""A reply while it streams."""

import json
import re
import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ghostline_lsp.events import Notice, Text, Thinking
from ghostline_lsp.messages import AssistantMessage, Replay, Stop, ToolCall, Usage
from ghostline_lsp.providers.base import ModelInfo
from ghostline_lsp.providers.failures import ServiceError
from ghostline_lsp.providers.progress import Progress
from ghostline_lsp.providers.wires.think_tags import ThinkTags

CUT_OFF = (
    "This call was cut off before its arguments were complete, so it did not run. "
    "Send it again, in smaller parts if it is long."
)
MALFORMED = (
    "This call did not run: its arguments were cut off or are not a valid JSON object ({}). Send it again."
)
REFUSED = "The model declined to answer."

_FILTERED = re.compile(r"filter|safety|recitation|prohibited|blocklist|spii|sensitive|guardrail|moderat")
_BROKEN = re.compile(r"error|abort|fail|malformed|insufficient|unexpected|timeout|cancel")
_CUT = re.compile(r"length|max_(output_|new_)?tokens|token_limit|context_window|pause_turn")
_FINISHED = re.compile(r"$|stop|end|eos|tool_|function_call|complete|finish|normal|none|null")


class Draft:
    def __init__(self, info: ModelInfo, progress: Progress) -> None:
        self.usage = Usage()
        self.progress = progress
        self.tags = ThinkTags(self._say, self.think)
        self._info = info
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
            self.tags.feed(text)

    def _say(self, text: str) -> None:
        if text:
            self._text.append(text)
            self.progress(Text(text))

    def think(self, text: str | None) -> None:
        if text:
            self._thinking.append(text)
            self.progress(Thinking(text))

    def stop_for(self, reason: str) -> Stop:
        """What a service's reason for ending means. Each has words of its own, and not all are harmless."""
        self.tags.close()
        words = reason.lower()
        if _BROKEN.search(words):
            raise ServiceError(f"the reply broke off ({reason})", kind="passing")
        if _FILTERED.search(words):
            self.add_remark(f"The service's filter stopped the reply ({reason}).")
            return "refusal"
        if words == "refusal":
            return "refusal"
        if _CUT.search(words):
            return "length"
        if not _FINISHED.match(words):
            self.progress(
                Notice(f"The reply may be incomplete: the service ended it with {reason!r}.", "warning")
            )
        return "end"

    def add_remark(self, text: str) -> None:
        self._say(f"\n\n{text}" if self._text else text)

    def finish(self, stop: Stop, calls: Sequence[ToolCall], replay: Any) -> AssistantMessage:
        """Whether there are calls decides, since services report `stop` with them too."""
        self.tags.close()
        if stop == "refusal":
            calls, replay = (), None
            self._say("" if self._text else REFUSED)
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
    """Broken JSON is never repaired. `cut` says that the output limit came during or right after them."""
    call = ToolCall(call_id or new_call_id(), name or "unnamed", {})
    if not arguments.strip() and not cut:
        return call
    try:
        value = json.loads(arguments, strict=False, parse_constant=str)
        if isinstance(value, str) and value.startswith("{"):  # encoded twice
            value = json.loads(value, strict=False, parse_constant=str)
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
