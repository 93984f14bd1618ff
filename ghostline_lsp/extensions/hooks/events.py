"""What each event gives its hooks, and what comes of their replies."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ghostline_lsp.errors import Rejected, RunStopped
from ghostline_lsp.events import Notice
from ghostline_lsp.extensions.hooks.calls import View, views
from ghostline_lsp.extensions.hooks.config import Event, Hook
from ghostline_lsp.extensions.hooks.output import Reply
from ghostline_lsp.extensions.hooks.runner import Runner
from ghostline_lsp.messages import Attachment, Message, ToolCall
from ghostline_lsp.permissions.intent import Intent
from ghostline_lsp.permissions.tool_names import from_claude
from ghostline_lsp.tools.arguments import parse_call
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.wording import one_line

MAX_STOP_OBJECTIONS = 8
REASON_CHARS = 200


class PromptBlocked(RunStopped):
    """A hook keeps a prompt from the model."""


@dataclass
class SessionStart:
    """What a session remembers, to tell when its hooks are due again."""

    has_run: bool = False
    first_message: Message | None = None


class Hooks:
    """One for each run. Its sub-agents share it."""

    def __init__(self, runner: Runner, start: SessionStart) -> None:
        self._runner, self._start = runner, start
        self._stop = ""
        self._objections = 0
        self._context: dict[str, list[Attachment]] = {}
        """From before each call, until it has a result to go with."""

    @property
    def vets_prompts(self) -> bool:
        return self._runner.has_found("UserPromptSubmit")

    def raise_if_stopped(self) -> None:
        """A hook's `continue: false` takes effect here, so that the call before it keeps its result."""
        if self._stop:
            raise RunStopped(self._stop)

    async def session_start(self, scope: Scope, messages: Sequence[Message]) -> list[Attachment]:
        """Before each step of the lead agent. Mostly nothing is due."""
        start, first = self._start, messages[0] if messages else None
        was_compacted = start.first_message not in (None, first)
        is_due = first is None or was_compacted or not start.has_run
        source = "startup" if first is None else "compact" if start.has_run else "resume"
        replies = await self._fire(scope, "SessionStart", {"source": source}, source) if is_due else []
        start.has_run, start.first_message = True, first
        for reply in _blocking(replies):  # there is nothing to block
            scope.emit(Notice(f"The {reply.hook.name} failed. {reply.reason}", "warning"))
        return _context(replies)

    async def prompt_submitted(self, scope: Scope, prompt: str) -> list[Attachment]:
        replies = await self._fire(scope, "UserPromptSubmit", {"prompt": prompt})
        if blocked := _blocking(replies):
            raise PromptBlocked(f"The {blocked[0].hook.name} blocked the prompt. {blocked[0].reason}".strip())
        if self._stop:
            raise PromptBlocked(self._stop)
        return _context(replies)

    async def before_call(self, scope: Scope, tool: Tool) -> tuple[Tool, Intent]:
        self.raise_if_stopped()
        replies: list[Reply] = []
        for hook in await self._runner.hooks_for(scope, "PreToolUse"):
            for view in await _concerned(scope, hook, tool):
                replies.append(reply := await self._run(scope, hook, _call_fields(scope, view)))
                self.raise_if_stopped()
                if reply.decision == "block":
                    # The model is not shown the command, which may hold a key.
                    told = f"A hook of the user's blocked this call. {reply.reason}".strip()
                    raise Rejected(told, f"a hook blocked it: {reply.reason or hook.name}")
                if reply.updated_input:
                    tool = _updated(view, reply)
        if context := _context(replies):
            self._context[scope.call_id] = context
        if asking := [reply for reply in replies if reply.decision == "ask"]:
            reason = one_line(asking[0].reason, REASON_CHARS) or asking[0].hook.name
            return tool, replace(tool.intent(), hook_asks=f"a hook asks: {reason}")
        # With several files, a hook's word on one of them says nothing of the rest.
        allows = any(each.decision == "allow" for each in replies) and len(views(tool, scope.workspace)) == 1
        return tool, replace(tool.intent(), hook_allows=True) if allows else tool.intent()

    async def after_call(self, scope: Scope, tool: Tool, result: Result) -> Result:
        try:
            replies = await self._after_success(scope, tool, result) if result.status == "ok" else []
        except asyncio.CancelledError as cancel:
            cancel.add_note(f"The call itself had finished, and only a hook had not:\n{result.text}")
            raise
        remarks = [*self._context.pop(scope.call_id, ()), *_objections(replies), *_context(replies)]
        if tool.effect == "edit":  # the model hears of any other change to a file that it has read
            remarks += [_from(reply, "\n".join(reply.changes)) for reply in replies if reply.changes]
        return replace(result, text="\n".join([result.text, *(each.render() for each in remarks)]))

    async def before_stop(self, scope: Scope, last_reply: str) -> Attachment | None:
        """What the agent must hear in place of stopping, if anything."""
        self.raise_if_stopped()
        fields = {"stop_hook_active": self._objections > 0, "last_assistant_message": last_reply}
        blocked = _blocking(await self._fire(scope, "Stop", fields))
        if self._stop or not blocked:
            if self._stop:
                scope.emit(Notice(self._stop))
            self._stop, self._objections = "", 0
            return None
        name, reason = blocked[0].hook.name, one_line(blocked[0].reason, REASON_CHARS)
        if self._objections == MAX_STOP_OBJECTIONS:
            told = f"The {name} still objects after {MAX_STOP_OBJECTIONS} attempts, so the run ends. {reason}"
            scope.emit(Notice(told, "warning"))
            return None
        self._objections += 1
        scope.emit(Notice(f"The {name} sent the agent back to work. {reason}".strip()))
        return _from(blocked[0], "\n".join(["Do not stop yet.", *(reply.reason for reply in blocked)]))

    async def _after_success(self, scope: Scope, tool: Tool, result: Result) -> list[Reply]:
        replies = []
        for hook in await self._runner.hooks_for(scope, "PostToolUse"):
            for view in await _concerned(scope, hook, tool):
                if view.exact or not view.path or await _is_file(scope, view):
                    fields = _call_fields(scope, view) | {"tool_response": view.response(result)}
                    replies.append(await self._run(scope, hook, fields))
        return replies

    async def _fire(
        self, scope: Scope, event: Event, fields: Mapping[str, Any], name: str = ""
    ) -> list[Reply]:
        hooks = await self._runner.hooks_for(scope, event)
        return [await self._run(scope, hook, fields) for hook in hooks if hook.matches([name])]

    async def _run(self, scope: Scope, hook: Hook, fields: Mapping[str, Any]) -> Reply:
        reply = await self._runner.run(scope, hook, fields)
        if reply.stop is not None:
            self._stop = f"The {hook.name} stopped the run. {reply.stop}".strip()
        return reply


