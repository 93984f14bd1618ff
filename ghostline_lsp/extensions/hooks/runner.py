"""Finds a run's hooks, starts those that an event calls for, and tells the user when one goes wrong."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ghostline_lsp.errors import GhostlineError, RunStopped
from ghostline_lsp.events import Notice
from ghostline_lsp.extensions.files import discover
from ghostline_lsp.extensions.hooks.config import HOOKS, Event, Hook, with_settings
from ghostline_lsp.extensions.hooks.execute import Exit, TooMuchOutput, execute
from ghostline_lsp.extensions.hooks.output import BLOCKING_EXIT, Reply, read_reply
from ghostline_lsp.extensions.hooks.transcript import write_transcript
from ghostline_lsp.messages import Message
from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.permissions.secrets.redaction import redact
from ghostline_lsp.tools.scope import Scope

SLOW_SECONDS = 5
SHOWN_CHARS = 600


class Runner:
    def __init__(self, session_id: str, messages: Callable[[], Sequence[Message]]) -> None:
        self._session_id, self._messages = session_id, messages
        self._hooks: list[Hook] | None = None
        self._told: set[str] = set()
        self._turn = asyncio.Lock()  # one at a time, so that two formatters never race

    def has_found(self, event: Event) -> bool:
        return any(hook.event == event for hook in self._hooks or ())

    async def hooks_for(self, scope: Scope, event: Event) -> list[Hook]:
        if self._hooks is None:
            self._hooks = await _approved(scope)
        return [hook for hook in self._hooks if hook.event == event]

    async def run(self, scope: Scope, hook: Hook, fields: Mapping[str, Any]) -> Reply:
        """One that fails decides nothing."""
        async with self._turn:
            if hook not in await _approved(scope):
                self._tell(scope, f"The {hook.name} was not run: it or its script has changed. Use /trust.")
                # Or else the agent could get past a guard by editing it.
                return Reply(hook, "ask", "it has changed since you trusted it")
            waiting = f"Waiting for the {hook.name}."
            timer = asyncio.get_running_loop().call_later(SLOW_SECONDS, scope.emit, Notice(waiting))
            try:
                ended = await self._execute(scope, hook, fields)
                remedy = ended.remedy(scope.workspace.root)
                reply = _reply(hook, ended, remedy)
            except RunStopped:
                raise
            except (GhostlineError, OSError) as error:
                self._tell(scope, f"The {hook.name} in {hook.source} failed. {error}")
                may_have_blocked = isinstance(error, TooMuchOutput) and not hook.advisory
                return (
                    Reply(hook, "ask", "it printed too much to be read") if may_have_blocked else Reply(hook)
                )
            finally:
                timer.cancel()
        if ended.code == BLOCKING_EXIT and remedy:  # uv, Python and bash exit so when they cannot start
            self._tell(scope, f"The {hook.name} in {hook.source} may have failed to run. {remedy}")
        if reply.message:
            scope.emit(Notice(visible(reply.message, keep="\n\t")))
        return Reply(hook, context=reply.context) if hook.advisory else reply

    async def _execute(self, scope: Scope, hook: Hook, fields: Mapping[str, Any]) -> Exit:
        transcript = scope.shell.temp.path / "transcript.jsonl"
        await asyncio.to_thread(write_transcript, transcript, list(self._messages()))
        unasked = "acceptEdits" if scope.settings.approval == "auto" else "default"
        common = {
            "session_id": self._session_id,
            "transcript_path": str(transcript),
            "cwd": str(scope.workspace.root),
            "permission_mode": "plan" if scope.mode in ("ask", "plan") else unasked,
            "hook_event_name": hook.event,
        }
        # On one line with no spaces, since scripts pick it apart with `read` and `grep`.
        line = json.dumps({**common, **fields}, ensure_ascii=False, separators=(",", ":")) + "\n"
        return await execute(scope, hook, line.encode(errors="replace"), transcript)

    def _tell(self, scope: Scope, problem: str) -> None:
        if problem not in self._told:
            self._told.add(problem)
            scope.emit(Notice(visible(redact(problem), keep="\n\t"), "warning"))


async def _approved(scope: Scope) -> list[Hook]:
    lists = with_settings(scope.settings.hooks, (await discover(HOOKS, scope.workspace)).items)
    return list(dict.fromkeys(hook for listed in lists for hook in listed.hooks))


def _reply(hook: Hook, ended: Exit, remedy: str) -> Reply:
    if ended.code not in (0, BLOCKING_EXIT):
        words = (ended.stderr.strip() or ended.stdout.strip())[-SHOWN_CHARS:]
        raise GhostlineError(f"Exit code {ended.code}. {words}\n{remedy}".strip())
    try:
        reply = read_reply(hook, ended.code, ended.stdout, ended.stderr)
    except (ValueError, RecursionError) as error:
        raise GhostlineError(f"What it printed is not valid JSON: {error}.") from error
    return replace(reply, changes=tuple(ended.notes))
