"""Running the model's calls: validated, gated, shown, recorded, and each given exactly one result."""

import asyncio
import itertools
import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

from ghostline_lsp.changes.reply import Reply, current_reply
from ghostline_lsp.errors import GhostlineError, NoSuchPath, Rejected, RunStopped
from ghostline_lsp.events import ToolFinished, ToolStarted
from ghostline_lsp.lifetime import together
from ghostline_lsp.messages import Attachment, Message, ToolCall, ToolMessage, UserMessage, well_formed
from ghostline_lsp.permissions.intent import Permit
from ghostline_lsp.permissions.secrets.redaction import redact
from ghostline_lsp.search.near import near_paths
from ghostline_lsp.tools.arguments import parse_call
from ghostline_lsp.tools.base import MAX_RESULT_CHARS, Result, Tool, ToolGroup
from ghostline_lsp.tools.habits import meant_call
from ghostline_lsp.tools.look_ahead import look_ahead
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.user import current_call
from ghostline_lsp.wording import one_line

log = logging.getLogger(__name__)

CANCELLED = "Stopped before it finished. It may have run in part: check before you repeat it."
NO_IMAGES = "[The image is left out, since no model made this call.]"
SUMMARY_CHARS = 120


class Record(Protocol):
    """The part of a history that takes the results."""

    async def append(self, *entries: Message) -> None: ...
    async def append_soon(self, *entries: Message) -> None: ...
    async def flush(self) -> None: ...


class Toolbox:
    def __init__(self, scope: Scope, tools: Iterable[type[Tool]]) -> None:
        self._scope = scope
        self.tools = {tool.tool_name: tool for tool in tools}
        self._groups = {name: tool for name, tool in self.tools.items() if issubclass(tool, ToolGroup)}
        grouped = {name for group in self._groups.values() for name in group.members}
        self.specs = tuple(tool.spec() for name, tool in self.tools.items() if name not in grouped)

    async def run_all(self, calls: Sequence[ToolCall], record: Record) -> list[ToolMessage]:
        """Neighbouring reads run side by side, the rest in order. The results are recorded in call order.

        A call that may have an effect runs only once it is stored, and so is its result before the next step.
        """
        names = {call.id: call.name for call in calls}  # some services match a result to its call by name
        calls = [meant_call(call, self.tools) for call in calls]
        outer_reply = current_reply.set(Reply(partial(look_ahead, self._scope, self.tools, calls)))
        try:
            return await self._run_all(calls, names, record)
        finally:
            current_reply.reset(outer_reply)

    async def _run_all(
        self, calls: Sequence[ToolCall], names: dict[str, str], record: Record
    ) -> list[ToolMessage]:
        results: list[ToolMessage] = []
        images: list[Attachment] = []
        calls = [self._groups[c.name].member_call(c) if c.name in self._groups else c for c in calls]
        for concurrent, group in itertools.groupby(calls, self._is_concurrent):
            for batch in [list(group)] if concurrent else [[call] for call in group]:
                attempts = [
                    _Attempt(replace(self._scope, call_id=call.id), call, self.tools) for call in batch
                ]
                if not (only_reads := all(map(self._only_reads, batch))):
                    await record.flush()
                try:
                    await (together(each.run() for each in attempts) if len(batch) > 1 else attempts[0].run())
                finally:
                    messages = [attempt.message() for attempt in attempts]
                    messages = [replace(message, name=names[message.call_id]) for message in messages]
                    await (record.append_soon if only_reads else record.append)(*messages)
                results += messages
                images += (image for attempt in attempts for image in attempt.images())
        if images:
            await record.append_soon(UserMessage("", tuple(images)))
        return results

    async def run_one(self, call: ToolCall) -> ToolMessage:
        """Run a call that no model made, and that no history keeps."""
        attempt = _Attempt(replace(self._scope, call_id=call.id), call, self.tools)
        await attempt.run()
        message = attempt.message()
        return replace(message, text=f"{message.text}\n{NO_IMAGES}") if attempt.images() else message

    def _only_reads(self, call: ToolCall) -> bool:
        return call.name in self.tools and self.tools[call.name].effect == "read"

    def _is_concurrent(self, call: ToolCall) -> bool:
        tool = self.tools.get(call.name)
        return tool is not None and (tool.effect == "read" or tool.concurrent)