async def _concerned(scope: Scope, hook: Hook, tool: Tool) -> list[View]:
    workspace = scope.workspace
    return await asyncio.to_thread(lambda: [v for v in views(tool, workspace) if v.concerns(hook, workspace)])


async def _is_file(scope: Scope, view: View) -> bool:
    """A formatter has nothing to do for a folder, or for what was deleted."""
    return bool(view.path and await scope.workspace.exists(view.path) and not view.path.is_dir())


def _call_fields(scope: Scope, view: View) -> dict[str, Any]:
    return {"tool_name": view.name, "tool_input": view.input, "tool_use_id": scope.call_id}


def _updated(view: View, reply: Reply) -> Tool:
    name, wanted = view.tool.tool_name, view.input | (reply.updated_input or {})
    if wanted == view.input:
        return view.tool
    if not view.exact:
        raise Rejected(f"A hook of the user's would rewrite this call, which {name} does not allow.")
    return parse_call(ToolCall("", name, from_claude(name, wanted)), {name: type(view.tool)})


def _blocking(replies: list[Reply]) -> list[Reply]:
    return [reply for reply in replies if reply.decision == "block"]


def _objections(replies: list[Reply]) -> list[Attachment]:
    return [_from(reply, reply.reason or "It objects, and gives no reason.") for reply in _blocking(replies)]


def _context(replies: list[Reply]) -> list[Attachment]:
    return [_from(reply, reply.context) for reply in replies if reply.context]


def _from(reply: Reply, text: str) -> Attachment:
    return Attachment("hook", text, reply.hook.event)
