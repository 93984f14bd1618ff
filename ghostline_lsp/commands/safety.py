"""The record of tool calls, the approval mode, and what has been allowed for good."""

import json
import time
from typing import Any, Literal

from pydantic import Field

from ghostline_lsp.commands.base import Command, Slash, Typed
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import to_json
from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.runtime import Project
from ghostline_lsp.store.calls import CallRecord, latest_calls
from ghostline_lsp.store.grants import load_grants, remove_grant
from ghostline_lsp.wording import one_line

APPROVALS = {
    "auto": "edits and sandboxed commands run without asking",
    "write": "you review edits, and approve commands that may change something",
    "all": "you approve reads too",
}
SHOWN_CALLS = 30


class History(Command):
    """The latest tool calls of a session, or else of the workspace, oldest first and with secrets redacted.

    Returns `[{sessionId, runId, created, tool, arguments, decision, status, seconds, outcome}]`.
    """

    command_name = "history"

    session_id: str | None = None
    limit: int = Field(100, ge=1, le=100_000)

    async def run(self, project: Project) -> Any:
        return to_json(
            await latest_calls(project.database, project.workspace.root, self.session_id, self.limit)
        )


class Approval(Command):
    """Given an `approval`, sets it until the server stops, for runs under way too. Returns `{approval}`."""

    command_name = "approval"

    approval: Literal["auto", "write", "all"] | None = None

    async def run(self, project: Project) -> Any:
        if self.approval:
            await project.override({"approval": self.approval})
        return {"approval": project.settings.approval}


class Allowed(Command):
    """What was allowed "always" in this project, as a list of strings. `forget` takes one of them back."""

    command_name = "allowed"

    forget: str | None = None

    async def run(self, project: Project) -> Any:
        database, root = project.database, project.workspace.root
        grants = {str(grant): grant for grant in await load_grants(database, root)}
        if self.forget:
            if self.forget not in grants:
                raise GhostlineError(f"{self.forget} is not among: {', '.join(grants) or 'nothing'}.")
            await remove_grant(database, root, grants.pop(self.forget))
        return list(grants)


async def _history(typed: Typed) -> None:
    project = typed.project
    limit = int(typed.argument[:5]) if typed.argument.isdecimal() else SHOWN_CALLS
    calls = await latest_calls(project.database, project.workspace.root, typed.session_id, limit)
    typed.say("\n".join(map(_describe, calls)) or "No tool has been called yet.")


async def _approval(typed: Typed) -> None:
    choices = [f"{name}: {meaning}" for name, meaning in APPROVALS.items()]
    if choice := await typed.pick(f"Approval is {typed.project.settings.approval}. Change it to", choices):
        if (name := choice.partition(":")[0]) not in APPROVALS:
            raise GhostlineError(f"Approval is one of {', '.join(APPROVALS)}.")
        await typed.set(approval=name)
        typed.say(f"Approval is {name}: {APPROVALS[name]}.")


async def _allowed(typed: Typed) -> None:
    if not (grants := await Allowed().run(typed.project)):
        typed.say("Nothing has been allowed for good in this project.")
    elif choice := await typed.pick("Always allowed in this project. Pick one to take back", grants):
        await Allowed(forget=choice).run(typed.project)
        typed.say(f"{choice} will be asked again.")


def _describe(call: CallRecord) -> str:
    clock = time.strftime("%H:%M:%S", time.localtime(call.created))
    arguments = one_line(json.dumps(call.arguments, ensure_ascii=False), 160)
    outcome = "" if call.status == "rejected" or not call.outcome else f": {call.outcome}"
    return visible(
        f"{clock} {call.tool} {arguments} · {call.decision} · {call.seconds:.2f} s · {call.status}{outcome}"
    )


COMMANDS: tuple[type[Command], ...] = (History, Approval, Allowed)
SLASHES = (
    Slash("history", "Show the latest tool calls, and what allowed each", _history),
    Slash("approval", "Choose what the agent may do unasked", _approval),
    Slash("allowed", "List or take back what is always allowed in this project", _allowed),
)