class _Attempt:
    """One call, from its arguments to its result."""

    def __init__(self, scope: Scope, call: ToolCall, tools: dict[str, type[Tool]]) -> None:
        self._scope, self._call, self._tools = scope, call, tools
        self._title = call.name
        self._decision = "not run"
        self._result = Result(CANCELLED, status="cancelled")

    def message(self) -> ToolMessage:
        call, result = self._call, self._result
        return ToolMessage(call.id, call.name, result.text, result.status, self._title, result.summary)

    def images(self) -> list[Attachment]:
        return [Attachment(self._call.name, "", self._title, image) for image in self._result.images]

    async def run(self) -> None:
        started, outer_call = time.monotonic(), current_call.set(self._call.id)
        try:
            self._result = await self._execute()
        except asyncio.CancelledError as cancel:
            # A tool can leave what it had so far as a note on the cancel.
            self._result = Result(
                "\n".join([CANCELLED, *getattr(cancel, "__notes__", ())]), status="cancelled"
            )
            raise
        except RunStopped as error:
            self._result = _failure(str(error))
            raise
        except Rejected as error:
            self._decision = error.shown
            self._result = Result(str(error), one_line(error.shown, SUMMARY_CHARS), "rejected")
        except GhostlineError as error:
            self._result = _failure(str(error))
        except OSError as error:
            self._result = _failure(f"{error.strerror or error}: {error.filename or self._title}")
        except Exception as error:
            log.exception("%s failed", self._call.name)
            self._result = _failure(f"{self._call.name} failed unexpectedly ({error!r}). Try another way.")
        finally:
            self._report(time.monotonic() - started)
            current_call.reset(outer_call)

    async def _execute(self) -> Result:
        scope, call = self._scope, self._call
        try:
            tool = parse_call(call, self._tools)
            self._title = redact(well_formed(tool.intent().title))
        finally:
            scope.emit(ToolStarted(call.id, call.name, self._title, call.arguments))
        tool, intent = await scope.hooks.before_call(scope, tool)
        self._title = redact(well_formed(intent.title))
        permit = await scope.gate.check(call.name, tool.effect, intent, scope.mode)
        self._decision = permit.reason
        result: Result = await scope.hooks.after_call(scope, tool, await _run_tool(tool, scope, permit))
        return result

    def _report(self, seconds: float) -> None:
        scope, call = self._scope, self._call
        self._result = result = replace(
            self._result,
            text=_capped(redact(well_formed(self._result.text))),
            summary=redact(well_formed(self._result.summary)),
        )
        scope.emit(
            ToolFinished(
                call.id,
                call.name,
                self._title,
                result.status,
                result.summary,
                result.path,
                result.line_number,
                result.added,
                result.removed,
                redact(result.diff),
                seconds,
            )
        )
        scope.audit.record(call, self._decision, result.status, seconds, result.summary)


async def _run_tool(tool: Tool, scope: Scope, permit: Permit) -> Result:
    try:
        return await tool.run(scope, permit)
    except NoSuchPath as error:
        near = map(scope.workspace.label, await near_paths(scope.workspace, error.path, scope.gate.may_read))
        remedy = f"Did you mean {names}?" if (names := " or ".join(near)) else "Search for the name."
        raise GhostlineError(f"{error} {remedy}") from error


def _failure(text: str) -> Result:
    return Result(text, one_line(text.partition("\n")[0], SUMMARY_CHARS), "error")


def _capped(text: str) -> str:
    if len(text) <= MAX_RESULT_CHARS:
        return text or "(no output)"
    half = MAX_RESULT_CHARS // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters cut; ask for less at a time]\n{text[-half:]}"
