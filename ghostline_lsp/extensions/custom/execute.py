"""Runs a user's tool in the sandbox, and carries out what it asks of the editor."""

import asyncio
import json
import re
import sys
import sysconfig
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from pydantic import BaseModel, Field, ValidationError

import ghostline_lsp
from ghostline_lsp.errors import GhostlineError, RunStopped
from ghostline_lsp.extensions.custom.declaration import Declaration
from ghostline_lsp.permissions.intent import Intent
from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.permissions.secrets.redaction import child_environment
from ghostline_lsp.process.enclose import enclose
from ghostline_lsp.process.launch import Launch, running
from ghostline_lsp.process.output import Output
from ghostline_lsp.process.sandbox.fence import Powers
from ghostline_lsp.text.diff import with_ends_of
from ghostline_lsp.tools.base import Result
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.wording import one_line

PACKAGE = Path(ghostline_lsp.__file__).resolve().parent
LIBRARIES = Path(sysconfig.get_path("purelib")).resolve()
MAX_REPLY_BYTES = 32 << 20
ERROR_CHARS = 400


class Change(BaseModel):
    path: str
    base: str | None
    text: str


class Reply(BaseModel):
    """Comes from the tool's process, so nothing in it is taken on trust."""

    text: str = ""
    error: str = ""
    changes: list[Change] = Field(default_factory=list, max_length=200)
    documents: dict[str, str] = Field(default_factory=dict, max_length=5)


async def execute(scope: Scope, tool: Declaration, arguments: dict[str, Any]) -> Result:
    reply = await _run(scope, tool, arguments)
    if reply.error:
        raise GhostlineError(f"{tool.name} failed: {one_line(reply.error, ERROR_CHARS)}")
    for permission, used in {"write": reply.changes, "show": reply.documents}.items():
        if used and permission not in tool.permissions:
            raise GhostlineError(f'{tool.name} lacks the permission "{permission}", so nothing was done.')
    result = Result(reply.text, one_line(reply.text, 80))
    for change in reply.changes:
        result = await _apply(scope, tool, change, result)
    for name, text in reply.documents.items():
        await scope.user.show(f"{tool.name}-{re.sub(r'[^A-Za-z0-9.-]', '_', name)[-60:]}", text)
    return result


async def _run(scope: Scope, tool: Declaration, arguments: dict[str, Any]) -> Reply:
    settings, output = scope.settings, Output(head=0, tail=ERROR_CHARS)
    job = {
        "code": tool.code,
        "schema": tool.schema,
        "arguments": arguments,
        "permissions": sorted(tool.permissions),
        "path": [str(PACKAGE.parent), str(LIBRARIES)],
    }
    # One file carries the job in and the reply out. It stays open here, so it cannot be swapped for a link.
    with tempfile.NamedTemporaryFile(prefix="ghostline-", buffering=0) as exchange:
        await asyncio.to_thread(exchange.write, json.dumps(job).encode())
        launch, powers = await asyncio.to_thread(_launch, scope, tool, Path(exchange.name))
        async with (
            enclose(scope.shell, settings, launch, powers) as enclosed,
            running(enclosed.launch, output.add) as process,
        ):
            code = await process.wait(settings.tool_timeout)
        if code is None:
            return Reply(error=f"it took over {settings.tool_timeout:g} s (toolTimeout) and was ended.")
        reply = await asyncio.to_thread(_read_reply, exchange) if code == 0 else None
    if reply is None:
        return Reply(error=f"it ended with no usable reply (exit code {code}). {output.take()}")
    if reply.error.startswith("MemoryError"):
        return Reply(error=f"it needed over {settings.tool_memory_mb} MB of memory (toolMemoryMb).")
    return reply


def _launch(scope: Scope, tool: Declaration, exchange: Path) -> tuple[Launch, Powers]:
    python, runner = Path(sys.executable).resolve(), Path(__file__).resolve().with_name("runner.py")
    # Each thread would otherwise reserve 64 MB of the address space.
    environment = child_environment(scope.settings) | {"MALLOC_ARENA_MAX": "1"}
    argv = [str(python), "-I", "-B", "-X", "utf8", str(runner), str(exchange.resolve())]
    return Launch(argv, scope.workspace.root, environment), Powers(
        read="read" in tool.permissions,
        network="network" in tool.permissions,
        memory_bytes=scope.settings.tool_memory_mb << 20,
        also_read=(python, Path(sys.base_prefix), LIBRARIES, PACKAGE),
        also_write=(exchange,),
    )


def _read_reply(exchange: IO[bytes]) -> Reply | None:
    exchange.seek(0)
    data = exchange.read(MAX_REPLY_BYTES + 1)
    if len(data) > MAX_REPLY_BYTES:
        return Reply(error=f"its result and changes are over {MAX_REPLY_BYTES >> 20} MB.")
    try:
        return Reply.model_validate_json(data)
    except ValidationError as error:
        first = error.errors()[0]
        return Reply(error=f"{first['loc'][0]}: {first['msg']}.") if first["type"] == "too_long" else None


async def _apply(scope: Scope, tool: Declaration, change: Change, so_far: Result) -> Result:
    """Checked as `write_file` is, so allowing the tool does not allow its changes."""
    intent = Intent(visible(f"Write {change.path} for {tool.name}"), (change.path,), previews=True)
    try:
        permit = await scope.gate.check("write_file", "edit", intent, scope.mode)
        path, base, text = permit.paths[change.path], change.base, change.text
        if base is not None and (live := await scope.workspace.find(path)):
            base, text = with_ends_of(live.text, base), with_ends_of(live.text, text)
        report = await scope.edits.write(path, base, text, review=permit.review, seen=scope.seen)
    except RunStopped:
        raise
    except GhostlineError as error:
        failure = f"{change.path} was not changed: {error}"
        return replace(
            so_far, text=f"{so_far.text}\n[{failure}]", summary=one_line(failure, 120), status="error"
        )
    added, removed = so_far.added + report.added, so_far.removed + report.removed
    return replace(
        so_far,
        text=f"{so_far.text}\n[{report.text}]",
        summary=f"+{added} −{removed}" if so_far.status == "ok" else so_far.summary,
        path=so_far.path or path,
        added=added,
        removed=removed,
        diff=so_far.diff + report.diff,
    )
