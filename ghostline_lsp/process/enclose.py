"""Turns a program and its powers into a launch inside the sandbox."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from ghostline_lsp.changes.without_typing import WithoutTyping
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import uncancellable
from ghostline_lsp.permissions.protected import protected_part, reserved_paths
from ghostline_lsp.permissions.rules import RuleBook, rule_book
from ghostline_lsp.permissions.secrets.files import SECRET_VARIABLE
from ghostline_lsp.process.launch import Launch
from ghostline_lsp.process.sandbox.backends import Backend, find_backend
from ghostline_lsp.process.sandbox.caches import private_caches, with_private_caches
from ghostline_lsp.process.sandbox.copies import Copier, Copy, rewritten
from ghostline_lsp.process.sandbox.fence import Fence, Powers
from ghostline_lsp.process.sandbox.guards import Guarded, guarded_paths
from ghostline_lsp.process.sandbox.layout import Places, lay_out
from ghostline_lsp.process.sandbox.placeholders import mount_point
from ghostline_lsp.process.shell import Shell
from ghostline_lsp.process.survey import Survey
from ghostline_lsp.settings import Settings
from ghostline_lsp.workspace.repository import territories
from ghostline_lsp.workspace.workspace import Workspace

Shown = Literal["unsaved", "parsing", "saved"]
"""Which text of a buffer a program sees. `parsing` leaves out typing that stops the file from parsing."""


@dataclass(frozen=True)
class Enclosed:
    launch: Launch
    fence: Fence
    copies: Mapping[Path, Copy]
    """The unsaved buffers that are mounted."""
    survey: Survey
    half_typed: Sequence[Path] = ()
    """Those of the copies that lack the user's typing."""
    rewritten: dict[Path, bytes] = field(default_factory=dict)
    """After the block: what the program left in the copies that it changed."""


@asynccontextmanager
async def enclose(
    shell: Shell,
    settings: Settings,
    launch: Launch,
    powers: Powers,
    *,
    write_copies: bool = False,
    show: Shown = "unsaved",
) -> AsyncIterator[Enclosed]:
    """Start `.launch` inside the block, and end it before leaving. Raises where there is no sandbox."""
    if isinstance(backend := await find_backend(), str):
        raise GhostlineError(f"This needs a sandbox, and {backend}.")
    host, roots = shell.host, tuple(shell.host.workspace.roots)
    book, temp = rule_book(settings.rules, roots), shell.temp.path
    mounts = powers.read and backend.mounts and show != "saved"
    texts = await _unsaved(host.workspace, book) if mounts else {}
    stand_ins = await _stand_ins(host.workspace, texts) if show == "parsing" else {}
    unsaved = {
        path: (text, await host.workspace.encode(path, text)) for path, text in (texts | stand_ins).items()
    }
    made, skills = ExitStack(), tuple(host.workspace.skill_folders)

    def build(backend: Backend) -> Enclosed:
        places = Places(roots, territories(roots), private_caches(roots[0]), temp, skills)
        survey = host.surveyor.survey(book) if powers.read else Survey()
        if powers.read and powers.write:
            survey.protected += _protect({*roots, *places.tops}, made, backend)
        copies = _copy(unsaved, host.copier, temp, made) if mounts else {}
        memory = places.caches.with_suffix(".guarded")
        guarded = guarded_paths(book, survey, copies, memory) if powers.read else Guarded([], [])
        fence = lay_out(launch, powers, settings, places, survey, guarded)
        fence = replace(fence, copies={path: copies[path].file for path in copies}, write_copies=write_copies)
        argv = backend.build(backend.program, fence, _limited(launch.argv, powers.memory_bytes))
        environment = _without_secrets(launch.environment, settings)
        environment = with_private_caches(places.caches, environment, network=powers.network)
        inside = Launch(argv, launch.cwd, environment, contained=backend.mounts)
        enclosed = Enclosed(inside, fence, copies, survey, list(stand_ins))
        if write_copies:
            made.callback(lambda: enclosed.rewritten.update(rewritten(copies)))
        return enclosed

    try:
        try:
            enclosed = await uncancellable(asyncio.to_thread(build, backend))
        except OSError as error:
            raise GhostlineError(f"Cannot set up the sandbox: {error}.") from error
        yield enclosed
    finally:
        await uncancellable(asyncio.to_thread(made.close))


async def _unsaved(workspace: Workspace, book: RuleBook) -> dict[Path, str]:
    return {
        path: text
        for path, text in (await workspace.overlays()).items()
        if workspace.contains(path) and not book.closes(path) and not protected_part(path, book.roots)
    }


async def _stand_ins(workspace: Workspace, texts: Mapping[Path, str]) -> dict[Path, str]:
    found = {path: await WithoutTyping(workspace).if_half_typed(path, text) for path, text in texts.items()}
    return {path: text for path, text in found.items() if text is not None}


def _protect(folders: set[Path], made: ExitStack, backend: Backend) -> list[Path]:
    """What a command must not create, which it cannot once that is there and read-only.

    A folder stands in for a file too, since git takes no notice of an empty folder.
    """
    paths = [path for folder in folders for path in reserved_paths(folder)]
    for path in paths:
        if backend.mounts and os.access(path.parent, os.W_OK):
            made.enter_context(mount_point(path, is_folder=True))
    return [path.resolve() for path in paths]


def _copy(
    unsaved: dict[Path, tuple[str, bytes]], copier: Copier, temp: Path, made: ExitStack
) -> dict[Path, Copy]:
    copier.retire(unsaved)
    if not unsaved:
        return {}
    folder = Path(made.enter_context(tempfile.TemporaryDirectory(dir=temp)))
    copies = {}
    for number, (path, (text, data)) in enumerate(unsaved.items()):
        if not path.is_dir():
            copies[path] = Copy(folder / str(number), text, data)
            copier.write(path, copies[path])
            made.enter_context(mount_point(path, is_folder=False))
    return copies


def _limited(argv: Sequence[str], memory_bytes: int | None) -> Sequence[str]:
    if memory_bytes is None:
        return argv
    return ["/bin/sh", "-c", f'ulimit -v {memory_bytes // 1024}; exec "$@"', "sh", *argv]


def _without_secrets(environment: Mapping[str, str], settings: Settings) -> dict[str, str]:
    return {
        name: value
        for name, value in environment.items()
        if not SECRET_VARIABLE.search(name)
        or name in settings.sandbox_variables
        or name.startswith("GIT_CONFIG_")
    }
