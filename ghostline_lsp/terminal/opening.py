"""From the command line to a runtime on the current folder."""

import contextlib
import tomllib
from argparse import Namespace
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import uncancellable
from ghostline_lsp.runtime import Project, configuration
from ghostline_lsp.terminal.arguments import RULE_KINDS, SETTING_FLAGS
from ghostline_lsp.terminal.disk import DiskEditor
from ghostline_lsp.terminal.process import UsageError
from ghostline_lsp.terminal.users import Nobody
from ghostline_lsp.user import User


@contextlib.asynccontextmanager
async def open_project(arguments: Namespace, user: User | None = None) -> AsyncIterator[Project]:
    try:
        folder = Path.cwd()
    except OSError as error:
        raise GhostlineError("The current folder is gone. Change to one that exists.") from error
    layers = _layers(vars(arguments))
    project = Project(DiskEditor(), user or Nobody(print, print), [folder], layers)
    project.picks.flags = {key for layer in layers.values() for key, value in layer.items() if value}
    try:
        yield project
    finally:
        await uncancellable(project.aclose())


async def chosen_session(project: Project, session_id: str | None) -> str:
    """That one if it exists, or with none, this folder's latest."""
    if session_id:
        return (await project.sessions.load(session_id)).id
    if latest := await project.sessions.recent():
        return latest[0].session_id
    moved = (
        " If it was renamed, `ghostline-lsp sessions` finds them."
        if await project.sessions.stranded()
        else ""
    )
    raise GhostlineError(f"{project.workspace.root} has no sessions yet.{moved}")


async def resumed_session(project: Project, arguments: Namespace) -> str | None:
    wanted = arguments.resume or arguments.session
    return await chosen_session(project, arguments.session) if wanted else None


def _layers(given: dict[str, Any]) -> dict[str, dict[str, Any]]:
    layers = {f"--set {each}": _assignment(each) for each in given.get("set") or ()}
    layers["the flags"] = {key: given.get(key) for key, _ in SETTING_FLAGS.values()} | {
        "rules": {kind: given.get(kind) for kind in RULE_KINDS}
    }
    try:
        configuration.check(layers)
    except GhostlineError as error:
        raise UsageError(str(error)) from None
    return layers


def _assignment(text: str) -> dict[str, Any]:
    """`KEY=VALUE` in TOML, where a string needs no quotes."""
    key, equals, value = text.partition("=")
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(text)
    if not equals or not key.strip():
        raise UsageError(f"--set takes KEY=VALUE, such as budgetDollars=0.5, and not {text!r}.")
    layer: Any = value
    for name in reversed(key.strip().split(".")):
        layer = {name: layer}
    return dict(layer)
